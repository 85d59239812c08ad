import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { empty, join, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { spansOf, widened } from "./calendar.ts";
import { measured } from "./fold.ts";
import { binsOf, type LatencyBin } from "./latency.ts";
import { cuts, readTallyZone } from "./roll-up.ts";
import { columns, requireCounted, type Scope, scopeCondition } from "./scope.ts";
import { type Dimension, dimensions } from "./vocabulary.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";

/** The values that a group of deliveries shares. Null where it has none, or is not grouped by that. */
export const headingsSchema = z.object({
  channel: channelSchema.nullable(),
  lane: laneSchema.nullable(),
  provider: z.string().nullable(),
  template: z.string().nullable(),
  campaign: z.number().nullable(),
  locale: z.string().nullable(),
  domain: z.string().nullable(),
});
export type Headings = z.output<typeof headingsSchema>;

/** The deliveries of one period and group that went through one provider, with the same signals expected. */
export interface Cell extends Headings {
  period: number;
  providerId: number | null;
  signals: number;
  measures: Record<string, number>;
}

/** The tallies of some deliveries, as they stand at one moment, so that all answers from them add up. */
export interface Snapshot {
  tx: Queryable;
  scope: Scope;
  /** In which its days and months begin. */
  zone: string;
}

interface Question {
  /** In order. Each period runs from one of these to the next. */
  bounds: number[];
  groupBy: Dimension[];
  /** With the latency histograms, which are most of the work. */
  timing: boolean;
}

/** What has not reached the tallies yet, as rows like those of `belfry.tally_deltas`. */
export const unrolled = sql`(select * from belfry.tally_deltas union all ${measured(sql`belfry.count_deltas`)})`;

function smallestCut(scope: Scope, groupBy: Dimension[]): string | undefined {
  const needed = cuts.full?.filter(
    (dimension) => groupBy.includes(dimension) || scope[dimension] !== undefined,
  );
  return Object.keys(cuts).find((cut) => needed?.every((dimension) => cuts[cut]?.includes(dimension)));
}

const publicNames: Partial<Record<Dimension, Sql>> = {
  provider: sql`(select key from belfry.providers where id = provider_id)`,
  template: sql`(select key from belfry.templates where id = template_id)`,
};

export function readCells({ tx, scope, zone }: Snapshot, question: Question): Promise<Cell[]> {
  const { bounds, groupBy, timing } = question;
  const spans = bounds
    .slice(1)
    .flatMap((to, period) =>
      spansOf({ from: bounds[period] ?? to, to }, zone).map((span) => ({ ...span, period })),
    );
  const times = bounds.map((at) => new Date(at));
  const kept = join([...new Set([columns.provider, ...groupBy.map((name) => columns[name])]), sql`signals`]);
  const shown = dimensions.map(
    (name) =>
      sql`${groupBy.includes(name) ? (publicNames[name] ?? columns[name]) : sql`null`} as ${raw(name)}`,
  );
  const condition = scopeCondition(scope);

  return tx.query<Cell>(sql`
    with cells as (
      select period, ${kept}, unnest(measures) as measure, unnest(counts) as count
      from json_to_recordset(${JSON.stringify(spans)})
        as span (period int, grain belfry.tally_grain, "from" float8, "to" float8)
      cross join unnest(${timing ? [false, true] : [false]}::boolean[]) wanted
      cross join lateral (
        select ${kept}, measures, counts from belfry.tallies
        where grain = span.grain and cut = ${smallestCut(scope, groupBy)} and timing = wanted and ${condition}
          and bucket >= to_timestamp("from" / 1000) and bucket < to_timestamp("to" / 1000) offset 0
      ) tallies
      union all
      select width_bucket(bucket, ${times}::timestamptz[]) - 1, ${kept}, measure, count from (
        select timing, bucket, ${kept}, measure, count from belfry.tally_deltas where ${condition}
        union all ${measured(sql`belfry.count_deltas`, kept, condition)}
      ) unrolled
      where bucket >= ${times[0]} and bucket < ${times.at(-1)} ${timing ? empty : sql`and not timing`}
    )
    select period, ${join(shown)}, provider_id, signals, json_object_agg(measure, count) as measures from (
      select period, ${kept}, measure, sum(count) as count from cells
      group by period, ${kept}, measure having sum(count) <> 0
    ) summed group by period, ${kept} order by period, ${join([...groupBy.map((name) => raw(name)), sql`signals`])}`);
}

export function withSnapshot<Result>(
  ctx: Ctx,
  scope: Scope,
  work: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result> {
  return ctx.db.transaction(async (tx) => {
    await tx.query(sql`set transaction isolation level repeatable read, read only`);
    await requireCounted(tx, scope);
    return work({ tx, scope, zone: await readTallyZone(tx) });
  });
}

/** The histogram of the time until sent, for each stream's deliveries of the last `ms`, to the quarter hour. */
export async function recentLatencies(
  ctx: Ctx,
  ms: number,
): Promise<(stream: Pick<Headings, "lane" | "channel">) => LatencyBin[]> {
  const now = ctx.clock.now().getTime() + 1;
  const { to } = widened({ from: now, to: now });
  const cells = await withSnapshot(ctx, {}, (snapshot) =>
    readCells(snapshot, { bounds: [to - ms, to], groupBy: ["channel", "lane"], timing: true }),
  );
  return ({ lane, channel }) =>
    cells
      .filter((cell) => cell.lane === lane && cell.channel === channel)
      .flatMap(({ measures }) => binsOf(measures, "sent"));
}
