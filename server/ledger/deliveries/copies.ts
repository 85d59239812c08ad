import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "#server/audience/consent/consent.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import { readErasedRefusals } from "#server/audience/consent/erased-addresses.ts";
import type { Envelope, LostCopy } from "#server/channels/adapter/adapter.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { addEvents } from "./events.ts";

// The cc and bcc addresses of an email.

type Copies = Pick<Envelope, "cc" | "bcc">;

/**
 * Stands where an erased person's address was, and is never sent to. With the place left empty, a late bounce of
 * that copy would be taken for one of the email's own recipient.
 */
export const erasedCopy = "erased@erased.invalid";

/** By address. */
export type CopySuppressions = Map<string, { reason: SuppressionReason }[]>;

export function copyAddresses(copies: Copies | null | undefined): string[] {
  return copies ? [...(copies.cc ?? []), ...(copies.bcc ?? [])] : [];
}

export async function readCopySuppressions(
  ctx: Ctx,
  db: Queryable,
  addresses: string[],
): Promise<CopySuppressions> {
  if (addresses.length === 0) return new Map();
  const [rows, erased] = await Promise.all([
    db.query<{ address: string; reason: SuppressionReason }>(sql`
      select address, reason from belfry.suppressions where address = any(${addresses}::text[]) and channel = 'email'`),
    readErasedRefusals(ctx, db, addresses),
  ]);
  for (const [address, { suppressions }] of erased)
    rows.push(...suppressions.map((reason) => ({ address, reason })));
  return groupBy(rows, (row) => row.address);
}

/** Takes the suppressed addresses out of `envelope`, and returns them. As for a recipient, a complaint stops only marketing. */
export function dropSuppressedCopies(
  envelope: Copies,
  suppressions: CopySuppressions,
  category: Category,
): LostCopy[] {
  const dropped = [...new Set(copyAddresses(envelope))].filter(
    (address) =>
      address === erasedCopy ||
      suppressions
        .get(address)
        ?.some(({ reason }) => reason !== "complaint" || category.kind === "marketing"),
  );
  if (dropped.length === 0) return [];
  for (const list of ["cc", "bcc"] as const) {
    const kept = envelope[list]?.filter((address) => !dropped.includes(address));
    envelope[list] = kept?.length ? kept : undefined;
  }
  return dropped.map((address) => ({
    address,
    detail: address === erasedCopy ? "Its owner has been erased." : "It is on the suppression list.",
  }));
}

/** Puts each copy that did not go in its delivery's timeline, and suppresses the addresses that are dead. */
export async function recordLostCopies(
  ctx: Ctx,
  tx: Queryable,
  lost: (LostCopy & { key: DeliveryKey; providerId?: number })[],
): Promise<void> {
  const events = lost.map(({ key, providerId, ...copy }) => ({
    key,
    providerId,
    copy,
    at: ctx.clock.now(),
    type: "copy_failed" as const,
    eventKey: `copy:${copy.address}`,
    detail: { answer: `${copy.address}: ${copy.detail}` },
  }));
  const suppressions = (await addEvents(tx, events)).flatMap(({ copy: { address, detail, dead } }) =>
    dead ? [{ channel: "email", address, reason: "hard_bounce", detail } as const] : [],
  );
  await suppress(ctx, tx, suppressions, "provider");
}

// Finds emails by their cc and bcc addresses. The migration that makes `belfry.copy_hashes` explains the scheme.

const backfillStep = 5000;

/** The cc and bcc addresses of the notification `n`. */
const copiesOfSend = sql`
  select json_array_elements_text(list) as address
  from (values (n.options #> '{email,cc}'), (n.options #> '{email,bcc}')) lists (list) where json_typeof(list) = 'array'`;

function insertHashes(copies: Sql): Sql {
  return sql`insert into belfry.copy_hashes select hashtext(address), id from (${copies}) c on conflict do nothing`;
}

export async function keepCopyHashes(
  tx: Queryable,
  copies: { id: number; address: string }[],
): Promise<void> {
  if (copies.length === 0) return;
  const rows = sql`select * from json_to_recordset(${JSON.stringify(copies)}) as c(id bigint, address text)`;
  await tx.query(insertHashes(rows));
}

/** Adds the next few notifications that were stored without their hashes, newest first. */
export function backfillCopyHashes(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const [left] = await tx.query<{ beforeId: number }>(
      sql`delete from belfry.copy_hash_backfill returning before_id`,
    );
    if (!left) return;
    await tx.query(sql`
      with step as (
        select id, options from belfry.notifications where id < ${left.beforeId} order by id desc limit ${backfillStep}
      ), kept as (
        ${insertHashes(sql`select n.id, c.address from step n, lateral (${copiesOfSend}) c where n.options is not null`)}
      )
      insert into belfry.copy_hash_backfill select min(id) from step having count(*) = ${backfillStep}`);
  });
}

/** The newest notifications that have this address in cc or bcc. */
export async function findCopiedTo(db: Queryable, address: string, limit: number): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`
    select n.id from (
      select notification_id from belfry.copy_hashes where hash = hashtext(${address}) order by 1 desc offset 0
    ) hit cross join lateral (
      select id from belfry.notifications n where id = hit.notification_id and ${address} in (${copiesOfSend}) offset 0
    ) n limit ${limit}`);
  return rows.map(({ id }) => id);
}

/** Every notification that has one of these addresses in cc or bcc. What has no hashes yet is read through. */
export async function findAllCopiedTo(db: Queryable, addresses: string[]): Promise<number[]> {
  const namesOne = sql`exists (select from (${copiesOfSend}) c where address = any(${addresses}::text[]))`;
  const rows = await db.query<{ id: number }>(sql`
    select n.id from belfry.copy_hashes h
    cross join lateral (select id from belfry.notifications n where id = h.notification_id and ${namesOne} offset 0) n
    where h.hash = any(array(select hashtext(unnest(${addresses}::text[]))))
    union
    select n.id from belfry.copy_hash_backfill cross join lateral (
      select id from belfry.notifications n where id < before_id and options is not null and ${namesOne} offset 0
    ) n order by 1`);
  return rows.map(({ id }) => id);
}
