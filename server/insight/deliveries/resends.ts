import { groupBy } from "#server/platform/base/collections.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type DeliveryKey, idsOf } from "#server/channels/messages/ids.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { transition } from "#server/ledger/deliveries/transitions.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { Intent } from "#server/ledger/deliveries/intents.ts";

// When a delivery may be sent again, and what becomes of it when the team does so as a new notification.

export const secretsGoneMessage =
  "Its secret variables, such as a one-time code, were deleted when it ended. The application must send a new one.";

export const resentMessage =
  "The team has already sent it again as a new message, so a replay would send it twice.";

export function canBeReplayed({ state }: { state: DeliveryState }): boolean {
  return state === "failed" || state === "unknown";
}

export type ReplayFacts = Pick<Intent, "secretsGone" | "cancelled" | "expiresAt">;

/** Why no delivery of a notification can be replayed, if none can. */
export function replayRefusal(
  { secretsGone, cancelled, expiresAt }: ReplayFacts,
  now: Date,
): string | undefined {
  if (secretsGone) return secretsGoneMessage;
  if (cancelled) return "It was cancelled.";
  if (expiresAt && expiresAt <= now) return "The deadline that the application gave it has passed.";
  return undefined;
}

export interface Resend {
  /** The new notification. */
  id: number;
  at: Date;
  by: string | null;
}

/**
 * Each delivery's resends, oldest first. Most are events in its timeline. One that has no event is found among
 * the same person's later deliveries.
 */
export async function readResends(
  db: Queryable,
  keys: DeliveryKey[],
): Promise<(key: DeliveryKey) => Resend[]> {
  const { notificationIds, deliveryIds } = idsOf(keys);
  const rows = await db.query<Resend & { deliveryId: number }>(sql`
    select k.id as delivery_id, resend.id, min(resend.at) as at, max(resend.by) as by
    from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]) as k(notification_id, id)
    cross join lateral (
      select recipient_id, channel from belfry.deliveries where notification_id = k.notification_id and id = k.id offset 0
    ) d cross join lateral (
      select (detail ->> 'notificationId')::bigint as id, at, detail ->> 'by' as by from belfry.delivery_events
      where notification_id = k.notification_id and delivery_id = k.id and type = 'resent'
      union all
      select n.id, n.created_at, null from (
        select notification_id from belfry.deliveries
        where recipient_id = d.recipient_id and notification_id > k.notification_id and channel = d.channel limit 1000
      ) later cross join lateral (
        select id, created_at from belfry.notifications
        where id = later.notification_id and resend_of = k.notification_id offset 0
      ) n
    ) resend
    group by 1, 2 order by 3, 2`);
  const byDelivery = groupBy(rows, (row) => row.deliveryId);
  return ({ id }) => byDelivery.get(id) ?? [];
}

/**
 * Notes that a new notification has taken a delivery's place. It leaves the dead letters, so that no replay sends
 * it too. With `stopWaiting`, one that has not gone yet never will.
 */
export async function recordResend(
  ctx: ActorCtx,
  tx: Queryable,
  { notificationId, recipientId, channel }: DeliveryRow,
  { resendId, stopWaiting }: { resendId: number; stopWaiting: boolean },
): Promise<void> {
  // A push goes again to every device. A replay takes these locks too, so only one of the two can come first.
  const keys = await tx.query<DeliveryKey & { inDoubt: boolean }>(sql`
    select notification_id, id, in_doubt from belfry.deliveries
    where recipient_id = ${recipientId} and notification_id = ${notificationId} and channel = ${channel}
    order by id for update`);
  const at = ctx.clock.now();
  const detail = { by: ctx.actor.name, notificationId: resendId };
  const events = keys.map((key) => ({ key, at, type: "resent" as const, detail }));
  await addEvents(tx, events);
  for (const key of stopWaiting ? keys : []) {
    const claimedAt = at.getTime();
    if (key.inDoubt) await transition(tx, "abandon", [{ key, set: { claimedAt, reason: "in_doubt" } }]);
    else {
      const set = { claimedAt, reason: null, detail: "the team sent it to a corrected address instead" };
      await transition(tx, "cancel", [{ key, set }]);
    }
  }
  await discard(tx, keys);
}

/** Takes deliveries off the dead letters, and returns those that were on them. */
export async function discard(tx: Queryable, keys: DeliveryKey[]): Promise<DeliveryKey[]> {
  const moves = keys.map((key) => ({ key, set: { failedAt: null } }));
  return (await transition(tx, "discard", moves)).map(({ key }) => key);
}
