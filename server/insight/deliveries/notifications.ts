import { z } from "zod";
import { readTimeWords } from "./explain.ts";
import { formatNotificationId, parseNotificationId } from "#server/channels/messages/ids.ts";
import { deliverySchema, presentDelivery, selectDeliveries } from "#server/ledger/deliveries/views.ts";
import { type Account, accountSchema, type TimeWords } from "#server/ledger/deliveries/words.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField, notFound } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { empty, type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import { requireKept } from "#server/ledger/deliveries/partitions.ts";
import { missingWorker } from "./obstacle.ts";
import { answerOf, type RowOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { askedOfSend, digestOfSend } from "#server/ledger/deliveries/option-fields.ts";

const notificationSchema = z.object({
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
type NotificationRow = RowOf<Omit<Notification, keyof Ids>> & Ids & { externalId: string | null };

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

function presentNotification({ externalId, ...row }: NotificationRow): Notification {
  return answerOf(notificationSchema, {
    ...row,
    id: formatNotificationId(row.id),
    recipientId:
      row.recipientId === null ? externalId : publicRecipientId({ id: row.recipientId, externalId }),
    resendOf: row.resendOf === null ? null : formatNotificationId(row.resendOf),
    digestId: row.digestId === null ? null : formatNotificationId(row.digestId),
  });
}

async function whyWaiting(ctx: Ctx, notification: Notification, at: TimeWords): Promise<Account> {
  const { digestClosesAt, sendAt, cancelKey, lane } = notification;
  if (digestClosesAt) {
    return {
      explanation: `Not sent yet: it is being gathered with others like it into one digest, which goes ${at(new Date(digestClosesAt))}.`,
      nextStep: "Nothing: the digest goes by itself.",
    };
  }
  if (sendAt && new Date(sendAt) > ctx.clock.now()) {
    return {
      explanation: `Not sent yet: it is scheduled to go ${at(new Date(sendAt))}.`,
      nextStep: `Nothing: it goes by itself${cancelKey === null ? "" : ", unless the application cancels it"}.`,
    };
  }
  const obstacle = await missingWorker(ctx.db, lane);
  return {
    explanation: obstacle ? `Waiting: ${obstacle.because}.` : "Waiting for its turn to be sent.",
    nextStep: obstacle?.nextStep ?? "Nothing: Belfry sends it as soon as it can.",
  };
}

/** What became of a notification as a whole, fit to paste to its recipient, and what to do next. */
async function explainNotification(ctx: Ctx, notification: Notification, at: TimeWords): Promise<Account> {
  const { state, error, digestId, campaignId } = notification;
  const asked = at(new Date(notification.createdAt));
  switch (state) {
    case "created":
      return whyWaiting(ctx, notification, at);
    case "failed":
      return {
        explanation: `Not sent: the application asked for it ${asked}, but its request could not be understood.`,
        nextStep: `Show a developer what is wrong, and have the application ask again: ${error}`,
      };
    case "cancelled":
      return {
        explanation:
          campaignId === null
            ? `Cancelled: the application asked for it ${asked}, and then withdrew it. What had not gone by then was not sent.`
            : "Cancelled: its campaign was stopped. What had not gone by then was not sent.",
        nextStep: "If they should have it after all, it must be asked for again.",
      };
    case "dispatched":
      return digestId
        ? {
            explanation: `It was asked for ${asked}, and was merged with others like it into one digest.`,
            nextStep: "Open the digest's delivery to see what became of it.",
          }
        : {
            explanation: `It was asked for ${asked}.`,
            nextStep: "Open each delivery to see what became of it.",
          };
  }
}

export const explainedNotificationSchema = notificationSchema.extend(accountSchema.shape);
export type ExplainedNotification = z.output<typeof explainedNotificationSchema>;

async function explained(ctx: Ctx, row: NotificationRow, at: TimeWords): Promise<ExplainedNotification> {
  const notification = presentNotification(row);
  return { ...notification, ...(await explainNotification(ctx, notification, at)) };
}

/** Newest first. */
export async function readExplained(
  ctx: Ctx,
  ids: number[],
  at: TimeWords,
): Promise<ExplainedNotification[]> {
  const rows = ids.length > 0 ? await selectNotifications(ctx.db, sql`where id = any(${ids}::bigint[])`) : [];
  return Promise.all(rows.map((row) => explained(ctx, row, at)));
}

export const getNotification = operation({
  permission: "read",
  input: z.strictObject({ id: z.string().max(40) }),
  /** A campaign's intent shows its first hundred deliveries. `GET /deliveries` pages through them all. A send in a digest shows the digest's. */
  output: explainedNotificationSchema.extend({ deliveries: z.array(deliverySchema) }),
  async run(ctx, { id }) {
    const key = parseNotificationId(id);
    const [row] = await selectNotifications(ctx.db, sql`where id = ${key ?? null}`);
    if (!row && key !== undefined) await requireKept(ctx, `The notification "${id}"`, [key]);
    if (!row) throw notFound("notification", id);
    const deliveries = await selectDeliveries(
      ctx.db,
      sql`where notification_id = ${row.digestId ?? row.id} order by id limit 100`,
    );
    return {
      ...(await explained(ctx, row, await readTimeWords(ctx))),
      deliveries: deliveries.toReversed().map(presentDelivery),
    };
  },
});

export const listNotifications = operation({
  permission: "read",
  input: z.strictObject({
    /** "failed" leaves out those that someone has dismissed. */
    state: notificationSchema.shape.state.optional(),
    ...pageFields(z.int()),
  }),
  output: pageOf(notificationSchema),
  async run(ctx, { state, cursor, limit }) {
    const ofState =
      state === "failed" ? sql`and error is not null and dismissed_at is null` : sql`and state = ${state}`;
    const rows = await selectNotifications(
      ctx.db,
      sql`where id < ${cursor ?? Number.MAX_SAFE_INTEGER} ${state ? ofState : empty} order by id desc limit ${limit + 1}`,
    );
    return toPage(rows, limit, presentNotification, (row) => row.id);
  },
});

/** Takes failed notifications off the list: the given ones, or all. */
export const dismissNotifications = operation({
  permission: "deliveries:act",
  input: z.strictObject({
    ids: z.array(z.string().max(40)).max(1000).optional(),
    upTo: z.string().max(40).optional().describe("A notification's id. Newer ones stay on the list."),
  }),
  output: z.object({ dismissed: z.number() }),
  audit: { action: "notifications.dismissed", details: (_input, outcome) => outcome },
  async run(ctx, { ids, upTo }) {
    const newest = upTo === undefined ? Number.MAX_SAFE_INTEGER : parseNotificationId(upTo);
    if (newest === undefined) throw invalidField("upTo", `"${upTo}" is not a notification's id.`);
    const chosen = ids
      ? sql`and id = any(${ids.flatMap((id) => parseNotificationId(id) ?? [])}::bigint[])`
      : empty;
    const rows = await ctx.db.query(sql`
      update belfry.notifications set dismissed_at = ${ctx.clock.now()}
      where error is not null and dismissed_at is null and id <= ${newest} ${chosen} returning 1`);
    return { dismissed: rows.length };
  },
});
