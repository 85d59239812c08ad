import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { dayMs, hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { type Queryable, raw, sql, type Sql } from "#server/platform/db/sql.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";

const idEpoch = Date.UTC(2020, 0, 1);
const idsPerSecond = 2 ** 21;
export const idsPerDay = 86_400 * idsPerSecond;
const daysAhead = 1;

/** The time up to which this process knows that there are partitions. */
const made = perContext(() => ({ until: 0 }));

export async function ensurePartitions(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now().getTime();
  const until = now + daysAhead * dayMs;
  // An hour back, for a host whose clock is behind ours at midnight.
  await ctx.db.query(sql`
    select belfry.ensure_partitions(${new Date(now - hourMs)}, ${new Date(until)})`);
  made(ctx).until = until;
}

/** Asks the database once a minute by the clock, and so at once when the clock has jumped. */
export async function keepPartitions(ctx: Ctx): Promise<void> {
  const sinceMs = ctx.clock.now().getTime() + daysAhead * dayMs - made(ctx).until;
  if (Math.abs(sinceMs) >= minuteMs) await ensurePartitions(ctx);
}

/** For a transaction that adds intents. It has work only after a long outage, until `ensurePartitions` has run again. */
export async function ensureToday(ctx: Ctx, tx: Queryable): Promise<void> {
  const now = ctx.clock.now();
  const soon = new Date(now.getTime() + minuteMs);
  if (soon.getTime() > made(ctx).until) await tx.query(sql`select belfry.ensure_partitions(${now}, ${soon})`);
}

/** The lowest id that an intent accepted at this time can have. */
export function firstIdAt(time: Date): number {
  return Math.floor((time.getTime() - idEpoch) / 1000) * idsPerSecond;
}

/**
 * A condition that spares Postgres planning for the partitions before these intents'. It has no upper bound: the
 * planner takes a closed range of a table it has not analysed for nearly empty, and would scan all of it.
 */
export function fromPartitionOf(column: string, notificationIds: number[]): Sql {
  return sql`${raw(column)} >= ${Math.floor(Math.min(...notificationIds) / idsPerDay) * idsPerDay}::bigint`;
}

/** Held while a day is dropped, and by whatever must not see one half gone. */
export const retentionLock = sql`hashtext('belfry.retention')`;

export interface Partition {
  name: string;
  parent: string;
  /** The start of its UTC day. */
  day: Date;
  state: "attached" | "detaching" | "detached";
}

/** The tables that `ensure_partitions` has made, oldest first. */
export function listPartitions(db: Queryable): Promise<Partition[]> {
  return db.query<Partition>(sql`
    select c.relname as name, p.relname as parent,
      to_date(right(c.relname, 8), 'YYYYMMDD')::timestamp at time zone 'UTC' as day,
      case when i.inhrelid is null then 'detached' when i.inhdetachpending then 'detaching' else 'attached' end as state
    from pg_class p
    join pg_class c on c.relnamespace = p.relnamespace and c.relkind = 'r' and c.relname = p.relname || right(c.relname, 9)
    left join pg_inherits i on i.inhrelid = c.oid
    where p.relnamespace = 'belfry'::regnamespace and p.relkind = 'p' and c.relname ~ '_[0-9]{8}$' order by 3, 2`);
}

/** The start of each UTC day whose deliveries the ledger has. */
export async function ledgerDays(db: Queryable): Promise<Date[]> {
  const partitions = await listPartitions(db);
  return partitions.flatMap(({ parent, state, day }) =>
    parent === "deliveries" && state === "attached" ? day : [],
  );
}

/** Whether these intents all belong to days that have left the ledger. */
export async function areDropped(
  ctx: Pick<Ctx, "clock"> & { db: Queryable },
  notificationIds: number[],
): Promise<boolean> {
  const yesterday = firstIdAt(new Date(ctx.clock.now().getTime() - dayMs));
  if (notificationIds.length === 0 || notificationIds.some((id) => id >= yesterday)) return false;
  const kept = new Set((await ledgerDays(ctx.db)).map(firstIdAt));
  return !notificationIds.some((id) => kept.has(id - (id % idsPerDay)));
}

export async function requireKept(ctx: Ctx, what: string, notificationIds: number[]): Promise<void> {
  if (!(await areDropped(ctx, notificationIds))) return;
  const { retentionDays } = await readSettings(ctx.db);
  throw new BelfryError(
    "not_found",
    `${what} is no longer kept. Belfry removes the detail of messages after ${retentionDays} days, and keeps their totals.`,
  );
}
