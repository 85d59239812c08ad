import { dayMs } from "#server/platform/time/durations.ts";
import { prepared, type Queryable, sql, unlessAll } from "#server/platform/db/sql.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import type { Cap } from "#server/workspace/settings/schema.ts";

/** One intent's use of one channel: when, in which lane, and whether it is marketing. */
export type Slot = [notificationId: number, at: number, lane: Lane, marketing: boolean];

export interface Send {
  notificationId: number;
  lane: Lane;
  channel: Channel;
  marketing: boolean;
  /** Milliseconds since 1970. */
  now: number;
}

const weekMs = 7 * dayMs;

export function capsOn(caps: Cap[], lane: Lane, channel: Channel): Cap[] {
  return caps.filter((cap) => cap.lane === lane && (cap.channel ?? channel) === channel);
}

/** Undefined if the send is within every limit; otherwise "drop", or the time at which there is room. */
export function overLimit(
  send: Send,
  slots: Slot[],
  caps: Cap[],
  maxPerWeek: number | undefined,
): "drop" | number | undefined {
  if (send.lane === "critical" || (slots.length === 0 && maxPerWeek !== 0)) return undefined;
  const others = slots.filter(([notificationId]) => notificationId !== send.notificationId);
  if (send.marketing && maxPerWeek !== undefined) {
    const thisWeek = others.filter(([, at, , marketing]) => marketing && at > send.now - weekMs);
    if (thisWeek.length >= maxPerWeek) return "drop";
  }
  let roomAt: number | undefined;
  for (const cap of capsOn(caps, send.lane, send.channel)) {
    const windowMs = cap.windowSeconds * 1000;
    const times = others.flatMap(([, at, lane]) =>
      lane === send.lane && at > send.now - windowMs ? [at] : [],
    );
    const blocking = times.toSorted((a, b) => b - a)[cap.max - 1];
    if (blocking === undefined) continue;
    if (cap.onExceed === "drop") return "drop";
    roomAt = Math.max(roomAt ?? 0, blocking + windowMs);
  }
  return roomAt;
}

/** The slots with this send's added or renewed, and without those that no limit still counts. */
export function withSlot(send: Send, slots: Slot[], caps: Cap[]): Slot[] {
  const counted = slots.filter(
    ([notificationId, at, lane, marketing]) =>
      notificationId !== send.notificationId &&
      ((marketing && at > send.now - weekMs) ||
        capsOn(caps, lane, send.channel).some((cap) => at > send.now - cap.windowSeconds * 1000)),
  );
  counted.push([send.notificationId, send.now, send.lane, send.marketing]);
  return counted;
}

export interface SlotsUpdate {
  recipientId: number;
  slots: Slot[];
  /** The version that was read, or null if there was no row. */
  readVersion: number | null;
}

/**
 * Writes each person's slots unless someone else has since they were read, and returns the recipients for whom
 * that happened: their sends must be decided again. Rows are taken in recipient order, so racers never deadlock.
 */
export async function storeSlots(
  tx: Queryable,
  channel: Channel,
  updates: SlotsUpdate[],
): Promise<Set<number>> {
  if (updates.length === 0) return new Set();
  const rows = updates.toSorted((a, b) => a.recipientId - b.recipientId);
  const { won } = await tx.one<{ won: number[] | null }>(
    prepared(sql`
    with stored as (
      insert into belfry.frequency_slots as f (recipient_id, channel, version, slots)
      select recipient_id, ${channel}, version, slots from rows from (
        unnest(${rows.map((row) => row.recipientId)}::bigint[]),
        unnest(${rows.map((row) => (row.readVersion ?? 0) + 1)}::int[]),
        json_array_elements(${JSON.stringify(rows.map((row) => row.slots))})
      ) as r(recipient_id, version, slots)
      on conflict (recipient_id, channel) do update set slots = excluded.slots, version = excluded.version
        where f.version = excluded.version - 1
      returning recipient_id
    ) select ${unlessAll(sql`recipient_id`, rows.length)} as won from stored`),
  );
  const raced = new Set(won ? rows.map(({ recipientId }) => recipientId) : []);
  for (const id of won ?? []) raced.delete(id);
  return raced;
}

/** Frees the slots of intents that certainly did not reach these people on this channel, on any device. */
export async function giveBackSlots(
  tx: Queryable,
  channel: Channel,
  ended: { notificationId: number; recipientId: number; lane: Lane }[],
): Promise<void> {
  const limited = ended.filter((delivery) => delivery.lane !== "critical");
  if (limited.length === 0) return;
  await tx.query(sql`
    with unsent as (
      select recipient_id, array_agg(notification_id) as notification_ids
      from unnest(${limited.map((d) => d.recipientId)}::bigint[], ${limited.map((d) => d.notificationId)}::bigint[])
        as e(recipient_id, notification_id)
      where not exists (
        select from belfry.deliveries d
        where d.recipient_id = e.recipient_id and d.notification_id = e.notification_id and d.channel = ${channel}
          and (d.in_doubt or d.sent_at is not null or d.state in ('queued', 'sending', 'delivered'))
        offset 0)
      group by recipient_id order by recipient_id
    )
    update belfry.frequency_slots f
    set version = version + 1, slots = (
      select coalesce(json_agg(slot), '[]') from json_array_elements(f.slots) slot
      where (slot ->> 0)::bigint <> all(unsent.notification_ids))
    from unsent where f.recipient_id = unsent.recipient_id and f.channel = ${channel}`);
}
