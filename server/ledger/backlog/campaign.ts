import type { Ctx } from "#server/platform/runtime/context.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Channel } from "#server/channels/registry.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { channelOfRow, hurry, type Stream, wake } from "./backlog.ts";
import { countsByCampaign } from "../deliveries/counts.ts";
import { createDeliveries } from "./create.ts";

export interface CampaignBatch {
  notificationId: number;
  campaignId: number;
  templateId: number;
  lane: Lane;
  channel: Channel;
  recipientIds: number[];
  /** Those whose address on this channel another recipient already has. They may be in `recipientIds` or not. */
  duplicateIds?: number[];
  /** The template's. Left out, the workspace's applies. */
  expiresAfterSeconds?: number;
}

/** Returns how many of the recipients still exist and were given a delivery. */
export async function addCampaignDeliveries(ctx: Ctx, tx: Queryable, batch: CampaignBatch): Promise<number> {
  const now = ctx.clock.now();
  const lifetime = batch.expiresAfterSeconds ?? (await readSettings(tx)).expiresAfterSeconds;
  const duplicateIds = batch.duplicateIds ?? [];
  const { recipients, streams } = await createDeliveries(
    ctx,
    tx,
    sql`wanted as (
      select ${batch.notificationId}::bigint as notification_id, id as recipient_id,
        ${batch.channel}::belfry.channel as channel, ${batch.lane}::belfry.lane as lane,
        ${batch.templateId}::int as template_id, ${batch.campaignId}::int as campaign_id, ${now}::timestamptz as due_at,
        ${new Date(now.getTime() + lifetime * 1000)}::timestamptz as expires_at, null::int as escalation_seconds,
        id = any(${duplicateIds}::bigint[]) as duplicate
      from belfry.recipients where id = any(${[...batch.recipientIds, ...duplicateIds]}::bigint[]))`,
  );
  for (const stream of streams) await wake(ctx, tx, stream);
  return recipients;
}

/** How many of a campaign's deliveries are due and not yet claimed. */
export async function waitingDeliveries(
  ctx: Ctx,
  db: Queryable,
  campaignId: number,
  channel: Channel,
): Promise<number> {
  const rows = await db.query<{ count: number }>(sql`
    select coalesce(sum(cardinality(delivery_ids)), 0) as count from belfry.backlog
    where campaign_id = ${campaignId} and ${channelOfRow} = ${channel} and owner is null and due_at <= ${ctx.clock.now()}`);
  return only(rows).count;
}

export async function hasUnfinishedDeliveries(db: Queryable, campaignId: number): Promise<boolean> {
  const counts = (await countsByCampaign(db, [campaignId])).get(campaignId);
  return counts !== undefined && counts.queued + counts.sending > 0;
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
  for (const stream of streams) await wake(ctx, tx, stream);
}

/** The waiting deliveries become `cancelled` as a worker comes to them, which is at once. */
export async function cancelCampaignDeliveries(ctx: Ctx, tx: Queryable, campaignId: number): Promise<void> {
  await tx.query(sql`update belfry.notifications set state = 'cancelled' where campaign_id = ${campaignId}`);
  await tx.query(sql`delete from belfry.held_campaigns where campaign_id = ${campaignId}`);
  await hurry(ctx, tx, { campaignId });
}
