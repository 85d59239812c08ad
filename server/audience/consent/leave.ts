import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { ConsentChange, ConsentSource } from "./consent.ts";
import { type ConsentCtx, recordConsent } from "./history.ts";

type Changed = Pick<ConsentChange, "recipientId" | "email" | "phone">;

/** True for a row of `belfry.recipients r` that left all marketing, itself or through an address. */
export const hasLeftMarketing = sql`(
  coalesce(r.preferences -> 'allMarketing' = 'false', false)
  or exists (select from belfry.marketing_opt_outs o where o.address = r.email)
  or exists (select from belfry.marketing_opt_outs o where o.address = r.phone)
)`;

/** The same, for a scan of everyone, which this form lets run in parallel. Its hash tables must fit in memory. */
export const hasLeftMarketingByHash = sql`((
  r.preferences -> 'allMarketing' = 'false'
  or r.email in (select address from belfry.marketing_opt_outs)
  or r.phone is not null and r.phone in (select address from belfry.marketing_opt_outs where address ^@ '+')
) is true)`;

/** Takes people, and their addresses, out of all marketing, and returns how many had not left. Doing it again changes and records nothing. */
export async function leaveMarketing(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientIds: number[],
  source: ConsentSource,
): Promise<number> {
  if (recipientIds.length === 0) return 0;
  const left = await tx.query<Changed>(sql`
    update belfry.recipients set preferences = coalesce(preferences, '{}') || '{"allMarketing": false}'
    where id = any(${recipientIds}) and preferences -> 'allMarketing' is distinct from 'false'
    returning id as recipient_id, email, phone`);
  await tx.query(sql`
    insert into belfry.marketing_opt_outs (address, created_at)
    select address, ${ctx.clock.now()} from belfry.recipients, unnest(array[email, phone]) as address
    where id = any(${recipientIds}) and address is not null order by address
    on conflict do nothing`);
  const changes = left.map((person): ConsentChange => ({ ...person, setting: "allMarketing", value: false }));
  await recordConsent(ctx, tx, changes, source);
  return left.length;
}

/** Undoes `leaveMarketing`. Someone else who shares the address and left in their own right stays out. */
export async function rejoinMarketing(
  ctx: ConsentCtx,
  tx: Queryable,
  recipientId: number,
  source: ConsentSource,
): Promise<void> {
  const [person] = await tx.query<Changed>(sql`
    update belfry.recipients r set preferences = preferences - 'allMarketing'
    where id = ${recipientId} and ${hasLeftMarketing}
    returning id as recipient_id, email, phone`);
  if (!person) return;
  await tx.query(
    sql`delete from belfry.marketing_opt_outs where address in (${person.email}, ${person.phone})`,
  );
  await recordConsent(ctx, tx, [{ ...person, setting: "allMarketing", value: true }], source);
}
