import { type NewIntent, writeIntents } from "#server/ledger/intents/write.ts";
import { newTraceId } from "#server/platform/base/trace.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { requireApproval } from "../plan/approval.ts";
import { resolveContent } from "../plan/content.ts";
import { firstTokens } from "../plan/drip.ts";
import { requestProduction } from "./jobs.ts";
import { pauseFor } from "./pause.ts";
import {
  ChangedSinceReview,
  forgetReviews,
  peopleFixed,
  renewReview,
  requireAsReviewed,
} from "../plan/reviews.ts";
import { takeSnapshot } from "../plan/snapshot.ts";
import {
  type Campaign,
  type CampaignContent,
  changeCampaign,
  findCampaigns,
  lockCampaign,
  readCursors,
} from "../plan/store.ts";
import { dripOf, remaining, sizeOf, spreadRateFor } from "../plan/cohorts.ts";
import { campaignLane } from "../plan/vocabulary.ts";

/** The campaign's content, if it may be sent as things stand. */
export async function allowedContent(ctx: Ctx, tx: Queryable, campaign: Campaign): Promise<CampaignContent> {
  const content = await resolveContent(ctx, tx, campaign.plan);
  await requireAsReviewed(ctx, tx, { ...campaign, content });
  if (content.marketing || campaign.confirmedBy) {
    await requireApproval(ctx, tx, campaign);
    return content;
  }
  throw new BelfryError(
    "confirmation_required",
    `"${campaign.plan.template}" is not in a marketing category, so it also reaches people who left marketing. ` +
      "An owner must confirm that (`confirmNotMarketing`).",
  );
}

/** Sets a sending campaign's background work going, or going again. */
export async function wake(ctx: Ctx, tx: Queryable, campaignId: number): Promise<void> {
  const cursors = await readCursors(tx, [campaignId]);
  for (const cursor of cursors) await requestProduction(ctx, tx, cursor);
  if (cursors.length > 0) return;
  const key = `snapshot:${campaignId}`;
  await addJob(ctx, tx, { task: "campaign_snapshot", payload: { campaignId }, key });
}

/** Starts sending, with the template versions in `content`. The audience is fixed by a job, a moment later. */
export async function launch(
  ctx: Ctx,
  tx: Queryable,
  { id, plan }: Pick<Campaign, "id" | "plan">,
  content: CampaignContent,
): Promise<void> {
  const intents = content.variants.map(({ templateId, versionId }): NewIntent => ({
    source: "campaign",
    traceId: newTraceId(),
    lane: campaignLane,
    channels: content.channels,
    template: { id: templateId, pinnedVersionId: versionId },
    to: { campaignId: id },
    data: plan.data,
    // Fixed now, so that a change of settings cannot bias a test or a rate halfway through.
    options: { tracking: { ...content.tracked, utm: plan.tracking?.utm } },
  }));
  const notificationIds = await writeIntents(ctx, tx, intents);
  const now = ctx.clock.now();
  const started = sql`state = 'sending', pause = null, started_at = ${now}, sample_at = ${now},
      content = ${JSON.stringify(content)}, notification_ids = ${notificationIds}`;
  await changeCampaign(tx, id, started);
  await wake(ctx, tx, id);
}

/** Runs a step of starting. If a list or template has gone meanwhile, it is undone and the campaign waits for a person. */
export async function orPause(
  ctx: Ctx,
  tx: Queryable,
  campaign: Campaign,
  step: () => Promise<void>,
): Promise<void> {
  await tx.query(sql`savepoint starting`);
  try {
    await step();
  } catch (error) {
    if (!(error instanceof BelfryError)) throw error;
    await tx.query(sql`rollback to starting`);
    const hasChanged = error instanceof ChangedSinceReview;
    // Whoever resumes it has read what changed.
    if (hasChanged) await renewReview(ctx, tx, campaign);
    const advice = hasChanged ? " Resume it to send it as it is." : "";
    await pauseFor(ctx, tx, campaign, "cannot_start", `It could not start. ${error.message}${advice}`);
  }
}

export function snapshotAudience(ctx: Ctx, { campaignId }: { campaignId: number }): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    // Its own lock, not the campaign's: a pause must not wait for a million ids to be copied.
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.snapshot'), ${campaignId})`);
    const isWaiting = sql`id = ${campaignId} and state = 'sending' and streams is null`;
    const [campaign] = await findCampaigns(tx, isWaiting);
    if (!campaign?.content) return;
    const { channels } = campaign.content;

    await orPause(ctx, tx, campaign, async () => {
      const startsAt = ctx.clock.now().getTime();
      const cohorts = await takeSnapshot(ctx, tx, campaign, { channels, rehearsal: false, startsAt });
      await requireAsReviewed(ctx, tx, campaign, peopleFixed(campaignId));
      await requireApproval(ctx, tx, campaign, sizeOf(cohorts));
      const { plan } = await lockCampaign(tx, campaignId);
      await forgetReviews(tx, campaignId);
      const spreadRate = spreadRateFor(plan, remaining(cohorts, {}));
      const fixed = sql`streams = ${JSON.stringify(cohorts)}, spread_rate = ${spreadRate}`;
      await changeCampaign(tx, campaignId, fixed);
      await tx.query(sql`
        insert into belfry.campaign_cursors (campaign_id, channel, tokens, refilled_at)
        select ${campaignId}, unnest(${channels}::belfry.channel[]),
          ${firstTokens(dripOf({ plan, spreadRate }))}, ${ctx.clock.now()}`);
      await wake(ctx, tx, campaignId);
    });
  });
}
