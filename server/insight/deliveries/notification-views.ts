import { z } from "zod";
import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { answerOf, type RowOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { askedOfSend, digestOfSend } from "#server/ledger/deliveries/option-fields.ts";

export const notificationSchema = z.object({
  id: z.string(),
  state: z.enum(["created", "dispatched", "cancelled", "failed"]),
  lane: laneSchema,
  traceId: z.string(),
  /** Of a failed one, what was asked for, which may not exist. */
  template: z.string().nullable(),
  recipientId: z.string().nullable(),
  campaignId: z.number().nullable(),
  data: z.record(z.string(), z.unknown()),
  source: z.string(),
  idempotencyKey: z.string().nullable(),
  resendOf: z.string().nullable(),
  /** Why it could not be understood. */
  error: z.string().nullable(),
  digestId: z.string().nullable().describe("The digest that it became part of, which is a notification too."),
  digestClosesAt: timestampSchema.nullable().describe("Set while it waits to become part of a digest."),
  digestCount: z.number().nullable().describe("Of a digest: how many sends it stands for."),
  cancelKey: z.string().nullable(),
  sendAt: timestampSchema.nullable(),
  expiresAt: timestampSchema.nullable(),
  createdAt: timestampSchema,
});
export type Notification = z.output<typeof notificationSchema>;

type Ids = { id: number } & Record<"recipientId" | "resendOf" | "digestId", number | null>;
export type NotificationRow = RowOf<Omit<Notification, keyof Ids>> & Ids & { externalId: string | null };

export function selectNotifications(db: Queryable, choice: Sql): Promise<NotificationRow[]> {
  return db.query<NotificationRow>(sql`
    select n.id, n.state, n.lane, n.trace_id, n.recipient_id, n.campaign_id, n.data, n.source, n.idempotency_key,
      n.resend_of, n.error, n.send_at, n.created_at, coalesce(t.key, ${askedOfSend} ->> 'template') as template,
      n.cancel_key, n.expires_at, n.digest_id, (${digestOfSend} ->> 'count')::int as digest_count, (
        select closes_at from belfry.digest_items i join belfry.digest_windows w on w.id = i.window_id
        where i.notification_id = n.id and n.state = 'created'
      ) as digest_closes_at,
      coalesce(r.external_id, ${askedOfSend} ->> 'recipient') as external_id
    from (select * from belfry.notifications ${choice}) n
    left join belfry.templates t on t.id = n.template_id
    left join belfry.recipients r on r.id = n.recipient_id
    order by n.id desc`);
}

export function presentNotification({ externalId, ...row }: NotificationRow): Notification {
  return answerOf(notificationSchema, {
    ...row,
    id: formatNotificationId(row.id),
    recipientId:
      row.recipientId === null ? externalId : publicRecipientId({ id: row.recipientId, externalId }),
    resendOf: row.resendOf === null ? null : formatNotificationId(row.resendOf),
    digestId: row.digestId === null ? null : formatNotificationId(row.digestId),
  });
}
