import { z } from "zod";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { deliveryStateSchema } from "./counts.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { deliveryReasons } from "./states.ts";
import { goesToDevices } from "#server/channels/registry.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { RecipientValues } from "#server/content/definition/version.ts";
import {
  type DeliveryKey,
  formatDeliveryId,
  formatNotificationId,
  idsOf,
} from "#server/channels/messages/ids.ts";
import { redirectionOfSend } from "./option-fields.ts";

export const reasonSchema = z.enum(deliveryReasons);

export const deliverySchema = z.object({
  id: z.string(),
  notificationId: z.string(),
  recipientId: z.string(),
  recipientName: z.string().nullable(),
  template: z.string(),
  campaignId: z.number().nullable(),
  campaignName: z.string().nullable(),
  channel: channelSchema,
  lane: laneSchema,
  /** Where it went or, until then, where it would go. Of a device token, only the end. */
  address: z.string().nullable(),
  provider: z.string().nullable(),
  /** It went to the sandbox, and so reached nobody. */
  sandbox: z.boolean(),
  providerMessageId: z.string().nullable(),
  state: deliveryStateSchema,
  reason: reasonSchema.nullable(),
  /** The provider's last answer, or what could not be rendered. */
  detail: z.string().nullable(),
  attempts: z.number(),
  locale: z.string().nullable(),
  traceId: z.string(),
  createdAt: timestampSchema,
  sentAt: timestampSchema.nullable(),
  deliveredAt: timestampSchema.nullable(),
  /** Set while it waits among the dead letters. */
  failedAt: timestampSchema.nullable(),
});
export type DeliveryView = z.output<typeof deliverySchema>;

/** What an answer gives in another form than the row has it. */
type Reworded = "id" | "notificationId" | "recipientId" | "sandbox" | `${string}At`;

/** A delivery's row, with the names of what it refers to. */
export interface DeliveryRow extends DeliveryKey, Omit<DeliveryView, Reworded> {
  recipientId: number;
  externalId: string | null;
  templateVersionId: number | null;
  /** Where it went, in full. */
  address: string | null;
  currentAddress: string | null;
  providerType: string | null;
  inDoubt: boolean;
  variables: RecipientValues | null;
  createdAt: Date;
  dueAt: Date;
  expiresAt: Date;
  claimedAt: Date | null;
  sentAt: Date | null;
  deliveredAt: Date | null;
  failedAt: Date | null;
}

function withNames(db: Queryable, deliveries: Sql, order: Sql): Promise<DeliveryRow[]> {
  return db.query<DeliveryRow>(sql`
    select d.*, r.external_id, r.name as recipient_name, t.key as template, p.key as provider, p.type as provider_type,
      c.name as campaign_name, n.trace_id, case d.channel
        when 'email' then coalesce(${redirectionOfSend} ->> 'email', r.email)
        when 'sms' then coalesce(${redirectionOfSend} ->> 'phone', r.phone)
      end as current_address
    from (${deliveries}) d
    cross join lateral (select trace_id, recipient_id, options from belfry.notifications where id = d.notification_id offset 0) n
    left join lateral (select * from belfry.recipients where id = d.recipient_id offset 0) r on true
    left join belfry.templates t on t.id = d.template_id
    left join belfry.campaigns c on c.id = d.campaign_id
    left join belfry.providers p on p.id = d.provider_id
    order by ${order}`);
}

/** `choice` is what follows `from belfry.deliveries d`: a condition, an order and a limit. */
export function selectDeliveries(db: Queryable, choice: Sql): Promise<DeliveryRow[]> {
  const deliveries = sql`select d.* from belfry.deliveries d ${choice}`;
  return withNames(db, deliveries, sql`d.notification_id desc, d.id desc`);
}

/** In the order of `keys`. */
export async function readDeliveries(db: Queryable, keys: DeliveryKey[]): Promise<DeliveryRow[]> {
  if (keys.length === 0) return [];
  const { notificationIds, deliveryIds } = idsOf(keys);
  const deliveries = sql`
    select d.*, k.place
    from unnest(${notificationIds}::bigint[], ${deliveryIds}::bigint[]) with ordinality as k(notification_id, id, place)
    cross join lateral (select * from belfry.deliveries where notification_id = k.notification_id and id = k.id offset 0) d`;
  return withNames(db, deliveries, sql`d.place`);
}

export function presentDelivery(row: DeliveryRow): DeliveryView {
  const address = row.address ?? row.currentAddress;
  const isToken = goesToDevices(row.channel) && address && address.length > 24;
  return answerOf(deliverySchema, {
    ...row,
    id: formatDeliveryId(row),
    notificationId: formatNotificationId(row.notificationId),
    recipientId: publicRecipientId({ id: row.recipientId, externalId: row.externalId }),
    address: isToken ? `…${address.slice(-12)}` : address,
    sandbox: row.providerType === "sandbox",
  });
}
