import type { Ctx } from "#server/platform/runtime/context.ts";
import { prepared, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { addToBacklog, type BacklogRow } from "./backlog.ts";

/**
 * Makes a queued delivery for each row of `wanted` (for push, one for each device), and puts them in the
 * backlog. The unique key makes a second run add nothing. Returns how many recipients got a delivery,
 * and the streams that the caller must now wake.
 *
 * `wanted` defines a CTE of that name, with notification_id, recipient_id, channel, lane, template_id, campaign_id, due_at, expires_at,
 * escalation_seconds, and duplicate, which marks an address that another recipient of the same campaign has too.
 * A later step of an escalation gets a row of the backlog to itself, so that it can be stopped or hurried alone.
 */
export async function createDeliveries(
  ctx: Ctx,
  tx: Queryable,
  wanted: Sql,
): Promise<{ recipients: number; streams: BacklogRow[] }> {
  const now = ctx.clock.now();
  const groups = await tx.query<BacklogRow & { recipients: number }>(
    prepared(sql`
    with ${wanted}, created as (
      insert into belfry.deliveries (notification_id, recipient_id, device_id, channel, lane, template_id,
        campaign_id, created_at, due_at, expires_at, escalation_seconds, state, reason)
      select w.notification_id, w.recipient_id, coalesce(device.id, 0), w.channel, w.lane, w.template_id,
        w.campaign_id, ${now}, w.due_at, w.expires_at, w.escalation_seconds,
        (case when w.duplicate then 'suppressed' else 'queued' end)::belfry.delivery_state,
        case when w.duplicate then 'duplicate_address' when w.escalation_seconds > 0 then 'escalation' end
      from wanted w
      left join lateral (
        select id from belfry.devices where w.channel = 'push' and recipient_id = w.recipient_id offset 0
      ) device on true
      on conflict do nothing
      returning notification_id, id, recipient_id, channel, lane, campaign_id, least(due_at, expires_at) as due_at, state,
        case when escalation_seconds > 0 then id end as own_row
    )
    select lane, channel as step, campaign_id, min(due_at) as due_at, count(distinct recipient_id) as recipients,
      coalesce(array_agg(notification_id) filter (where state = 'queued'), '{}') as notification_ids,
      array_agg(id) filter (where state = 'queued') as delivery_ids
    from created group by lane, channel, campaign_id, own_row`),
  );
  const rows = groups.filter((group) => group.deliveryIds !== null);
  await addToBacklog(tx, rows);
  return { recipients: groups.reduce((sum, group) => sum + group.recipients, 0), streams: rows };
}
