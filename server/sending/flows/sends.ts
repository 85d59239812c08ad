import { keysOf, wake } from "#server/ledger/backlog/backlog.ts";
import { dispatch } from "#server/ledger/backlog/dispatch.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { type Intent, loadHollowIntents } from "#server/ledger/deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Channel } from "#server/channels/registry.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import { hasWaits, stepsFor } from "#server/content/definition/timing.ts";

/** An intent that has no deliveries yet. */
export interface Send extends Intent {
  version: CompiledVersion;
  recipientId: number;
  lane: Lane;
  channels: Channel[];
  /** Its `data` with the secret variables masked. */
  visible: Intent["data"];
  cancelKey: string | null;
  /** Someone on the team asked for it again, and expects it now. */
  isResend: boolean;
  /** Set if it keeps to one version, as a test does. */
  pinnedVersionId: number | null;
  readyAt: Date;
}

/** Locks and loads those of the intents that are neither cancelled nor dispatched, oldest first. */
export async function lockSends(ctx: Ctx, tx: Queryable, ids: number[]): Promise<Send[]> {
  const rows = await tx.query<Omit<Send, keyof Intent | "version"> & { id: number }>(sql`
    select id, recipient_id, lane, channels::text[], data as visible, cancel_key, resend_of is not null as is_resend,
      template_version_id as pinned_version_id, greatest(created_at, send_at) as ready_at
    from belfry.notifications where id = any(${ids}::bigint[]) and state = 'created' order by id for update`);
  if (rows.length === 0) return [];
  const intents = await loadHollowIntents(ctx, tx, ids);
  const sends: Send[] = [];
  for (const row of rows) {
    const intent = intents.get(row.id) as Intent;
    sends.push({ ...intent, ...row, version: await loadVersion(ctx, tx, intent.versionId) });
  }
  return sends;
}

/** Makes every delivery of these sends. A later step of an escalation waits, queued, until its time. */
export async function dispatchSends(ctx: Ctx, tx: Queryable, sends: Send[]): Promise<void> {
  if (sends.length === 0) return;
  const now = ctx.clock.now();
  const steps = sends.flatMap(({ id, version, channels, isResend }) => {
    const own = stepsFor(isResend ? [] : version.escalation, version.channels, channels);
    return own.map(({ channel, afterSeconds }) => ({
      id,
      channel,
      escalation_seconds: hasWaits(own) ? afterSeconds : null,
    }));
  });
  // Waits count from now, or after downtime every step would go at once, with no time to read the first.
  const rows = await dispatch(
    ctx,
    tx,
    sql`id = any(${sends.map((send) => send.id)}::bigint[])`,
    sql`
      select *, case when escalation_seconds > 0 then ${now}::timestamptz + escalation_seconds * interval '1 s'
        else ready_at end as due_at
      from intent join json_to_recordset(${JSON.stringify(steps)})
        as s(id bigint, channel belfry.channel, escalation_seconds int) using (id)`,
  );
  await addEvents(
    tx,
    rows
      .filter((row) => row.dueAt > now)
      .flatMap((row) =>
        keysOf(row).map((key) => ({
          key,
          at: now,
          type: "waited",
          detail: { reason: "escalation", until: row.dueAt.toISOString() },
        })),
      ),
  );
  for (const row of rows) await wake(ctx, tx, row);
}
