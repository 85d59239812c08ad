import type { Ctx } from "#server/platform/runtime/context.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { namesOfPeople } from "#server/workspace/requests/refusal-log.ts";

/** No index finds a plain send by its recipient, so of those that no worker has come to, the newest are read. */
const newestWaiting = 5000;

/** These people's newest notifications that have no delivery: waiting, scheduled, cancelled or not understood. */
export async function findUndispatched(
  ctx: Ctx,
  recipientIds: number[],
  template: { id: number; key: string } | undefined,
  limit: number,
): Promise<number[]> {
  const theirs = sql`recipient_id = any(${recipientIds}::bigint[]) ${template ? sql`and template_id = ${template.id}` : empty}`;
  const rows = await ctx.db.query<{ id: number }>(sql`
    select id from belfry.notifications n
    where (send_at is not null or cancel_key is not null) and ${theirs} and state <> 'dispatched'
      and not exists (select from belfry.deliveries where notification_id = n.id offset 0)
    union select notification_id from belfry.digest_items
    where window_id = any(array(select id from belfry.digest_windows where ${theirs}))
    union select id from belfry.notifications
    where error is not null and options #>> '{asked,recipient}' = any(array(${namesOfPeople(recipientIds)}))
      ${template ? sql`and options #>> '{asked,template}' = ${template.key}` : empty}
    union select n.id from (
      select unnest(notification_ids) as id from (
        select notification_ids from belfry.backlog
        where step = 'fan-out' and owner is null and due_at <= ${ctx.clock.now()} order by id desc limit ${newestWaiting}
      ) rows limit ${newestWaiting}
    ) due cross join lateral (select id from belfry.notifications where id = due.id and ${theirs} offset 0) n
    order by 1 desc limit ${limit}`);
  return rows.map(({ id }) => id);
}
