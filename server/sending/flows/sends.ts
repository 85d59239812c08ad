import { idsOf } from "#server/channels/messages/ids.ts";
import { enqueue } from "#server/ledger/backlog/backlog.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import { markDispatched, newDeliveries } from "#server/ledger/backlog/new-deliveries.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { type Intent, loadHollowIntents } from "#server/ledger/deliveries/intents.ts";
import { writeOrMove } from "#server/ledger/deliveries/transitions.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import { hasWaits, stepsFor } from "#server/content/definition/timing.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";

/** An intent that has no deliveries yet. */
export interface Send extends Intent {
  version: CompiledVersion;
  /** Its `data` with the secret variables masked. */
  visible: Intent["data"];
  cancelKey: string | null;
  /** Someone on the team asked for it again, and expects it now. */
  isResend: boolean;
  /** Set if it keeps to one version, as a test does. */
  pinnedVersionId: number | null;
}

/** Locks and loads those of the intents that are neither cancelled nor dispatched, oldest first. */
export async function lockSends(ctx: Ctx, tx: Queryable, ids: number[]): Promise<Send[]> {
  const rows = await tx.query<Omit<Send, keyof Intent | "version"> & { id: number }>(sql`
    select id, data as visible, cancel_key, resend_of is not null as is_resend,
      template_version_id as pinned_version_id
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

/** Writes every delivery of these sends as `queued`. A later step of an escalation waits until its time. */
export async function dispatchSends(ctx: Ctx, tx: Queryable, sends: Send[]): Promise<void> {
  if (sends.length === 0) return;
  const now = ctx.clock.now().getTime();
  const { expiresAfterSeconds } = await readSettings(tx);
  const ids = sends.map((send) => send.id);
  await markDispatched(tx, ids);
  const steps = sends.flatMap((intent) => {
    const { version, channels, isResend, recipientId, readyAt } = intent;
    const own = stepsFor(isResend ? [] : version.escalation, version.channels, channels);
    return own.map(({ channel, afterSeconds }) => ({
      intent,
      channel,
      recipientId,
      // Waits count from now, or after downtime every step would go at once, with no time to read the first.
      dueAt: afterSeconds > 0 ? now + afterSeconds * 1000 : readyAt,
      lifetimeSeconds: intent.lifetimeSeconds ?? expiresAfterSeconds,
      escalationSeconds: hasWaits(own) ? afterSeconds : undefined,
    }));
  });
  for (const [channel, wanted] of groupBy(steps, (step) => step.channel)) {
    const deliveries = (await newDeliveries(ctx, tx, channel, wanted)).map(({ delivery }) => delivery);
    await writeOrMove(
      tx,
      "defer",
      deliveries.map((key) => ({ key, set: {} })),
    );
    const timeOf = ({ dueAt, expiresAt }: Delivery): Date => new Date(Math.min(dueAt, expiresAt));
    // A later step gets a row of the backlog to itself, so that it can be stopped or hurried alone.
    const rows = [...groupBy(deliveries, (one) => (one.escalationSeconds ? one.id : one.lane)).values()];
    await enqueue(
      tx,
      rows.map((row) => ({
        lane: row[0].lane,
        step: channel,
        dueAt: new Date(Math.min(...row.map((one) => +timeOf(one)))),
        ...idsOf(row),
      })),
    );
    await addEvents(
      tx,
      deliveries
        .filter((key) => +timeOf(key) > now)
        .map((key) => ({
          key,
          at: new Date(now),
          type: "waited",
          detail: { reason: "escalation", until: timeOf(key).toISOString() },
        })),
    );
  }
}
