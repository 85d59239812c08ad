import { z } from "zod";
import { laneTargetsMs } from "#server/ledger/backlog/streams.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { orders } from "#server/platform/db/pagination.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { boundsOf, type Period } from "./calendar.ts";
import { figuresSchema, type Rate } from "./figures.ts";
import { choiceFields, chosenPeriods, stepFor } from "./periods.ts";
import { withSnapshot } from "./read.ts";
import { scopeSchema } from "./scope.ts";
import { type Group, groupSchema, keyOf, pointSchema, readGroups, readPoints } from "./summary.ts";
import { deliveriesIn, dimensions, type RateName, rateNames, shareOf, steps } from "./vocabulary.ts";
import { Readable } from "node:stream";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { deliveryStates } from "#server/ledger/deliveries/states.ts";

const periodSchema = z.object({ from: timestampSchema, to: timestampSchema });

const periodFiguresSchema = z.object({
  period: periodSchema,
  total: figuresSchema,
  points: z.array(pointSchema),
  streams: z.array(groupSchema).describe("By channel and lane."),
});

function present({ from, to }: Period): z.output<typeof periodSchema> {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

/** A period's figures beside those of the period before, all read at one moment. */
export const getAnalyticsReport = operation({
  permission: "read",
  input: scopeSchema.extend(choiceFields),
  output: z.object({
    timeZone: z.string(),
    step: z.enum(steps),
    ...periodFiguresSchema.shape,
    previous: periodFiguresSchema,
    targetsMs: z.record(laneSchema, z.number()),
    thresholds: z
      .object({
        bouncePercent: z.number(),
        complaintPercent: z.number(),
        failurePercent: z.number(),
        minimumAttempts: z.number(),
      })
      .describe("The shares at which a campaign pauses itself."),
  }),
  run: (ctx, { range, from, to, ...scope }) =>
    withSnapshot(ctx, scope, async (snapshot) => {
      const { timeZone, autoPause } = await readSettings(snapshot.tx);
      const { current, previous } = chosenPeriods({ range, from, to }, ctx.clock.now().getTime(), timeZone);
      const step = stepFor(current);
      async function figuresOver(period: Period): Promise<z.output<typeof periodFiguresSchema>> {
        const { groups, total } = await readGroups(snapshot, period, ["channel", "lane"]);
        const points = await readPoints(snapshot, boundsOf(period, step, timeZone));
        return { period: present(period), total, points, streams: groups };
      }
      return {
        timeZone,
        step,
        ...(await figuresOver(current)),
        previous: await figuresOver(previous),
        targetsMs: laneTargetsMs,
        thresholds: autoPause,
      };
    }),
});

async function campaignNames(db: Queryable, groups: Group[]): Promise<Map<number | null, string>> {
  const rows = await db.query<{ id: number; name: string }>(
    sql`select id, name from belfry.campaigns where id = any(${groups.map(({ campaign }) => campaign)}::int[])`,
  );
  return new Map(rows.map(({ id, name }) => [id, name]));
}

type NamedGroup = Group & { campaignName: string | null };

const splitOrders = orders(
  (group: NamedGroup) => keyOf(group),
  {
    name: (group) => group.campaignName ?? dimensions.map((dimension) => group[dimension]).find(Boolean),
    deliveries: deliveriesIn,
    ...(Object.fromEntries(
      rateNames.map((name) => [`${name}Rate`, (group: Group) => shareOf(group.rates[name])]),
    ) as Record<`${RateName}Rate`, (group: Group) => number | null>),
    sentP50Ms: (group) => group.latencyMs.p50,
    deliveredP50Ms: (group) => group.deliveredLatencyMs.p50,
  },
  "-deliveries",
);

/** The same period, split by one dimension. */
export const getSplit = operation({
  permission: "read",
  input: scopeSchema.extend({
    ...choiceFields,
    split: z.enum(dimensions).default("channel"),
    sort: splitOrders.fields.sort,
  }),
  output: z.object({
    split: z.enum(dimensions),
    period: periodSchema,
    groups: z.array(
      groupSchema.extend({
        campaignName: z.string().nullable(),
        deliveriesBefore: z.number().describe("In the period before."),
      }),
    ),
  }),
  run: (ctx, { range, from, to, split, sort, ...scope }) =>
    withSnapshot(ctx, scope, async (snapshot) => {
      const { timeZone } = await readSettings(snapshot.tx);
      const { current, previous } = chosenPeriods({ range, from, to }, ctx.clock.now().getTime(), timeZone);
      const { groups } = await readGroups(snapshot, current, [split]);
      const earlier = await readGroups(snapshot, previous, [split], false);
      const before = new Map(earlier.groups.map((group) => [keyOf(group), deliveriesIn(group)]));
      const names = await campaignNames(snapshot.tx, groups);
      const named = groups.map((group) => ({
        ...group,
        campaignName: names.get(group.campaign) ?? null,
        deliveriesBefore: before.get(keyOf(group)) ?? 0,
      }));
      return { split, period: present(current), groups: splitOrders.sorted(named, sort) };
    }),
});

function rateCells({ count, of, unreported }: Rate): CsvCell[] {
  if (of > 0) return [count, of, Number((count / of).toFixed(6))];
  return [count, of, unreported > 0 ? "not reported" : null];
}

const header = [
  "from",
  "to",
  "deliveries",
  "deliveriesBefore",
  ...deliveryStates,
  ...rateNames.flatMap((name) => [`${name} count`, `${name} rate out of`, `${name} rate`]),
  ...["sent", "delivered"].flatMap((state) => [
    `median ms until ${state}`,
    `99th percentile ms until ${state}`,
  ]),
];

/** A split, as CSV. */
export const exportAnalytics = operation({
  permission: "read",
  input: getSplit.input,
  output: z.instanceof(Response),
  audit: { action: "analytics.exported", details: ({ split }) => ({ split }) },
  async run(ctx, input) {
    const { split, period, groups } = await getSplit(ctx, input);
    const rows = groups.map((group) => [
      group[split],
      ...(split === "campaign" ? [group.campaignName] : []),
      group.domainSince ?? period.from,
      period.to,
      deliveriesIn(group),
      group.deliveriesBefore,
      ...deliveryStates.map((state) => group.counts[state]),
      ...rateNames.flatMap((name) => rateCells(group.rates[name])),
      ...[group.latencyMs, group.deliveredLatencyMs].flatMap(({ p50, p99 }) => [p50, p99]),
    ]);
    const names = split === "campaign" ? [split, "name"] : [split];
    const headings = [...names, ...header].map(inWords);
    return csvResponse(`analytics-by-${split}.csv`, headings, Readable.from([rows]));
  },
});
