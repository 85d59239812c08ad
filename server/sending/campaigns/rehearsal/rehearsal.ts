import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { groupBy, sum } from "#server/platform/base/collections.ts";
import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, type Queryable, sql } from "#server/platform/db/sql.ts";
import { isSameValue } from "#server/platform/base/three-way.ts";
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readSmsUsage } from "#server/providers/sms-budget/budget.ts";
import { smsLimitFor } from "#server/providers/sms-budget/shares.ts";
import { membersOf } from "../plan/audience.ts";
import { capacitiesFor } from "../plan/capacity.ts";
import { resolveContent } from "../plan/content.ts";
import { listedPeople, personSchema } from "../plan/people.ts";
import { byId } from "../plan/plan.ts";
import { segmentsOf } from "../plan/proposal.ts";
import { firstStart } from "../run/scheduler.ts";
import { lockCampaign, readCampaign } from "../plan/store.ts";
import { remaining, sizeOf } from "../plan/cohorts.ts";
import { campaignLane, type RehearsalOutcome, rehearsalOutcomes } from "../plan/vocabulary.ts";
import { laterDaysOf, laterDaysSchema } from "./days.ts";
import { chunksOf, findRehearsalRow, type Rehearsal, requestRehearsal } from "./job.ts";
import { type Baseline, forecastChannel, unlessRefused } from "./baseline.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";

const countsByName = z.record(z.string(), z.number());

/** These count deliveries: one for each person and channel, and on push one for each device. */
const countsSchema = z.object({
  /** Includes the deferred. */
  willSend: z.number(),
  locales: countsByName,
  /** Those who first wait for quiet hours to end, or for room under a cap. */
  deferred: z.number(),
  suppressed: countsByName,
  renderErrors: z.number(),
});

const rehearsalSchema = countsSchema.extend({
  state: z.enum(["running", "done", "failed"]),
  error: z.string().nullable(),
  /** From 0 to 1. Until it is done, the counts cover only this share. */
  progress: z.number(),
  /** The campaign, or one of its templates or segments, has changed since. */
  stale: z.boolean(),
  reviewId: z.number().nullable().describe("Give it to the start, which then sends only what was rehearsed."),
  audienceSize: z.number(),
  heldOut: z.number(),
  marketing: z.boolean(),
  channels: z.array(
    countsSchema.extend({ channel: channelSchema, provider: z.string().nullable(), sandbox: z.boolean() }),
  ),
  errors: z.array(
    z.object({
      channel: channelSchema,
      message: z.string(),
      count: z.number(),
      example: personSchema.nullable(),
    }),
  ),
  smsSegments: z.number(),
  smsBudget: z
    .object({ perDay: z.number(), leftToday: z.number() })
    .nullable()
    .describe("The segments that campaigns may use. Null if this one would use none."),
  /** `cappedHere` messages of this campaign would hit a cap because of that one; `cappedThere`, the reverse. */
  overlaps: z.array(
    z.object({
      campaignId: z.number(),
      name: z.string(),
      startsAt: timestampSchema,
      shared: z.number(),
      cappedHere: z.number(),
      cappedThere: z.number(),
    }),
  ),
  startsAt: timestampSchema.nullable(),
  /** From `startsAt` to the last turn, given the drip, the window and the providers' limits. */
  estimatedSeconds: z.number(),
  /** When the last message leaves, the deferred included. */
  endsAt: timestampSchema.nullable(),
  timeZones: z.number().describe("How many time zones a local-time campaign goes through. Otherwise 0."),
  laterDays: laterDaysSchema.nullable().describe("Those whose turn comes after the campaign's own day."),
  rehearsedAt: timestampSchema,
});
type View = z.output<typeof rehearsalSchema>;

interface Line {
  channel: Channel;
  outcome: RehearsalOutcome;
  detail: string;
  count: number;
  exampleId: number | null;
}

function countsOf(lines: Line[]): z.output<typeof countsSchema> {
  const total = (some: Line[]): number => sum(some.map((line) => line.count));
  const of = (outcome: RehearsalOutcome): Line[] => lines.filter((line) => line.outcome === outcome);
  const byDetail = (outcome: RehearsalOutcome): Record<string, number> =>
    Object.fromEntries(
      [...groupBy(of(outcome), (line) => line.detail)].map(([detail, some]) => [detail, total(some)]),
    );
  return {
    willSend: total(of("send")),
    locales: byDetail("send"),
    deferred: total(of("deferred")),
    suppressed: byDetail("suppressed"),
    renderErrors: total(of("render_error")),
  };
}

async function readRehearsal(db: Queryable, campaignId: number): Promise<Rehearsal> {
  const rehearsal = await findRehearsalRow(db, sql`campaign_id = ${campaignId}`);
  if (!rehearsal) throw new BelfryError("not_found", "This campaign has not been rehearsed.");
  return rehearsal;
}

async function isStale(ctx: Ctx, { campaignId, plan, baseline }: Rehearsal): Promise<boolean> {
  const campaign = await readCampaign(ctx.db, campaignId);
  if (!isDeepStrictEqual(plan, campaign.plan)) return true;
  if (!baseline) return false;
  if (baseline.segments && !isSameValue(baseline.segments, await segmentsOf(ctx.db, plan))) return true;
  const content = campaign.content ?? (await resolveContent(ctx, ctx.db, plan).catch(unlessRefused));
  return JSON.stringify(content) !== JSON.stringify(baseline.content);
}

async function presentBegun(
  ctx: Ctx,
  rehearsal: Rehearsal,
  baseline: Baseline,
  lines: Line[],
): Promise<Partial<View>> {
  const { smsSegments = 0, lastWaitEndsAt = 0, overlaps = [] } = rehearsal.tally ?? {};
  const { plan, finishedAt, chunksDone } = rehearsal;
  const { sms, timeZone } = await readSettings(ctx.db);
  const { dailyBudget } = sms;
  const { usedToday } = await readSmsUsage(ctx, dailyBudget);
  const perDay = smsLimitFor(campaignLane, dailyBudget);
  const capacities = capacitiesFor(await watchProviders(ctx.db), baseline.content.category, dailyBudget);
  const channels = baseline.content.channels.map((channel) => ({
    channel,
    provider: capacities[channel]?.provider ?? null,
    sandbox: capacities[channel]?.type === "sandbox",
    ...countsOf(lines.filter((line) => line.channel === channel)),
  }));
  const forecasts = channels.map(({ channel, willSend }) => {
    const units = channelDefinitions[channel].billedBySegment ? smsSegments : willSend;
    const unitsEach = finishedAt ? units / Math.max(1, remaining(baseline.cohorts, {})) : 1;
    return forecastChannel(plan, baseline, capacities[channel], unitsEach);
  });
  const slowest = forecasts.reduce((one, other) => (other.endsAt > one.endsAt ? other : one));
  const zones = new Set(baseline.cohorts.flatMap(({ part, zone }) => (part === "held_out" ? [] : zone)));
  const failing = lines.filter((line) => line.outcome === "render_error");
  const exampleIds = failing.map((line) => line.exampleId ?? 0);
  const examples = await listedPeople(ctx.db, exampleIds);
  return {
    progress: finishedAt ? 1 : chunksDone / Math.max(1, chunksOf(baseline.cohorts).length),
    reviewId: baseline.reviewId ?? null,
    audienceSize: sizeOf(baseline.cohorts),
    heldOut: sizeOf(baseline.cohorts, "held_out"),
    marketing: baseline.content.marketing,
    channels,
    errors: failing.map(({ channel, detail, count, exampleId }) => ({
      channel,
      message: detail,
      count,
      example: examples.get(exampleId ?? 0) ?? null,
    })),
    smsSegments,
    smsBudget:
      smsSegments > 0 && capacities.sms?.type !== "sandbox"
        ? { perDay, leftToday: Math.max(0, perDay - usedToday) }
        : null,
    overlaps: baseline.nearby.flatMap(({ id, name, at }, index) => {
      const overlap = overlaps[index];
      return overlap?.shared
        ? { campaignId: id, name, startsAt: new Date(at).toISOString(), ...overlap }
        : [];
    }),
    startsAt: new Date(baseline.startsAt).toISOString(),
    estimatedSeconds: Math.ceil((slowest.endsAt - baseline.startsAt) / 1000),
    endsAt: new Date(Math.max(slowest.endsAt, lastWaitEndsAt)).toISOString(),
    timeZones: plan.schedule.type === "local" ? zones.size : 0,
    laterDays: laterDaysOf(plan.schedule, baseline, slowest.stretches, timeZone),
  };
}

async function presentRehearsal(ctx: Ctx, campaignId: number): Promise<View> {
  const rehearsal = await readRehearsal(ctx.db, campaignId);
  const { baseline, error, finishedAt } = rehearsal;
  const lines = await ctx.db.query<Line>(sql`
    select channel, outcome, detail, sum(count) as count,
      min(recipient_ids[1]) filter (where outcome = 'render_error') as example_id
    from belfry.rehearsal_outcomes where rehearsal_id = ${rehearsal.id} group by 1, 2, 3 order by 4 desc, 1, 3`);
  return {
    state: error ? "failed" : finishedAt ? "done" : "running",
    error,
    progress: 0,
    stale: await isStale(ctx, rehearsal),
    reviewId: null,
    audienceSize: 0,
    heldOut: 0,
    ...countsOf(lines),
    marketing: true,
    channels: [],
    errors: [],
    smsSegments: 0,
    smsBudget: null,
    overlaps: [],
    startsAt: null,
    estimatedSeconds: 0,
    endsAt: null,
    timeZones: 0,
    laterDays: null,
    rehearsedAt: rehearsal.startedAt.toISOString(),
    ...(baseline && (await presentBegun(ctx, rehearsal, baseline, lines))),
  };
}

/** Starts a new rehearsal, in place of any earlier one. */
export const rehearseCampaign = operation({
  permission: "campaigns:write",
  input: byId,
  output: rehearsalSchema,
  audit: { none: "A rehearsal sends nothing, and leaves the campaign as it is." },
  async run(ctx, { id }) {
    await ctx.db.transaction(async (tx) => {
      const campaign = await lockCampaign(tx, id);
      if (campaign.startedAt || campaign.endedAt)
        throw conflict("Only a campaign that has yet to start can be rehearsed. Duplicate it first.");
      if (!campaign.startsAt) firstStart(campaign.plan.schedule, ctx.clock.now());
      await resolveContent(ctx, tx, campaign.plan);
      await membersOf(ctx, tx, campaign);
      await tx.query(sql`delete from belfry.rehearsals where campaign_id = ${id}`);
      const added = await tx.one<{ id: number }>(sql`
        insert into belfry.rehearsals (campaign_id, plan, started_at)
        values (${id}, ${JSON.stringify(campaign.plan)}, ${ctx.clock.now()}) returning id`);
      await requestRehearsal(ctx, tx, added.id);
    });
    return presentRehearsal(ctx, id);
  },
});

export const getRehearsal = operation({
  permission: "read",
  input: byId,
  output: rehearsalSchema,
  run: (ctx, { id }) => presentRehearsal(ctx, id),
});

/** For the console, where having none is no failure: a browser logs every 404 as an error. */
export const findRehearsal = operation({
  permission: "read",
  input: byId,
  output: rehearsalSchema.nullable(),
  async run(ctx, { id }) {
    const found = await ctx.db.query(sql`select from belfry.rehearsals where campaign_id = ${id}`);
    return found.length > 0 ? presentRehearsal(ctx, id) : null;
  },
});

/** The people behind one of a rehearsal's counts. `detail` narrows it to a locale, a reason or an error. */
export const listRehearsed = operation({
  permission: "read",
  input: byId.extend({
    outcome: z.enum(rehearsalOutcomes),
    channel: channelSchema.optional(),
    detail: z.string().max(2000).optional(),
    ...pageFields(z.tuple([z.int32(), z.int()])),
  }),
  output: pageOf(personSchema),
  async run(ctx, { id, outcome, channel, detail, limit, cursor }) {
    const rehearsal = await readRehearsal(ctx.db, id);
    const [afterChunk, afterId] = cursor ?? [0, 0];
    const matching = sql`rehearsal_id = ${rehearsal.id} and outcome = ${outcome}
      ${channel ? sql`and channel = ${channel}` : empty} ${detail === undefined ? empty : sql`and detail = ${detail}`}`;
    // Chunk by chunk, so that a page of a million unpacks only the arrays that it needs.
    const rows = await ctx.db.query<{ chunk: number; id: number }>(sql`
      select chunks.chunk, person.id
      from (
        select distinct chunk from belfry.rehearsal_outcomes where ${matching} and chunk >= ${afterChunk} order by 1
      ) chunks
      cross join lateral (
        select distinct unnest(recipient_ids) as id from belfry.rehearsal_outcomes
        where ${matching} and chunk = chunks.chunk
      ) person
      where (chunks.chunk, person.id) > (${afterChunk}, ${afterId}) order by 1, 2 limit ${limit + 1}`);
    const page = toPage(
      rows,
      limit,
      (row) => row.id,
      (row) => [row.chunk, row.id],
    );
    const people = await listedPeople(ctx.db, page.data);
    return { ...page, data: page.data.flatMap((recipientId) => people.get(recipientId) ?? []) };
  },
});
