import type { Ctx } from "#server/platform/runtime/context.ts";
import { join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { boundsOf, type Grain, grains, nextStart, startOf } from "./calendar.ts";
import { allHeadings as headings } from "./fold.ts";
import type { Dimension } from "./vocabulary.ts";

/** Whoever changes `tallies` or `tally_zone` holds this. */
export const rollUpLock = sql`hashtext('belfry.roll-up')`;

/** What each cut keeps besides channel, lane and provider. The smallest come first. */
export const cuts: Record<string, Dimension[]> = {
  totals: [],
  source: ["template", "campaign"],
  locale: ["locale"],
  domain: ["domain"],
  full: ["template", "campaign", "locale", "domain"],
};

export async function readTallyZone(db: Queryable): Promise<string> {
  return (await db.one<{ zone: string }>(sql`select zone from belfry.tally_zone`)).zone;
}

function keptBy(dimension: Dimension, column: Sql): Sql {
  const keepers = Object.keys(cuts).filter((cut) => cuts[cut]?.includes(dimension));
  return sql`case when cut = any(${keepers}::belfry.tally_cut[]) then ${column} end as ${column}`;
}

/** Adds up `cells`, whose rows each hold one measure, under the bucket that `bucket` gives them. */
function summed(cells: Sql, bucket: Sql): Sql {
  return sql`
    select cut, timing, ${bucket} as bucket, ${headings}, measure, sum(count)::bigint as count from ${cells}
    group by cut, timing, 3, ${headings}, measure having sum(count) <> 0`;
}

/** Packs the cells of each heading into one row of the tallies. */
function packed(grain: Grain, cells: Sql): Sql {
  return sql`
    select ${grain}::belfry.tally_grain, cut, timing, bucket, ${headings}, array_agg(measure), array_agg(count)
    from ${cells} group by cut, timing, bucket, ${headings}`;
}

/** Moves `tally_deltas` into the tallies of the given grains. */
export async function rollUp(tx: Queryable, into: readonly Grain[] = grains): Promise<void> {
  const waiting = await tx.query<{ bucket: Date }>(sql`select distinct bucket from belfry.tally_deltas`);
  if (waiting.length === 0) return;
  const zone = await readTallyZone(tx);
  const buckets = waiting.map(({ bucket }) => bucket);
  const startFor = (step: "day" | "month"): Sql => {
    const starts = new Set(buckets.map((bucket) => startOf(step, bucket.getTime(), zone)));
    const list = sql`${[...starts].toSorted((a, b) => a - b).map((at) => new Date(at))}::timestamptz[]`;
    return sql`(${list})[width_bucket(bucket, ${list})]`;
  };
  const byCut = sql`(
    select cut, timing, bucket, channel, lane, provider_id, signals, ${keptBy("template", sql`template_id`)},
      ${keptBy("campaign", sql`campaign_id`)}, ${keptBy("locale", sql`locale`)}, ${keptBy("domain", sql`domain`)},
      measure, count
    from net, unnest(${Object.keys(cuts)}::belfry.tally_cut[]) cut) by_cut`;
  const cells = { quarter: sql`quarters`, day: sql`days`, month: sql`months` };

  await tx.query(sql`
    with taken as (
      delete from belfry.tally_deltas where bucket = any(${buckets}::timestamptz[]) returning *
    ), net as (
      select timing, bucket, ${headings}, measure, sum(count)::bigint as count from taken
      group by timing, bucket, ${headings}, measure having sum(count) <> 0
    ), quarters as (${summed(byCut, sql`bucket`)}),
    days as (${summed(cells.quarter, startFor("day"))}),
    months as (${summed(cells.day, startFor("month"))})
    insert into belfry.tallies as t ${join(
      into.map((grain) => packed(grain, cells[grain])),
      " union all ",
    )}
    on conflict (grain, cut, timing, bucket, ${headings}) do update set (measures, counts) = (
      select array_agg(measure), array_agg(count) from (
        select measure, sum(count)::bigint as count
        from (select unnest(t.measures || excluded.measures) as measure, unnest(t.counts || excluded.counts) as count) both_rows
        group by measure having sum(count) <> 0
      ) merged)`);
}

/** Makes the days and months again from the quarter hours, in `zone`. */
export async function regroup(tx: Queryable, zone: string): Promise<void> {
  await tx.query(sql`update belfry.tally_zone set zone = ${zone}`);
  await tx.query(sql`delete from belfry.tallies where grain in ('day', 'month')`);
  const { first, last } = await tx.one<{ first: Date | null; last: Date | null }>(sql`
    select min(bucket) as first, max(bucket) as last from belfry.tallies
    where grain = 'quarter' and cut = 'totals' and not timing`);
  if (!first || !last) return;

  for (const [grain, finer] of [
    ["day", "quarter"],
    ["month", "day"],
  ] as const) {
    const from = startOf(grain, first.getTime(), zone);
    const to = nextStart(grain, startOf(grain, last.getTime(), zone), zone);
    const bounds = boundsOf({ from, to }, grain, zone).map((at) => new Date(at));
    for (const [index, start] of bounds.slice(0, -1).entries()) {
      const cells = sql`(
        select cut, timing, ${headings}, unnest(measures) as measure, unnest(counts) as count from belfry.tallies
        where grain = ${finer} and cut = any(${Object.keys(cuts)}::belfry.tally_cut[]) and timing = any('{t,f}')
          and bucket >= ${start} and bucket < ${bounds[index + 1]}) cells`;
      await tx.query(sql`
        insert into belfry.tallies ${packed(grain, sql`(${summed(cells, sql`${start}::timestamptz`)}) summed`)}`);
    }
  }
}

/** Runs far less often than the fold, so that a row of the tallies is rewritten once for many deliveries. */
export function rollUpTallies(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const { ours } = await tx.one<{ ours: boolean }>(
      sql`select pg_try_advisory_xact_lock(${rollUpLock}) as ours`,
    );
    if (!ours) return;
    const { timeZone } = await readSettings(tx);
    if (timeZone !== (await readTallyZone(tx))) await regroup(tx, timeZone);
    await rollUp(tx);
  });
}
