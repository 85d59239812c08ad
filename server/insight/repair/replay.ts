import { conflict } from "#server/platform/base/errors.ts";
import { type ActorCtx, laneRefusal, operation, requireLane } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import { enqueueDeliveries } from "#server/ledger/backlog/backlog.ts";
import { compareKeys, type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import { deliveryIdInput, requireDelivery } from "../deliveries/detail.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { loadHollowIntents } from "#server/ledger/deliveries/intents.ts";
import { loadDeliveries } from "#server/ledger/backlog/load.ts";
import { canBeReplayed, readResends, replayRefusal, resentMessage } from "../deliveries/resends.ts";
import { type Move, transition } from "#server/ledger/deliveries/transitions.ts";
import { deliverySchema, presentDelivery } from "#server/ledger/deliveries/views.ts";

/** Queues failed or unknown deliveries again, with fresh attempts. Returns how many, and why not the others. */
export async function replayAll(
  ctx: ActorCtx,
  tx: Queryable,
  keys: DeliveryKey[],
): Promise<{ count: number; refusals: string[] }> {
  const at = ctx.clock.now();
  const now = at.getTime();
  const { notificationIds, deliveryIds } = idsOf(keys.toSorted(compareKeys));
  // A resend that is being recorded holds these locks, and must be seen below.
  await tx.query(sql`
    select from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]) as k(notification_id, id), lateral (
      select from belfry.deliveries where notification_id = k.notification_id and id = k.id for no key update) d`);
  const resendsOf = await readResends(tx, keys);
  const deliveries = await loadDeliveries(tx, keys);
  const intents = await loadHollowIntents(ctx, tx, notificationIds);
  const settings = await readSettings(tx);
  const refusals: string[] = [];
  const moves: (Move & { key: (typeof deliveries)[number] })[] = [];
  for (const delivery of deliveries) {
    const intent = intents.get(delivery.notificationId);
    const refusal =
      laneRefusal(ctx.actor, delivery.lane)?.message ??
      (resendsOf(delivery).length > 0 ? resentMessage : intent && replayRefusal(intent, at));
    if (refusal) refusals.push(refusal);
    if (refusal || !intent) continue;
    const lifetime =
      (await loadVersion(ctx, tx, intent.versionId)).expiresAfterSeconds ?? settings.expiresAfterSeconds;
    const expiresAt = intent.expiresAt?.getTime() ?? now + lifetime * 1000;
    const cleared = {
      reason: null,
      detail: null,
      failedAt: null,
      firstFailureAt: null,
      sentAt: null,
      latencyMs: null,
    };
    moves.push({
      key: delivery,
      set: { ...cleared, dueAt: now, expiresAt, attempts: 0, keyGeneration: delivery.keyGeneration + 1 },
    });
  }
  const moved = await transition(tx, "replay", moves);
  const detail = { by: ctx.actor.name };
  const events = moved.map(({ key }) => ({ key, at, type: "replayed" as const, detail }));
  await addEvents(tx, events);
  const due = moved.map(({ key }) => ({ ...key, dueAt: now }));
  await enqueueDeliveries(tx, due);
  return { count: moved.length, refusals };
}

export const replayDelivery = operation({
  permission: "deliveries:act",
  input: deliveryIdInput,
  output: deliverySchema,
  audit: { action: "delivery.replayed", subject: ({ id }) => id },
  async run(ctx, { id }) {
    const row = await requireDelivery(ctx, id);
    requireLane(ctx.actor, row.lane);
    const result = canBeReplayed(row)
      ? await ctx.db.transaction((tx) => replayAll(ctx, tx, [row]))
      : undefined;
    const after = await requireDelivery(ctx, id);
    if (result?.count) return presentDelivery(after);
    throw conflict(
      result?.refusals[0] ??
        `Only a failed or unknown delivery can be replayed, and this one is ${after.state}. Resend it instead.`,
    );
  },
});
