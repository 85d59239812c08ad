// The migration that makes `belfry.erased_addresses` explains the scheme.
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { SuppressionReason } from "./consent.ts";

/** A column for a statement that runs anyway, so that only installations that have erased someone ask further. */
export const anyErased = sql`exists (select from belfry.erased_addresses) as any_erased`;

export function hashAddress(ctx: Ctx, address: string): string {
  return ctx.secrets.sign("erased address", address);
}

interface Refusals {
  optedOut: boolean;
  suppressions: SuppressionReason[];
}

/** By address, for those that have any. */
export async function readErasedRefusals(
  ctx: Ctx,
  db: Queryable,
  addresses: string[],
): Promise<Map<string, Refusals>> {
  const rows = await db.query<Refusals & { position: number }>(sql`
    select position, bool_or(opted_out) as opted_out, array_remove(array_agg(distinct reason), null) as suppressions
    from unnest(${addresses.map((address) => hashAddress(ctx, address))}::text[]) with ordinality as given(hash, position)
    cross join lateral (select * from belfry.erased_addresses where hash = given.hash offset 0) e
    left join unnest(suppressions) reason on true
    where opted_out or reason is not null group by position`);
  return new Map(rows.map(({ position, ...refusals }) => [addresses[position - 1] as string, refusals]));
}

/** Puts back what was refused at these addresses, now that Belfry has been given them again. */
export async function restoreRefusals(
  ctx: Ctx,
  tx: Queryable,
  returned: { address: string; recipientId?: number }[],
): Promise<void> {
  const now = ctx.clock.now();
  await tx.query(sql`
    with kept as (
      select e.*, given.address, given.recipient_id from unnest(
        ${returned.map(({ address }) => hashAddress(ctx, address))}::text[],
        ${returned.map(({ address }) => address)}::text[],
        ${returned.map(({ recipientId }) => recipientId ?? null)}::bigint[]
      ) as given(hash, address, recipient_id) cross join lateral (
        select * from belfry.erased_addresses where hash = given.hash and successor_id is null for update
      ) e
    ), opt_outs as (
      insert into belfry.marketing_opt_outs (address, created_at)
      select address, ${now} from kept where opted_out order by address on conflict do nothing
    ), suppressed as (
      insert into belfry.suppressions (address, channel, reason, detail, source, created_at)
      select address, (case when address ^@ '+' and strpos(address, '@') = 0 then 'sms' else 'email' end)::belfry.channel,
        reason::belfry.suppression_reason, 'Kept from an erased recipient.', 'earlier_address', ${now}
      from kept, unnest(suppressions) reason order by 1, 2, 3 on conflict do nothing
    ), left_lists as (
      insert into belfry.list_members (list_id, recipient_id, state, source, changed_at)
      select l.id, recipient_id, 'unsubscribed', 'earlier_address', ${now}
      from kept join belfry.lists l on l.id = any(left_list_ids) where recipient_id is not null on conflict do nothing
    ), choices as (
      update belfry.recipients r set preferences = kept.preferences || coalesce(r.preferences, '{}')
      from kept where r.id = kept.recipient_id and kept.preferences is not null
    )
    update belfry.erased_addresses e set successor_id = kept.recipient_id, opted_out = false, suppressions = '{}',
      left_list_ids = case when kept.recipient_id is null then e.left_list_ids else '{}' end,
      preferences = case when kept.recipient_id is null then e.preferences end
    from kept where e.hash = kept.hash and e.former_id = kept.former_id`);
}

/** Follows an unsubscribe link of someone who has been erased. Returns whoever has their addresses now. */
export async function optOutErased(tx: Queryable, formerId: number): Promise<number[]> {
  const rows = await tx.query<{ successorId: number | null }>(sql`
    update belfry.erased_addresses set opted_out = successor_id is null
    where former_id = ${formerId} returning successor_id`);
  return rows.flatMap(({ successorId }) => successorId ?? []);
}
