import { z } from "zod";
import { notFound } from "#server/platform/base/errors.ts";
import { empty, prepared, type Queryable, sql, unseen } from "#server/platform/db/sql.ts";

/** Belfry's own ids are `~` and the row's number. No application's id may have that form. */
const ownId = /^~(\d{1,15})$/;

/** The application's id for a person if it has given one, and else Belfry's. Belfry's always goes on working. */
export function publicRecipientId({ id, externalId }: { id: number; externalId: string | null }): string {
  return externalId ?? `~${id}`;
}

/** The row that one of Belfry's own ids names. */
export function rowOfOwnId(publicId: string): number | undefined {
  const digits = ownId.exec(publicId)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export const maxIdLength = 255;

export const recipientIdSchema = z.string().min(1).max(maxIdLength);

/**
 * Ends a condition on `belfry.recipients r`. Retention leaves a guest who is found this way alone until the
 * transaction ends, and one whom it is just removing is not found.
 */
export const holdingGuests = sql`
  and (not r.guest or exists (select from belfry.recipients where id = r.id for key share))`;

/** The row of each id, in order. `hold` is for a transaction that goes on to write of them. */
export async function findRecipientIds(
  db: Queryable,
  publicIds: string[],
  { hold = false } = {},
): Promise<(number | undefined)[]> {
  if (publicIds.length === 0) return [];
  const ownIds = publicIds.map(rowOfOwnId);
  const held = hold && ownIds.some(Boolean) ? holdingGuests : empty;
  const rows = await db.query<{ id: number | null }>(
    prepared(sql`
    select case when own_id is null
      then (select id from belfry.recipients where external_id = public_id)
      else (select id from belfry.recipients r where id = own_id ${held}) end as id
    from unnest(${unseen(publicIds, "text[]")}, ${unseen(ownIds, "bigint[]")}) as given(public_id, own_id)`),
  );
  return rows.map((row) => row.id ?? undefined);
}

export async function findRecipientId(db: Queryable, publicId: string): Promise<number | undefined> {
  return (await findRecipientIds(db, [publicId]))[0];
}

export async function requireRecipientId(db: Queryable, publicId: string): Promise<number> {
  const id = await findRecipientId(db, publicId);
  if (id === undefined) throw notFound("recipient", publicId);
  return id;
}
