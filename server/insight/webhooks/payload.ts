import { z } from "zod";
import { type DeliveryKey, formatDeliveryId, formatNotificationId } from "#server/channels/messages/ids.ts";
import { deliverySchema } from "#server/ledger/deliveries/views.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { descending } from "#server/platform/db/pagination.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { consentEntrySchema } from "#server/audience/consent/history.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { consentEventTypes, deliveryEventTypes, type EventType } from "./vocabulary.ts";

const envelope = {
  id: z.string().describe("Also in the `webhook-id` header. The same on every attempt."),
  timestamp: timestampSchema.describe("When Belfry recorded what happened."),
};

const deliveryData = deliverySchema
  .pick({
    id: true,
    notificationId: true,
    recipientId: true,
    template: true,
    campaignId: true,
    channel: true,
    lane: true,
    address: true,
    provider: true,
    sandbox: true,
    state: true,
    reason: true,
    detail: true,
  })
  .extend({ traceId: z.string().nullable() });

const consentData = consentEntrySchema
  .pick({ setting: true, channel: true, key: true, value: true, source: true })
  .extend({ recipientId: z.string().nullable(), email: z.string().nullable(), phone: z.string().nullable() });

/** The body of a request to an endpoint. */
export const payloadSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(deliveryEventTypes), ...envelope, data: deliveryData }),
  z.object({ type: z.enum(consentEventTypes), ...envelope, data: consentData }),
  z.object({ type: z.literal("webhook.test"), ...envelope, data: z.object({}) }),
]);
export type Payload = z.output<typeof payloadSchema>;

type DeliveryData = z.output<typeof deliveryData>;
type ConsentData = z.output<typeof consentData>;

/** An event's row, with the names of what it refers to. */
export interface EventRow {
  id: number;
  type: EventType;
  recipientId: number | null;
  externalId: string | null;
  facts: (DeliveryKey & Omit<DeliveryData, keyof DeliveryKey>) | ConsentData;
  template: string;
  provider: string | null;
  sandbox: boolean;
  traceId: string | null;
  createdAt: Date;
  dueAt: Date | null;
  deliveredAt: Date | null;
  failures: number;
  /** `failure` is null if it was delivered. */
  attempts: { at: string; failure: string | null }[];
}

/** `chosen` is a statement that returns rows of `webhook_events`. They come back newest first. */
export function selectEvents(db: Queryable, chosen: Sql, { order } = descending): Promise<EventRow[]> {
  return db.query<EventRow>(sql`
    with e as (${chosen})
    select e.*, p.key as provider, coalesce(p.type = 'sandbox', false) as sandbox,
      (select external_id from belfry.recipients where id = e.recipient_id),
      (select key from belfry.templates where id = (e.facts -> 'templateId')::int) as template,
      (select trace_id from belfry.notifications where id = (e.facts -> 'notificationId')::bigint)
    from e left join belfry.providers p on p.id = (e.facts ->> 'providerId')::int
    order by e.id ${order}`);
}

/** It holds the time too, so that another installation or a restored backup never reuses it. */
function formatEventId({ id, createdAt }: EventRow): string {
  return `evt_${createdAt.getTime().toString(36)}_${id.toString(36)}`;
}

export function parseEventId(text: string): number | undefined {
  const digits = /^evt_[0-9a-z]+_([0-9a-z]{1,10})$/.exec(text)?.[1];
  return digits === undefined ? undefined : Number.parseInt(digits, 36);
}

function dataOf(row: EventRow): DeliveryData | ConsentData {
  const { facts, recipientId: id, externalId, template, provider, sandbox, traceId } = row;
  const recipientId = id === null ? null : publicRecipientId({ id, externalId });
  if ("setting" in facts) return answerOf(consentData, { ...facts, recipientId });
  const ids = { id: formatDeliveryId(facts), notificationId: formatNotificationId(facts.notificationId) };
  const names = { recipientId: recipientId ?? "", template, provider, sandbox, traceId };
  return answerOf(deliveryData, { ...facts, ...ids, ...names });
}

export function payloadOf(row: EventRow): Payload {
  const timestamp = row.createdAt.toISOString();
  return { type: row.type, id: formatEventId(row), timestamp, data: dataOf(row) } as Payload;
}
