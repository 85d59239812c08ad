import { z } from "zod";
import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { stateCountsSchema } from "#server/ledger/deliveries/counts.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { only } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readOpenRequests } from "../plan/approval.ts";
import { capacitiesFor } from "../plan/capacity.ts";
import { type Plan, planSchema, scheduleSchema, windowSchema } from "../plan/plan.ts";
import { readChangesSinceReview } from "../plan/reviews.ts";
import { progressOf, progressSchema } from "../run/progress.ts";
import { rateSince, readTotals, recentSamples, sampleOf } from "../run/totals.ts";
import { type Campaign, readCampaign, readCursors } from "../plan/store.ts";
import { sizeOf } from "../plan/cohorts.ts";
import { campaignStates, engagementKinds, pauseReasons } from "../plan/vocabulary.ts";

export const campaignSchema = z.object({
  id: z.number(),
  name: z.string(),
  state: z.enum(campaignStates),
  approval: z
    .enum(["requested", "approved"])
    .nullable()
    .describe("Before it starts: whether a second person has been asked to approve it, or has done so."),
  changesSinceReview: z
    .array(z.string())
    .nullable()
    .describe(
      "If it was scheduled from a review: what has changed since. Any change makes it pause instead of starting.",
    ),
  ...planSchema.shape,
  schedule: scheduleSchema as z.ZodType<Plan["schedule"]>,
  window: (windowSchema as z.ZodType<Plan["window"]>).optional(),
  /** The schedule's instant, if it is of type `at`. */
  sendAt: timestampSchema.nullable(),
  /** The recurring campaign of which this is one run. */
  seriesId: z.number().nullable(),
  /** Null until sending has started and the audience is fixed. */
  audienceSize: z.number().nullable(),
  progress: progressSchema.nullable(),
  counts: stateCountsSchema,
  /** The denominator of open and click rates. */
  emailsSent: z.number(),
  engagement: z.record(z.enum(engagementKinds), z.number()),
  /** What it sends, once it has started. */
  content: z
    .object({
      channels: z.array(channelSchema),
      variants: z.array(z.object({ template: z.string(), version: z.number() })),
      tracked: z.object({ opens: z.boolean(), clicks: z.boolean() }),
    })
    .nullable(),
  pause: z.object({ reason: z.enum(pauseReasons), message: z.string(), at: timestampSchema }).nullable(),
  /** When it is next due to start. */
  startsAt: timestampSchema.nullable(),
  startedAt: timestampSchema.nullable(),
  endedAt: timestampSchema.nullable(),
  createdBy: z.string(),
  createdAt: timestampSchema,
  updatedAt: timestampSchema,
});
export type CampaignView = z.output<typeof campaignSchema>;

/** Only a campaign that waits for its approval or its start costs statements of its own. */
export async function presentCampaigns(ctx: Ctx, campaigns: Campaign[]): Promise<CampaignView[]> {
  const ids = campaigns.map((campaign) => campaign.id);
  const now = ctx.clock.now();
  const [totalsOf, allCursors, samples, providers, { sms }, approvals, changes] = await Promise.all([
    readTotals(ctx.db, ids),
    readCursors(ctx.db, ids),
    recentSamples(ctx.db, ids),
    watchProviders(ctx.db),
    readSettings(ctx.db),
    readOpenRequests(ctx, campaigns),
    readChangesSinceReview(ctx, campaigns),
  ]);

  return campaigns.map((campaign) => {
    const { id, plan, content, cohorts, startedAt } = campaign;
    const totals = totalsOf(id);
    const currentRate =
      campaign.state === "sending" && startedAt
        ? rateSince(samples.get(id) ?? { at: startedAt }, { at: now, counts: sampleOf(totals) })
        : null;
    const cursors = allCursors.filter((cursor) => cursor.campaignId === id);
    const capacities = capacitiesFor(providers, content?.category, sms.dailyBudget);
    const waiting = totals.counts.queued + totals.counts.sending;
    return answerOf(campaignSchema, {
      ...campaign,
      approval: approvals.get(id) ?? null,
      changesSinceReview: changes.get(id) ?? null,
      ...plan,
      sendAt: plan.schedule.type === "at" ? new Date(plan.schedule.at).toISOString() : null,
      audienceSize: cohorts && sizeOf(cohorts),
      progress: progressOf(campaign, { now: now.getTime(), cursors, capacities, waiting, currentRate }),
      ...totals,
      content: content && {
        channels: content.channels,
        variants: content.variants.map(({ template, versionNumber }) => ({
          template,
          version: versionNumber,
        })),
        tracked: content.tracked,
      },
      startsAt: startedAt || campaign.endedAt ? null : campaign.startsAt,
    });
  });
}

export async function presentCampaign(ctx: Ctx, id: number): Promise<CampaignView> {
  return only(await presentCampaigns(ctx, [await readCampaign(ctx.db, id)]));
}
