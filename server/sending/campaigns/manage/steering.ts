import { z } from "zod";
import { cancelCampaignDeliveries, releaseCampaign } from "#server/ledger/backlog/campaign.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, conflict, type ErrorCode, forbidden } from "#server/platform/base/errors.ts";
import { type ActorCtx, type Operation, operation, requireLane } from "#server/workspace/access/operation.ts";
import { type Revision, revisionOf } from "#server/workspace/access/revision.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { restartWaitIfHeld } from "./ab-test.ts";
import { membersOf } from "../plan/audience.ts";
import { campaignAudit, campaignRecord } from "../plan/audit.ts";
import { pauseFor, troubleOf } from "../run/pause.ts";
import { allowedContent, launch, wake } from "../run/launch.ts";
import { byId, planSchema } from "../plan/plan.ts";
import { campaignSchema, presentCampaign } from "./present.ts";
import { requirePublicLinks } from "../plan/content.ts";
import { forgetReviews, keepReview, reviewedRevision } from "../plan/reviews.ts";
import { firstStart, scheduleAt, scheduleNext } from "../run/scheduler.ts";
import { type Campaign, changeCampaign, findCampaigns, lockCampaign } from "../plan/store.ts";
import { readTotals } from "../run/totals.ts";
import { campaignLane, missedItsStart } from "../plan/vocabulary.ts";
import { instantSchema, keySchema } from "#server/platform/text/schemas.ts";
import { requireList } from "#server/audience/recipients/lists.ts";
import { insertCampaign, nameSchema, planWith } from "./campaigns.ts";

function refusal(verb: string, { state }: Campaign): BelfryError {
  const standing = state === "draft" ? "a draft" : state;
  return conflict(`This campaign cannot be ${verb}: it is ${standing}.`);
}

/** An operation that changes one campaign, under its lock, and answers with the result. */
function steering(
  happened: string,
  step: (ctx: ActorCtx, tx: Queryable, campaign: Campaign) => Promise<void>,
  revision?: Revision<{ id: number }>,
): Operation<typeof byId, typeof campaignSchema> {
  return operation({
    permission: "campaigns:write",
    input: byId,
    output: campaignSchema,
    audit: campaignAudit(happened),
    revision,
    async run(ctx, { id }) {
      requireLane(ctx.actor, campaignLane);
      await ctx.db.transaction(async (tx) => step(ctx, tx, await lockCampaign(tx, id)));
      return presentCampaign(ctx, id);
    },
  });
}

function unendedRuns(tx: Queryable, series: Campaign): Promise<Campaign[]> {
  const unended = sql`series_id = ${series.id} and ended_at is null`;
  return findCampaigns(tx, unended, sql`order by id for no key update`);
}

/** Sends it now, or leaves it to the scheduler. What could stop it later is refused here, while someone is looking. */
async function arm(ctx: Ctx, tx: Queryable, campaign: Campaign, startsAt: Date): Promise<void> {
  const content = await allowedContent(ctx, tx, campaign);
  await requirePublicLinks(ctx, tx, content);
  await membersOf(ctx, tx, campaign);
  const { type } = campaign.plan.schedule;
  const isDue = startsAt <= ctx.clock.now() && (type === "now" || type === "at");
  await (isDue ? launch(ctx, tx, campaign, content) : scheduleAt(ctx, tx, campaign.id, startsAt));
}

const confirmationField = {
  confirmNotMarketing: z
    .boolean()
    .default(false)
    .describe("Needed if the template's category is not marketing. It takes an owner, or `team:write`."),
};

async function startDraft(
  ctx: ActorCtx,
  tx: Queryable,
  id: number,
  confirmNotMarketing: boolean,
  reviewId?: number,
): Promise<void> {
  requireLane(ctx.actor, campaignLane);
  if (confirmNotMarketing && !ctx.actor.permissions.includes("team:write")) {
    throw forbidden(
      'Only an owner, or a key with "team:write", can confirm a campaign that is not marketing.',
    );
  }
  const draft = await lockCampaign(tx, id);
  if (draft.state !== "draft") throw refusal("started", draft);
  const confirmedBy = confirmNotMarketing ? ctx.actor.name : null;
  await changeCampaign(tx, id, sql`confirmed_by = ${confirmedBy}`);
  // Each run of a series sends what is published on its day.
  if (reviewId !== undefined && draft.plan.schedule.type !== "recurring")
    await keepReview(tx, id, reviewId, "started");
  await arm(ctx, tx, { ...draft, confirmedBy }, firstStart(draft.plan.schedule, ctx.clock.now()));
}

export const startCampaign = operation({
  permission: "campaigns:write",
  input: byId.extend({
    ...confirmationField,
    reviewId: z
      .int32()
      .optional()
      .describe("From a rehearsal. The start is refused if the campaign is no longer what that one showed."),
  }),
  output: campaignSchema,
  audit: campaignAudit("started"),
  revision: reviewedRevision,
  async run(ctx, { id, confirmNotMarketing, reviewId }) {
    await ctx.db.transaction((tx) => startDraft(ctx, tx, id, confirmNotMarketing, reviewId));
    return presentCampaign(ctx, id);
  },
});

/** Turns a campaign that has not started back into a draft. A recurring one keeps its past runs. */
export const unscheduleCampaign = steering("unscheduled", async (ctx, tx, campaign) => {
  if (campaign.startedAt || campaign.endedAt) throw refusal("unscheduled", campaign);
  await releaseCampaign(ctx, tx, campaign.id);
  await forgetReviews(tx, campaign.id, "started");
  const asDraft = sql`state = 'draft', starts_at = null, pause = null, confirmed_by = null`;
  await changeCampaign(tx, campaign.id, asDraft);
});

export const pauseCampaign = steering("paused", async (ctx, tx, campaign) => {
  if (campaign.state === "draft" || campaign.endedAt) throw refusal("paused", campaign);
  for (const each of [campaign, ...(await unendedRuns(tx, campaign))]) {
    await pauseFor(ctx, tx, each, "by_hand", `Paused by ${ctx.actor.name}.`);
  }
});

async function resume(ctx: Ctx, tx: Queryable, campaign: Campaign): Promise<void> {
  const { id, plan, pause, startsAt } = campaign;
  const now = ctx.clock.now();
  await releaseCampaign(ctx, tx, id);
  if (campaign.startedAt) {
    if (pause?.reason !== "by_hand") {
      const forgiven = troubleOf((await readTotals(tx, [id]))(id));
      await changeCampaign(tx, id, sql`forgiven = ${JSON.stringify(forgiven)}`);
    }
    await restartWaitIfHeld(ctx, tx, campaign);
    await changeCampaign(tx, id, sql`state = 'sending', pause = null`);
    await wake(ctx, tx, id);
  } else if (plan.schedule.type === "recurring" && !missedItsStart(pause?.reason)) {
    // The runs that fell in the pause are skipped.
    await scheduleNext(ctx, tx, id, plan.schedule);
  } else {
    await arm(ctx, tx, campaign, startsAt && startsAt > now ? startsAt : now);
  }
}

/** Resuming accepts the reason for the pause, such as bounces or a changed template, so that must have been seen. */
const pauseRevision = revisionOf<{ id: number }>({
  what: "this campaign",
  lock: async (tx, { id }) => ({ pause: (await lockCampaign(tx, id)).pause }),
});

export const resumeCampaign = steering(
  "resumed",
  async (ctx, tx, campaign) => {
    if (campaign.state === "draft" || campaign.endedAt) throw refusal("resumed", campaign);
    // A run that paused itself goes on only if the series showed that reason.
    const seen = new Set(["by_hand", campaign.pause?.reason]);
    const runs = (await unendedRuns(tx, campaign)).filter((run) => seen.has(run.pause?.reason));
    for (const each of [campaign, ...runs]) if (each.state === "paused") await resume(ctx, tx, each);
  },
  pauseRevision,
);

export const cancelCampaign = steering("cancelled", async (ctx, tx, campaign) => {
  if (campaign.state === "cancelled") return;
  if (campaign.state === "finished") throw refusal("cancelled", campaign);
  for (const { id } of [campaign, ...(await unendedRuns(tx, campaign))]) {
    await changeCampaign(tx, id, sql`state = 'cancelled', pause = null, ended_at = ${ctx.clock.now()}`);
    await cancelCampaignDeliveries(ctx, tx, id);
  }
});

/** A refusal leaves no draft for anyone to confirm or approve, so it has to say how to get one. */
const waysOn: Partial<Record<ErrorCode, string>> = {
  confirmation_required:
    'Send this again with `"confirmNotMarketing": true` under a key that has "team:write"; or make a draft with ' +
    "`POST /campaigns`, for an owner to start; or name each person in `POST /notifications/batch`, which needs neither.",
  approval_required:
    "Nothing was saved: make a draft with `POST /campaigns`, have it approved in the console, and then start it.",
};

function withWayOn(error: unknown): never {
  if (!(error instanceof BelfryError) || !waysOn[error.code]) throw error;
  throw new BelfryError(error.code, `${error.message} ${waysOn[error.code]}`);
}

/** Makes a campaign and starts it in one commit, so a refusal leaves no draft and a retry makes no second one. */
export const sendToList = operation({
  permission: "campaigns:write",
  input: planSchema.pick({ template: true, data: true, channels: true, ratePerSecond: true }).extend({
    key: keySchema,
    name: nameSchema.optional().describe("The campaign's name in the console."),
    sendAt: instantSchema.optional(),
    ...confirmationField,
  }),
  output: z.object({ campaignId: z.number() }),
  audit: { action: "campaign.started", subject: (_input, sent) => sent?.campaignId, ...campaignRecord },
  run: (ctx, input) =>
    ctx.db.transaction(async (tx) => {
      const { key, name = `${input.template} to ${key}`, confirmNotMarketing, ...change } = input;
      await requireList(tx, key);
      const plan = await planWith(tx, {}, { ...change, audience: { list: key } });
      const campaignId = await insertCampaign(ctx, tx, name, plan);
      await startDraft(ctx, tx, campaignId, confirmNotMarketing).catch(withWayOn);
      return { campaignId };
    }),
});
