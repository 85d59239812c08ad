import { waitingCount } from "#server/ledger/backlog/campaign.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { addJob, type Job } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";

export interface CursorKey {
  campaignId: number;
  channel: Channel;
}

/** The most people of a campaign that ever wait for the sender on one channel. */
export const longestLead = 12_000;

function productionJob({ campaignId, channel }: CursorKey, runAt?: Date): Job {
  // A timer has its own key, or it could replace a sender's request that it did not see.
  const key = `produce:${campaignId}:${channel}:${runAt ? "timer" : "now"}`;
  return { task: "campaign_produce", payload: { campaignId, channel }, key, runAt };
}

/** Asks the producer to top up a campaign's waiting deliveries on one channel, now or at `runAt`. */
export function requestProduction(ctx: Ctx, tx: Queryable, cursor: CursorKey, runAt?: Date): Promise<void> {
  return addJob(ctx, tx, productionJob(cursor, runAt));
}

/** For a sender that has taken some. It does not trouble the producer while plenty are left. */
export function requestTopUp(ctx: Ctx, tx: Queryable, cursor: CursorKey): Promise<void> {
  const { campaignId, channel } = cursor;
  const onlyIf = sql`exists (
      select from belfry.campaign_cursors where campaign_id = ${campaignId} and channel = ${channel} and produced_at is null
    ) and ${waitingCount(campaignId, channel, ctx.clock.now())} <= ${longestLead / 2}`;
  return addJob(ctx, tx, { onlyIf, ...productionJob(cursor) });
}

/** Asks for an A/B test's winner to be chosen, once its time has come. */
export function requestDecision(ctx: Ctx, tx: Queryable, campaignId: number, runAt?: Date): Promise<void> {
  const key = `decide:${campaignId}:${runAt ? "timer" : "now"}`;
  return addJob(ctx, tx, { task: "campaign_decide", payload: { campaignId }, key, runAt });
}
