import { z } from "zod";
import { laneTargetsMs } from "#server/ledger/backlog/streams.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { orders } from "#server/platform/db/sorting.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { boundsOf, type Period } from "./calendar.ts";
import { figuresAmong, figuresSchema } from "./figures.ts";
import { choiceFields, chosenPeriods, stepFor } from "./periods.ts";
import { over, type Question, reading } from "./read.ts";
import { requireCounted, scopeSchema } from "./scope.ts";
import { type Group, groupSchema, groupsOf, keyOf } from "./summary.ts";
import {
  deliveriesIn,
  type Dimension,
  dimensions,
  steps,
  type RateName,
  rateNames,
  shareOf,
} from "./vocabulary.ts";
import { pointSchema, readPoints } from "./volume.ts";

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
    reading(ctx, async (read, tx) => {
      await requireCounted(tx, scope);
      const { timeZone, autoPause } = await readSettings(tx);
      const { current, previous } = chosenPeriods({ range, from, to }, ctx.clock.now().getTime(), timeZone);
      const step = stepFor(current);
      async function figuresOver(period: Period): Promise<z.output<typeof periodFiguresSchema>> {
        const question: Question = {
          bounds: over(period),
          scope,
          groupBy: ["channel", "lane"],
          timing: true,
        };
        const cells = await read(question);
        return {
          period: present(period),
          total: figuresAmong(cells)(cells),
          points: await readPoints(read, boundsOf(period, step, timeZone), scope),
          streams: await groupsOf(tx, question, cells),
        };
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
    reading(ctx, async (read, tx) => {
      await requireCounted(tx, scope);
      const { timeZone } = await readSettings(tx);
      const { current, previous } = chosenPeriods({ range, from, to }, ctx.clock.now().getTime(), timeZone);
      const groupBy: Dimension[] = [split];
      const readGroups = async (period: Period, timing: boolean): Promise<Group[]> => {
        const question = { bounds: over(period), scope, groupBy, timing };
        return groupsOf(tx, question, await read(question));
      };
      const groups = await readGroups(current, true);
      const before = new Map(
        (await readGroups(previous, false)).map((one) => [keyOf(one), deliveriesIn(one)]),
      );
      const names = await campaignNames(tx, groups);
      return {
        split,
        period: present(current),
        groups: splitOrders.sorted(
          groups.map((group) => ({
            ...group,
            campaignName: names.get(group.campaign) ?? null,
            deliveriesBefore: before.get(keyOf(group)) ?? 0,
          })),
          sort,
        ),
      };
    }),
});
