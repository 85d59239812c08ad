import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "#server/audience/consent/consent.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import { readErasedRefusals } from "#server/audience/consent/erased-addresses.ts";
import type { Envelope, LostCopy } from "#server/channels/adapter/adapter.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { addEvents } from "./events.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";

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
