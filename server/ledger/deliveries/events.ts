import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { DeliveryReason } from "./states.ts";
import type { Outcome, ProviderEvent } from "#server/channels/adapter/adapter.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";

export interface EventDetail {
  /** The provider's own words. */
  answer?: string;
  outcome?: Outcome["kind"] | "crashed";
  reason?: DeliveryReason;
  /** ISO 8601: when the delivery is next due. */
  until?: string;
  /** The answer was a permanent refusal, which may be of this message or of every message. */
  refusal?: true;
  /** Another call follows. */
  again?: boolean;
  /** The next call repeats this one under the same idempotency key. */
  sameKey?: boolean;
  by?: string;
  /** The notification that sent it again. */
  notificationId?: number;
  /** Only these cc and bcc addresses were diverted to the sandbox. */
  copies?: string[];
  /** The mailbox could not take it, which counts towards a dead address. */
  soft?: true;
}

/** An unusual step of a delivery's timeline. */
export interface DeliveryEvent {
  key: DeliveryKey;
  at: Date;
  type:
    | "waited"
    | "escalated"
    | "diverted"
    | "attempt_failed"
    | "copy_failed"
    | "replayed"
    | "resent"
    | "discarded"
    | ProviderEvent["type"];
  providerId?: number;
  detail?: EventDetail;
  /** An event with the same key on the same delivery is stored once. */
  eventKey?: string;
}

/** Stores the events, and returns those with an `eventKey` that are new. */
export async function addEvents<E extends DeliveryEvent>(tx: Queryable, events: E[]): Promise<E[]> {
  if (events.length === 0) return [];
  const rows = events.map(({ key: { notificationId, id }, at, type, providerId, detail, eventKey }) => {
    return { notificationId, id, at, type, providerId, detail, eventKey };
  });
  const stored = await tx.query<{ name: string }>(sql`
    with stored as (
      insert into belfry.delivery_events (notification_id, delivery_id, at, type, provider_id, detail, event_key)
      select * from json_to_recordset(${JSON.stringify(rows)}) as e(
        "notificationId" bigint, id bigint, at timestamptz, type text, "providerId" int, detail json, "eventKey" text)
      on conflict do nothing returning delivery_id, event_key
    ) select delivery_id || ' ' || event_key as name from stored where event_key is not null`);
  const fresh = new Set(stored.map((row) => row.name));
  return events.filter((event) => fresh.delete(`${event.key.id} ${event.eventKey}`));
}
