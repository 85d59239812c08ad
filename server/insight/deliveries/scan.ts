// Finds the newest or oldest deliveries that match a filter, though no index holds their state. The projection says
// which quarter hours hold any; those are read in order, in steps; and when time is up the page ends early.
import { descending, type Direction } from "#server/platform/db/pagination.ts";
import { allOf, type Database, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { type Conditions, onRow, periodOf } from "./filter.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";

/** A place in the order of time. `at` is in microseconds, as Postgres keeps it. */
export interface Position extends DeliveryKey {
  at: number;
}

export interface Found {
  keys: Position[];
  /** Where the next page starts, if there may be one. */
  next: Position | undefined;
}

interface Effort {
  rowsPerStep: number;
  /** No step starts after so long. */
  budgetMs: number;
}

const usualEffort: Effort = { rowsPerStep: 10_000, budgetMs: 80 };
const bucketsPerStep = 100;
const bucketMicros = 900_000_000;
const endOfTime = Number.MAX_SAFE_INTEGER;

const positionColumns = sql`(extract(epoch from d.created_at) * 1000000)::bigint as at, d.notification_id, d.id`;

function timeOf(micros: number | Sql): Sql {
  return sql`(timestamp 'epoch' + ${micros}::bigint * interval '1 microsecond') at time zone 'UTC'`;
}

function inOrder({ order }: Direction): Sql {
  return sql`order by d.created_at ${order}, d.notification_id ${order}, d.id ${order}`;
}

function beyond({ at, notificationId, id }: Position, { after }: Direction): Sql {
  return sql`(d.created_at, d.notification_id, d.id) ${after} (${timeOf(at)}, ${notificationId}::bigint, ${id}::bigint)`;
}

function startOf(micros: number): Position {
  return { at: micros, notificationId: 0, id: 0 };
}

type Period = [from: number, to: number];

/** The part of a period in which whatever comes after a position was created. */
function restOf([from, to]: Period, { at, id }: Position, { descends }: Direction): Period {
  return descends ? [from, Math.min(to, id === 0 ? at : at + 1)] : [Math.max(from, at), to];
}

function pageFrom(keys: Position[], limit: number, stoppedAt?: Position): Found {
  return { keys: keys.slice(0, limit), next: keys.length > limit ? keys[limit - 1] : stoppedAt };
}

/** Sorts the deliveries of some people or notifications, unless they are too many. */
async function sortNamed(
  db: Queryable,
  conditions: Conditions,
  more: Sql[],
  direction: Direction,
  limit: number,
  mostRows: number,
): Promise<Position[] | undefined> {
  const { count, keys } = await db.one<{ count: number; keys: Position[] }>(sql`
    with named as (
      select d.created_at, d.notification_id, d.id, ${allOf(...conditions.indexed, ...onRow(conditions), ...more)} as matches
      from belfry.deliveries d where ${allOf(...conditions.named)} limit ${mostRows + 1}
    )
    select (select count(*) from named), array(
      select json_build_object('at', at, 'notificationId', notification_id, 'id', id)
      from (select ${positionColumns} from named d where matches ${inOrder(direction)} limit ${limit}) page
    ) as keys`);
  return count > mostRows ? undefined : keys;
}

/** The first parts of a period that may hold a match, and whether further ones may too. */
async function nextPeriods(
  db: Queryable,
  { indexed, counted, tallied }: Conditions,
  [from, before]: Period,
  { order }: Direction,
): Promise<{ periods: Period[]; isLast: boolean }> {
  const tests = [...indexed, ...counted, ...tallied.map(({ bucket }) => bucket)];
  if (tests.length === 0) return { periods: [[from, before]], isLast: true };
  const buckets = await db.query<{ start: number }>(sql`
    select belfry.ms(bucket) * 1000 as start from belfry.delivery_counts d
    where bucket > ${timeOf(from - bucketMicros)} and bucket < ${timeOf(before)} and ${allOf(...tests)}
    group by bucket having sum(count) > 0 order by bucket ${order} limit ${bucketsPerStep}`);
  const periods: Period[] = [];
  for (const { start } of buckets) {
    const period: Period = [Math.max(from, start), Math.min(before, start + bucketMicros)];
    const previous = periods.at(-1);
    if (previous?.[0] === period[1]) previous[0] = period[0];
    else if (previous?.[1] === period[0]) previous[1] = period[1];
    else periods.push(period);
  }
  return { periods, isLast: buckets.length < bucketsPerStep };
}

/** The matches among the next `rows` deliveries, and the last of those if there were so many. */
function readStep(
  db: Database,
  conditions: Conditions,
  step: { periods: Period[]; after: Position; direction: Direction; rows: number; wanted: number },
): Promise<(Position & { matches: boolean | null; place: number })[]> {
  const { after, direction, rows, wanted } = step;
  const periods = step.periods.map((period) => restOf(period, after, direction));
  const [start, end] = [timeOf(sql`period.start`), timeOf(sql`period.stop`)];
  return db.transaction(async (tx) => {
    // The planner takes any period of a table that it has not analysed for nearly empty, and would sort all of it.
    const [, found] = await Promise.all([
      tx.query(
        sql`select set_config(name, 'off', true) from unnest('{enable_sort,enable_seqscan,enable_bitmapscan}'::text[]) name`,
      ),
      tx.query<Position & { matches: boolean | null; place: number }>(sql`
        select ${positionColumns}, matches, place from (
          select d.*, row_number() over (rows unbounded preceding) as place
          from unnest(${periods.map(([from]) => from)}::bigint[], ${periods.map(([, to]) => to)}::bigint[]) as period(start, stop)
          cross join lateral (
            select d.created_at, d.notification_id, d.id, ${allOf(...conditions.named, ...onRow(conditions))} as matches
            from belfry.deliveries d
            where d.created_at >= ${start} and d.created_at < ${end} and ${allOf(...conditions.indexed)} and ${beyond(after, direction)} is true
            ${inOrder(direction)} limit ${rows}
          ) d limit ${rows}
        ) d where matches or place = ${rows} limit ${wanted}`),
    ]);
    return found;
  });
}

interface Wanted {
  from?: Date;
  to?: Date;
  direction?: Direction;
  cursor?: Position | null;
  limit: number;
}

export async function findDeliveries(
  db: Database,
  conditions: Conditions,
  { cursor, limit, direction = descending, ...period }: Wanted,
  { rowsPerStep, budgetMs }: Effort = usualEffort,
): Promise<Found> {
  const deadline = performance.now() + budgetMs;
  if (conditions.named.length > 0) {
    const more = [...periodOf(period), ...(cursor ? [beyond(cursor, direction)] : [])];
    const keys = await sortNamed(db, conditions, more, direction, limit + 1, rowsPerStep);
    if (keys) return pageFrom(keys, limit);
  }

  const whole: Period = [
    (period.from?.getTime() ?? 0) * 1000,
    Math.min((period.to?.getTime() ?? Infinity) * 1000, endOfTime),
  ];
  const [nearEnd, farEnd] = direction.descends ? ([1, 0] as const) : ([0, 1] as const);
  const keys: Position[] = [];
  let after = cursor ?? startOf(whole[nearEnd]);
  let ahead: Awaited<ReturnType<typeof nextPeriods>> | undefined;
  do {
    ahead ??= await nextPeriods(db, conditions, restOf(whole, after, direction), direction);
    const wanted = limit + 1 - keys.length;
    const step = { periods: ahead.periods, after, direction, rows: rowsPerStep, wanted };
    const rows = await readStep(db, conditions, step);
    keys.push(...rows.filter((row) => row.matches));
    const [last, furthest] = [rows.at(-1), ahead.periods.at(-1)];
    if (keys.length > limit) break;
    if (last?.place === rowsPerStep) after = last;
    else if (ahead.isLast || !furthest) return pageFrom(keys, limit);
    else [after, ahead] = [startOf(furthest[farEnd]), undefined];
  } while (performance.now() < deadline);
  return pageFrom(keys, limit, after);
}
