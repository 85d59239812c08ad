import { firstIdAt, idsPerDay } from "./partitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";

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
