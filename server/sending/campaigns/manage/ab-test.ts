import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { conflict, invalidField } from "#server/platform/base/errors.ts";
import { operation, requireLane } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import { campaignAudit } from "../plan/audit.ts";
import {
  type Campaign,
  changeCampaign,
  type Decision,
  lockCampaign,
  readCursors,
  unwrittenOfCursor,
  type VariantCounts,
} from "../plan/store.ts";
import { requestDecision } from "../run/jobs.ts";
import { wake } from "../run/launch.ts";
import { byId, type Plan } from "../plan/plan.ts";
import { campaignSchema, presentCampaign } from "./present.ts";
import { testEndOf } from "../run/progress.ts";
import { confidenceInterval, leaderOf, type Proportion, rateOf } from "./statistics.ts";
import { openPart } from "../plan/cohorts.ts";
import { campaignLane, hasComparison, variantNames } from "../plan/vocabulary.ts";
import { areDropped } from "#server/ledger/deliveries/partitions.ts";

const variantSchema = z.enum(variantNames);
const rateSchema = z.object({ count: z.number(), rate: z.number(), low: z.number(), high: z.number() });

/** Rates are of `sent`, with 95% confidence intervals. Those who get the winner afterwards are not counted. */
export const abTestResultSchema = z.object({
  variants: z.array(
    z.object({
      variant: variantSchema,
      template: z.string(),
      sent: z.number(),
      opens: rateSchema,
      clicks: rateSchema,
    }),
  ),
  channel: channelSchema.nullable().describe("The only channel that is counted. Null for all."),
  comparedBy: z.enum(["clicks", "opens"]),
  leader: variantSchema,
  /** False means "no clear winner": the differences are within chance. */
  clear: z.boolean(),
  decidesAt: timestampSchema.nullable(),
  winner: z.object({ variant: variantSchema, by: z.string().nullable(), at: timestampSchema }).nullable(),
  fallback: z
    .object({ variant: variantSchema, at: timestampSchema })
    .nullable()
    .describe("What the rest got in place of a winner, because fewer than two variants had reached anyone."),
});

/** A test that has email compares only that, so that a rate's two sides count the same messages. */
function testedChannel({ content }: Campaign): "email" | null {
  return content?.channels.includes("email") ? "email" : null;
}

/** The projection counts by the quarter hour, so the ledger supplies the one in which `before` falls. */
function countedRows(id: number, before: string | undefined): Sql {
  const projection = sql`
    select template_id, channel, state, engaged, count from belfry.delivery_counts where campaign_id = ${id}`;
  if (before === undefined) return projection;
  const quarter = sql`belfry.count_bucket(${before}::timestamptz)`;
  return sql`
    ${projection} and bucket < ${quarter}
    union all select template_id, channel, state, engaged, 1 from belfry.deliveries
    where campaign_id = ${id} and created_at >= ${quarter} and created_at < ${before}::timestamptz`;
}

/** Each variant has a template of its own. After the decision, only the deliveries made before it count. */
function countVariants(db: Queryable, campaign: Campaign): Promise<VariantCounts[]> {
  const { id, content, decision } = campaign;
  const total = (condition: Sql): Sql => sql`coalesce(sum(count) filter (where ${condition}), 0)`;
  return db.query<VariantCounts>(sql`
    select ${total(sql`'opened' = any(engaged)`)} as opened, ${total(sql`'clicked' = any(engaged)`)} as clicked,
      ${total(sql`state in ('sent', 'delivered')`)} as sent
    from unnest(${content?.variants.map((variant) => variant.templateId)}::int[]) with ordinality as v(id, position)
    left join (${countedRows(id, decision?.at)}) counted
      on template_id = v.id and channel = coalesce(${testedChannel(campaign)}, channel)
    group by position order by position`);
}

/** Once retention has dropped a test's deliveries, it keeps the figures that it was decided on. */
async function readVariantCounts(ctx: Ctx, campaign: Campaign): Promise<VariantCounts[]> {
  const { decision, notificationIds } = campaign;
  return decision && (await areDropped(ctx, notificationIds))
    ? decision.results
    : countVariants(ctx.db, campaign);
}

const nameOf = (index: number): (typeof variantNames)[number] => variantNames[index] ?? "A";

const metricOf = (plan: Plan): "clicks" | "opens" => (plan.abTest?.winnerBy === "opens" ? "opens" : "clicks");

function proportion(counts: VariantCounts, metric: "clicks" | "opens"): Proportion {
  return { hits: metric === "opens" ? counts.opened : counts.clicked, trials: counts.sent };
}

function leading(plan: Plan, results: VariantCounts[]): { index: number; clear: boolean } {
  return leaderOf(results.map((counts) => proportion(counts, metricOf(plan))));
}

/** The wait counts from the last of the test's share, so that everyone in it has had that long. */
async function decisionTime(
  db: Queryable,
  { id, plan, decision, state }: Campaign,
): Promise<Date | undefined> {
  if (!plan.abTest || plan.abTest.winnerBy === "hand" || decision || state === "cancelled") return undefined;
  const testEnd = testEndOf(await readCursors(db, [id]));
  return testEnd === undefined ? undefined : new Date(testEnd + plan.abTest.decideAfterHours * hourMs);
}

export async function abTestResult(
  ctx: Ctx,
  campaign: Campaign,
): Promise<z.output<typeof abTestResultSchema> | null> {
  const { plan, content, decision } = campaign;
  if (!plan.abTest || !content) return null;
  const results = await readVariantCounts(ctx, campaign);
  const rate = (sample: Proportion): z.output<typeof rateSchema> => ({
    count: sample.hits,
    rate: rateOf(sample),
    ...confidenceInterval(sample),
  });
  const { index, clear } = leading(plan, results);
  const outcome = decision && { variant: nameOf(decision.winner), at: decision.at };
  const isChoice = decision !== null && (decision.by !== undefined || hasComparison(decision.results));
  return {
    variants: results.map((counts, variant) => ({
      variant: nameOf(variant),
      template: content.variants[variant]?.template ?? "",
      sent: counts.sent,
      opens: rate(proportion(counts, "opens")),
      clicks: rate(proportion(counts, "clicks")),
    })),
    channel: testedChannel(campaign),
    comparedBy: metricOf(plan),
    leader: nameOf(index),
    clear,
    decidesAt: (await decisionTime(ctx.db, campaign))?.toISOString() ?? null,
    winner: outcome && isChoice ? { ...outcome, by: decision.by ?? null } : null,
    fallback: isChoice ? null : outcome,
  };
}

/** Lets the rest of the audience go, with the chosen variant or else the leader. */
async function decideTest(
  ctx: Ctx,
  tx: Queryable,
  campaign: Campaign,
  choice?: Pick<Decision, "winner" | "by">,
): Promise<void> {
  const { id, plan } = campaign;
  const now = ctx.clock.now();
  const results = await countVariants(tx, campaign);
  const winner = leading(plan, results).index;
  const decision: Decision = { winner, ...choice, at: now.toISOString(), results };
  const cohorts = openPart(plan, campaign.cohorts ?? [], "main", now.getTime());
  const changes = sql`decision = ${JSON.stringify(decision)}, streams = ${JSON.stringify(cohorts)}`;
  await changeCampaign(tx, id, changes);
  await wake(ctx, tx, id);
}

/** While a pause, an outage or the window holds some of the test's share back, the wait has yet to begin. */
export async function restartWaitIfHeld(
  ctx: Ctx,
  tx: Queryable,
  { id, plan, decision }: Campaign,
): Promise<void> {
  if (!plan.abTest || decision) return;
  await tx.query(sql`
    update belfry.campaign_cursors k set test_produced_at = ${ctx.clock.now()}
    where campaign_id = ${id} and test_produced_at is not null and (${unwrittenOfCursor} > 0 or 0 < (
      select sum(count) from belfry.delivery_counts
      where campaign_id = ${id} and channel = k.channel and state = 'queued'
        and (reason is null or reason = 'sending_window')))`);
}

export function decideIfDue(ctx: Ctx, { campaignId }: { campaignId: number }): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const campaign = await lockCampaign(tx, campaignId);
    await restartWaitIfHeld(ctx, tx, campaign);
    const due = await decisionTime(tx, campaign);
    if (!due) return;
    await (due <= ctx.clock.now()
      ? decideTest(ctx, tx, campaign)
      : requestDecision(ctx, tx, campaignId, due));
  });
}

export const chooseWinner = operation({
  permission: "campaigns:write",
  input: byId.extend({ variant: z.string().trim().toUpperCase().pipe(variantSchema) }),
  output: campaignSchema,
  audit: campaignAudit("winner_chosen"),
  async run(ctx, { id, variant }) {
    requireLane(ctx.actor, campaignLane);
    await ctx.db.transaction(async (tx) => {
      const campaign = await lockCampaign(tx, id);
      const { plan, cohorts, decision, state } = campaign;
      if (!plan.abTest || !cohorts || state === "cancelled")
        throw conflict("This campaign has no A/B test under way.");
      if (decision) throw conflict(`The test is over, and the rest get variant ${nameOf(decision.winner)}.`);
      const winner = variantNames.indexOf(variant);
      if (winner > plan.abTest.against.length)
        throw invalidField("variant", `This test has no variant ${variant}.`);
      await decideTest(ctx, tx, campaign, { winner, by: ctx.actor.name });
    });
    return presentCampaign(ctx, id);
  },
});
