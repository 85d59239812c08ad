import { chunks } from "#server/platform/base/collections.ts";
import { prepared, type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Intent } from "../deliveries/intents.ts";
import { channelOfRow, enqueue, maxBatch, hurry, type Stream, wake } from "./backlog.ts";

/** Puts people in the backlog. The claim that takes them writes their deliveries, most of them as `sending`. */
export function handToSender(
  ctx: Ctx,
  tx: Queryable,
  intent: Pick<Intent, "id" | "lane" | "campaignId">,
  channel: Channel,
  recipientIds: number[],
): Promise<void> {
  const rows = chunks(recipientIds, maxBatch).map((ids) => ({
    lane: intent.lane,
    step: channel,
    campaignId: intent.campaignId,
    dueAt: ctx.clock.now(),
    notificationIds: ids.map(() => intent.id),
    deliveryIds: null,
    recipientIds: ids,
  }));
  return enqueue(tx, rows);
}

/** Counts people of a campaign's audience who had been erased when their turn came. */
export function noteErased(
  tx: Queryable,
  campaignId: number,
  channel: Channel,
  count: number,
): Promise<void> {
  return tx.writeAtCommit(sql`
    update belfry.campaign_cursors set erased = erased + ${count} where campaign_id = ${campaignId} and channel = ${channel}`);
}

/** Of a campaign's members on a channel that are due, and that no claim has. */
export function waitingCount(campaignId: number, channel: Channel, now: Date): Sql {
  return sql`(
    select coalesce(sum(cardinality(notification_ids)), 0) from belfry.backlog
    where campaign_id = ${campaignId} and ${channelOfRow} = ${channel} and owner is null and reserved_until is null
      and due_at <= ${now})`;
}

export async function holdCampaign(ctx: Ctx, tx: Queryable, campaignId: number): Promise<void> {
  await tx.query(sql`
    insert into belfry.held_campaigns values (${campaignId}, ${ctx.clock.now()}) on conflict do nothing`);
}

/** A pause is a deliberate wait: it counts towards neither expiry nor latency. */
export async function releaseCampaign(ctx: Ctx, tx: Queryable, campaignId: number): Promise<void> {
  const now = ctx.clock.now();
  const streams = await tx.query<Stream>(sql`
    with hold as (
      delete from belfry.held_campaigns where campaign_id = ${campaignId} returning held_at
    ), waiting as (
      update belfry.backlog set waiting_since = greatest(waiting_since, ${now})
      where campaign_id = ${campaignId} and owner is null returning lane, step, notification_ids, delivery_ids
    ), moved_on as (
      update belfry.deliveries d
      set expires_at = expires_at + (${now} - greatest(held_at, due_at)),
        due_at = due_at + (${now} - greatest(held_at, due_at))
      from hold, waiting, unnest(notification_ids, delivery_ids) as k(notification_id, id)
      where d.notification_id = k.notification_id and d.id = k.id and d.due_at < ${now}
    )
    select distinct lane, step from waiting`);
  for (const stream of streams) await wake(tx, stream);
}

/** The waiting deliveries become `cancelled` as a worker comes to them, which is at once. */
export async function cancelCampaignDeliveries(ctx: Ctx, tx: Queryable, campaignId: number): Promise<void> {
  await tx.query(sql`update belfry.notifications set state = 'cancelled' where campaign_id = ${campaignId}`);
  await tx.query(sql`delete from belfry.held_campaigns where campaign_id = ${campaignId}`);
  await hurry(ctx, tx, { campaignId });
}

/** Whether the sender has been handed this person, and has yet to write their delivery. */
export async function awaitsDelivery(
  db: Queryable,
  campaignId: number,
  recipientId: number,
): Promise<boolean> {
  const rows = await db.query(
    sql`select from belfry.backlog where campaign_id = ${campaignId} and ${recipientId} = any(recipient_ids)`,
  );
  return rows.length > 0;
}

/** Has no claim review the stream's people without deliveries before `until`, unless their campaign is cancelled. */
export async function putOffUnwritten(
  db: Queryable,
  { lane, step }: Stream,
  now: number,
  until: number,
): Promise<void> {
  if (lane !== "promotional") return;
  await db.query(
    prepared(sql`
    update belfry.backlog set review_at = ${new Date(until)} where id = any(array(
      select id from belfry.waiting_backlog b
      where lane = ${lane} and step = ${step} and review_at <= ${new Date(now)} and recipient_ids is not null
        and not exists (select from belfry.notifications where id = b.notification_ids[1] and state = 'cancelled')
      for update skip locked))`),
  );
}
