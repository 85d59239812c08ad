import { z } from "zod";
import { groupBy as grouped } from "#server/platform/base/collections.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageOf } from "#server/platform/db/pagination.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { readNamedDomains } from "./domains.ts";
import { countsFields, type Figures, figuresAmong, figuresSchema } from "./figures.ts";
import { periodFields, periodOf, stepFor } from "./periods.ts";
import { type Headings, headingsSchema, readCells, type Snapshot, withSnapshot } from "./read.ts";
import { scopeSchema } from "./scope.ts";
import { type Dimension, dimensions, type Step, steps } from "./vocabulary.ts";
import { boundsOf, type Period } from "./calendar.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";

const summaryInput = scopeSchema.extend({
  ...periodFields,
  groupBy: z
    .string()
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .pipe(z.array(z.enum(dimensions, `Use any of ${dimensions.join(", ")}, or nothing.`)))
    .prefault("channel,lane")
    .describe(`Any of ${dimensions.join(", ")}, with commas between them. Empty for one total.`),
});

/** A heading is null where the answer is not grouped by it, or the deliveries have none. */
export const groupSchema = headingsSchema.extend({
  domainSince: timestampSchema
    .nullable()
    .describe("Set if the domain's earlier deliveries of this period are counted under `other`."),
  ...figuresSchema.shape,
});
export type Group = z.output<typeof groupSchema>;

export function keyOf(headings: Headings): string {
  return JSON.stringify(dimensions.map((dimension) => headings[dimension]));
}

/** A period's figures for each group, and for all of them together. */
export async function readGroups(
  snapshot: Snapshot,
  { from, to }: Period,
  groupBy: Dimension[],
  timing = true,
): Promise<{ groups: Group[]; total: Figures }> {
  const cells = await readCells(snapshot, { bounds: [from, to], groupBy, timing });
  const named = await readNamedDomains(snapshot.tx);
  const figuresOf = figuresAmong(cells);
  const groups = [...grouped(cells, keyOf).values()].map((own) => {
    const since = named.get(own[0].domain ?? snapshot.scope.domain ?? "");
    const domainSince = since && since.getTime() > from ? since.toISOString() : null;
    return { ...answerOf(headingsSchema, own[0]), domainSince, ...figuresOf(own) };
  });
  return { groups, total: figuresOf(cells) };
}

/** Deliveries by when they were created, in their present state. */
export const getSummary = operation({
  permission: "read",
  input: summaryInput,
  output: pageOf(groupSchema),
  async run(ctx, { from, to, groupBy, ...scope }) {
    const period = periodOf(ctx, { from, to });
    const { groups } = await withSnapshot(ctx, scope, (snapshot) => readGroups(snapshot, period, groupBy));
    return { data: groups, nextCursor: null };
  },
});

const mostPoints = 1000;
const usualHours: Record<Step, number> = { hour: 1, day: 24, week: 168, month: 730 };

export const pointSchema = z.object({ at: timestampSchema, ...countsFields });
type Point = z.output<typeof pointSchema>;

/** One point for each period between `bounds`, with no gaps. */
export async function readPoints(snapshot: Snapshot, bounds: number[]): Promise<Point[]> {
  const cells = await readCells(snapshot, { bounds, groupBy: [], timing: false });
  const figuresOf = figuresAmong(cells);
  const byPeriod = grouped(cells, (cell) => cell.period);
  return bounds.slice(0, -1).map((at, period) => {
    const { counts, rates } = figuresOf(byPeriod.get(period) ?? []);
    return { at: new Date(at).toISOString(), counts, rates };
  });
}

/** Counts and rates for each hour, day, week or month of the workspace's zone. */
export const getVolume = operation({
  permission: "read",
  input: scopeSchema.extend({
    ...periodFields,
    step: z.enum(steps).optional().describe("One that suits the period, if left out."),
  }),
  output: z.object({ timeZone: z.string(), step: z.enum(steps), points: z.array(pointSchema) }),
  async run(ctx, { from, to, step: given, ...scope }) {
    const period = periodOf(ctx, { from, to });
    const step = given ?? stepFor(period);
    if (period.to - period.from > mostPoints * usualHours[step] * hourMs)
      throw invalidField(
        "step",
        `That makes over ${mostPoints} points. Use a longer step or a shorter period.`,
      );
    return withSnapshot(ctx, scope, async (snapshot) => {
      const { timeZone } = await readSettings(snapshot.tx);
      return { timeZone, step, points: await readPoints(snapshot, boundsOf(period, step, timeZone)) };
    });
  },
});
