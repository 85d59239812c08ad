import { z } from "zod";
import { groupBy } from "#server/platform/base/collections.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { boundsOf } from "./calendar.ts";
import { countsFields, figuresAmong } from "./figures.ts";
import { periodFields, periodOf, stepFor } from "./periods.ts";
import { readCells, type Snapshot, withSnapshot } from "./read.ts";
import { scopeSchema } from "./scope.ts";
import { type Step, steps } from "./vocabulary.ts";

const mostPoints = 1000;
const usualHours: Record<Step, number> = { hour: 1, day: 24, week: 168, month: 730 };

export const pointSchema = z.object({ at: timestampSchema, ...countsFields });
type Point = z.output<typeof pointSchema>;

/** One point for each period between `bounds`, with no gaps. */
export async function readPoints(snapshot: Snapshot, bounds: number[]): Promise<Point[]> {
  const cells = await readCells(snapshot, { bounds, groupBy: [], timing: false });
  const figuresOf = figuresAmong(cells);
  const byPeriod = groupBy(cells, (cell) => cell.period);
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
