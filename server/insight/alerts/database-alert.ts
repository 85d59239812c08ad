import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Outage, outageSentences } from "#server/platform/db/outage.ts";
import type { Connection } from "#server/platform/db/postgres/connection.ts";
import { keepAliveSettings, openConnection } from "#server/platform/db/postgres/open.ts";
import type { Chore } from "#server/platform/runtime/queue.ts";
import { readOutage } from "#server/platform/runtime/readiness.ts";
import { sql } from "#server/platform/db/sql.ts";
import { type AlertRow, heldAlert, sameTroubleMs } from "./alerts.ts";
import { announce, readTellers, retryMs, type Tellers } from "./announce.ts";

// Other alerts are rows, and are announced from there. This one is announced from memory, and stored when it can be.

type Role = "web" | "worker";

const key = "database";
/** A restart, a fail-over or one greedy statement is over by then. A full disk does not mend itself. */
const graceMs: Partial<Record<Outage, number>> = { full: 0, read_only: 5000, out_of_memory: 10_000 };
const usualGraceMs = 30_000;
const nextId = sql`nextval(pg_get_serial_sequence('belfry.alerts', 'id'))`;

interface Memory {
  /** These four are from when the database could last be read. */
  tellers: Tellers;
  /** An alert of this kind that has not closed yet. */
  lastId?: number;
  /** Taken in advance, so that the alert that is announced is the one that is stored later. */
  spareId?: number;
  version?: string;
  troubleSince?: Date;
  /** Set in the one process that announces the open alert. */
  duty?: { told: string[]; nextTryAt: number; lock?: Connection };
}

const memoryOf = perContext((): Memory => ({ tellers: [] }));

/** Changes with all that `refresh` reads. */
const currentVersion = sql`concat(
  (select xmin from belfry.installation), (select array_agg(xmin::text) from belfry.providers),
  (select row(max(id), max(id) filter (where key = ${key} and not closed)) from belfry.alerts),
  (select array_agg(xmin::text) from belfry.provider_health))`;

async function refresh(ctx: Ctx, memory: Memory): Promise<void> {
  const found = await ctx.db.one<{ lastId: number | null; newestId: number; version: string }>(sql`
    select (select id from belfry.alerts where key = ${key} and not closed) as last_id,
      (select coalesce(max(id), 0) from belfry.alerts) as newest_id, ${currentVersion} as version`);
  memory.lastId = found.lastId ?? undefined;
  memory.tellers = await readTellers(ctx);
  memory.version = found.version;
  if ((memory.spareId ?? 0) > found.newestId) return;
  memory.spareId = (await ctx.db.one<{ id: number }>(sql`select ${nextId} as id`)).id;
}

/**
 * A lock needs no write, so it can choose one process. With no database to ask, each web process announces. A worker
 * does not: it may be the only one that is cut off, which the alert about workers covers.
 */
async function takeDuty(ctx: Ctx, role: Role): Promise<Memory["duty"]> {
  let lock: Connection | undefined;
  try {
    lock = await openConnection(ctx.config.databaseUrl, keepAliveSettings);
    const { rowCount } = await lock.query(
      "select where pg_try_advisory_lock(hashtext('belfry.database_alert'))",
    );
    if (rowCount) return { told: [], nextTryAt: 0, lock };
    await lock.end();
    return undefined;
  } catch {
    await lock?.end();
    return role === "web" ? { told: [], nextTryAt: 0 } : undefined;
  }
}

function untold({ tellers, duty }: Memory): Tellers {
  return duty ? tellers.filter(([destination]) => !duty.told.includes(destination)) : [];
}

/** Once it is stored as resolved, it closes and is announced like any other. */
async function store(ctx: Ctx, memory: Memory, alert: AlertRow, resolvedAt: Date | null): Promise<void> {
  const { id, kind, message, openedAt } = alert;
  const { duty } = memory;
  if (duty) {
    await ctx.db.query(sql`
      insert into belfry.alerts (id, key, kind, message, opened_at) overriding system value
      values (coalesce(nullif(${id}::int, 0), ${nextId}), ${key}, ${kind}, ${message}, ${openedAt}) on conflict do nothing`);
  }
  await ctx.db.query(sql`
    update belfry.alerts
    set message = ${message}, resolved_at = ${resolvedAt},
      closes_at = ${resolvedAt && new Date(resolvedAt.getTime() + sameTroubleMs)},
      announced_to = coalesce(${duty?.told ?? null}::text[], announced_to),
      announce_at = coalesce(${untold(memory).length > 0 ? resolvedAt : null}::timestamptz, announce_at)
    where key = ${key} and not closed`);
}

async function leaveDuty(memory: Memory): Promise<void> {
  const lock = memory.duty?.lock;
  memory.duty = undefined;
  await lock?.end();
}

async function raise(ctx: Ctx, role: Role, outage: Outage, openedAt: Date): Promise<void> {
  const memory = memoryOf(ctx);
  const held = heldAlert(ctx);
  const message = `${outageSentences[outage]} Sends are refused, and those already accepted wait.`;
  const canRead = outage === "full" || outage === "read_only";
  if (held.alert?.message !== message) ctx.log.error({ outage }, message);
  if (!held.alert) {
    if (canRead) await refresh(ctx, memory).catch(() => {});
    if (memory.lastId === undefined) memory.duty = await takeDuty(ctx, role);
  }
  const id = held.alert?.id ?? memory.lastId ?? memory.spareId ?? 0;
  const alert = (held.alert = { id, kind: "database_unavailable", message, openedAt, resolvedAt: null });

  const { duty } = memory;
  const now = ctx.clock.now().getTime();
  if (duty && duty.nextTryAt <= now) {
    duty.nextTryAt = now + retryMs;
    duty.told.push(...(await announce(ctx, untold(memory), alert)));
  }
  // A full disk may still take the small write that would close an earlier alert, so that one is kept open.
  if (outage === "full") await store(ctx, memory, alert, null);
}

async function watchDatabase(ctx: Ctx, role: Role): Promise<void> {
  const memory = memoryOf(ctx);
  const held = heldAlert(ctx);
  const outage = await readOutage(ctx);
  const now = ctx.clock.now();
  if (outage) {
    const since = (memory.troubleSince ??= now);
    if (held.alert || now.getTime() - since.getTime() >= (graceMs[outage] ?? usualGraceMs))
      await raise(ctx, role, outage, since);
    return;
  }
  if (held.alert) {
    await store(ctx, memory, held.alert, now);
    held.alert = undefined;
    await leaveDuty(memory);
    ctx.log.info("The database is working again");
  }
  const isStale = memory.version === undefined || memory.troubleSince !== undefined;
  memory.troubleSince = undefined;
  if (isStale) await refresh(ctx, memory);
}

/** Keeps in memory what the alert will need when the database cannot be read. */
export const prepareForOutage: Chore = {
  everyMs: 4000,
  also: "web",
  due: (_now, ctx) => sql`${currentVersion} <> ${memoryOf(ctx).version ?? ""}`,
  run: (ctx) => refresh(ctx, memoryOf(ctx)),
};

/** Alerts when the database is full, read-only or away, with no need of it. */
export function databaseWatch(role: Role): Chore {
  return { everyMs: 3000, run: (ctx) => watchDatabase(ctx, role), stop: (ctx) => leaveDuty(memoryOf(ctx)) };
}
