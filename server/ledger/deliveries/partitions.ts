import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { dayMs, hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";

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
