import { z } from "zod";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { findTroubles, outboxTroubles } from "./troubles.ts";
import { alertKinds } from "./vocabulary.ts";

const alertSchema = z.object({
  id: z.number(),
  kind: z.enum(alertKinds),
  message: z.string(),
  openedAt: timestampSchema,
  resolvedAt: timestampSchema.nullable(),
});
export type Alert = z.output<typeof alertSchema>;

export type AlertRow = Omit<Alert, "openedAt" | "resolvedAt"> & { openedAt: Date; resolvedAt: Date | null };

export const presentAlert = (row: AlertRow): Alert => answerOf(alertSchema, row);

/** The open alert about the database itself. This process holds it, since the database may be unable to. */
export const heldAlert = perContext((): { alert?: AlertRow } => ({}));

/** Trouble that comes back this soon is the same trouble. */
export const sameTroubleMs = 5 * minuteMs;
/** At start-up, and when workers are replaced, there is briefly none. */
const noWorkerGraceMs = 15_000;

/**
 * Opens an alert for each new trouble, and resolves those whose trouble is over. The console sees both at once.
 * An end is announced only once it has lasted, so a provider that flaps makes one alert.
 */
export async function updateAlerts(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now();
  const settledAt = new Date(now.getTime() + sameTroubleMs);
  // Its dozen questions share a connection. Other databases are asked afterwards, since they may take long to answer.
  const { recent, troubles } = await ctx.db.transaction(async (tx) => {
    const open = await tx.query<{ key: string }>(sql`select key from belfry.alerts where not closed`);
    const keys = open.map(({ key }) => key);
    const db = { ...ctx.db, query: tx.query.bind(tx) };
    return { recent: keys, troubles: await findTroubles({ ...ctx, db }, await readSettings(tx), keys) };
  });
  // Two addresses may name one database.
  troubles.push(...new Map((await outboxTroubles(ctx)).map((trouble) => [trouble.key, trouble])).values());
  if (troubles.length + recent.length === 0) return;
  const rows = troubles.map((trouble) => ({
    ...trouble,
    visibleAt: new Date(now.getTime() + (trouble.kind === "no_worker" ? noWorkerGraceMs : 0)),
  }));
  await ctx.db.transaction(async (tx) => {
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.alerts'))`);
    await tx.query(sql`
      with trouble as (
        select * from json_to_recordset(${JSON.stringify(rows)}) as t(key text, kind text, message text, "visibleAt" timestamptz)
      ), gone as (
        select id, opened_at > ${now} as never_shown from belfry.alerts
        where not closed and key not in (select key from trouble)
      ), forgotten as (
        delete from belfry.alerts where id in (select id from gone where never_shown)
      ), resolved as (
        update belfry.alerts set resolved_at = ${now}, closes_at = ${settledAt}
        where id in (select id from gone where not never_shown) and resolved_at is null
      ), closed as (
        update belfry.alerts set closed = true, announce_at = ${now}, announced_to = '{}'
        where id in (select id from gone) and closes_at <= ${now}
      )
      insert into belfry.alerts (key, kind, message, opened_at, announce_at)
      select key, kind, message, "visibleAt", "visibleAt" from trouble
      on conflict (key) where not closed
        do update set kind = excluded.kind, message = excluded.message, resolved_at = null, closes_at = null`);
  });
}

export const listAlerts = operation({
  permission: "read",
  input: z.strictObject({ state: z.enum(["open", "resolved"]).optional(), ...pageFields(z.int()) }),
  output: pageOf(alertSchema),
  async run(ctx, { state, cursor, limit }) {
    const rows = await ctx.db.query<AlertRow>(sql`
      select * from belfry.alerts
      where opened_at <= ${ctx.clock.now()} ${cursor ? sql`and id < ${cursor}::bigint` : empty}
        ${state ? sql`and (resolved_at is null) = ${state === "open"}` : empty}
      order by id desc limit ${limit + 1}`);
    const { alert: held } = heldAlert(ctx);
    const stored = rows.filter((row) => row.id !== held?.id);
    const all = held && !cursor && state !== "resolved" ? [held, ...stored] : stored;
    return toPage(all, limit, presentAlert, (row) => row.id);
  },
});
