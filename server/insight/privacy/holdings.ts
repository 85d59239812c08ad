import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";

/** The addresses that `belfry.recipients r` used to have, and that no other known person has now. */
export const formerAddresses = sql`array(
  select address from (
    select address from belfry.other_addresses where recipient_id = r.id and not redirected
    union select key from belfry.consent_history where recipient_id = r.id and setting = 'address' and key is not null
  ) had
  where not exists (select from belfry.recipients where email = address and not guest offset 0)
    and not exists (select from belfry.recipients where phone = address and not guest offset 0))`;

/** The guests who are one of these people under another row: they have no address but that person's, present or former. */
export async function findGuestTwins(db: Queryable, ids: number[]): Promise<number[]> {
  const twins = await db.query<{ id: number }>(sql`
    select distinct twin.id from belfry.recipients r
    cross join lateral (select array_remove(array[r.email, r.phone], null) || ${formerAddresses} as addresses offset 0) own
    cross join lateral (
      select id, email, phone, guest from belfry.recipients where email = any(addresses) or phone = any(addresses) offset 0
    ) twin
    where r.id = any(${ids}) and twin.id <> r.id and twin.guest
      and array_remove(array[twin.email, twin.phone], null) <@ addresses`);
  return twins.map(({ id }) => id);
}

/** The intents that are about to be fanned out. Those for later may be millions, and an index has their recipients. */
export function dueIntents(ctx: Ctx): Sql {
  const soon = new Date(ctx.clock.now().getTime() + hourMs);
  return sql`select unnest(notification_ids) from belfry.backlog where step = 'fan-out' and owner is null and due_at < ${soon}`;
}

/**
 * True for these people's rows of `belfry.notifications`. No index holds every send's recipient, so this goes by
 * what points at them. Each `+ 0` keeps the planner off an index that it would read from end to end.
 */
export function isSendTo(ctx: Ctx, ids: number[]): Sql {
  const theirs = sql`recipient_id = any(${ids}::bigint[])`;
  return sql`recipient_id + 0 = any(${ids}::bigint[]) and id = any(array(
    select notification_id from belfry.deliveries where ${theirs} and campaign_id + 0 is null
    union select id from belfry.notifications where ${theirs} and (send_at is not null or cancel_key is not null)
    union select id from belfry.notifications where ${theirs} and digest_id is not null
    union select notification_id from belfry.digest_items
      where window_id in (select id from belfry.digest_windows where ${theirs})
    union ${dueIntents(ctx)}))`;
}

/** True if `name` is one of these people's. Some applications use an address as an id, which may be someone else's. */
export function namesNobodyElse({ names, ids }: { names: string[]; ids: number[] }, name: Sql): Sql {
  return sql`${name} = any(${names}::text[])
    and not exists (select from belfry.recipients r where r.external_id = ${name} and r.id <> all(${ids}::bigint[]))`;
}
