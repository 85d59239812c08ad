import { z } from "zod";
import { readTimeWords } from "./explain.ts";
import { parseNotificationId } from "#server/channels/messages/ids.ts";
import { deliverySchema, presentDelivery, selectDeliveries } from "#server/ledger/deliveries/views.ts";
import { accountSchema, type TimeWords } from "#server/ledger/deliveries/words.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField, notFound } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { requireKept } from "#server/ledger/deliveries/partitions.ts";
import { explainNotification } from "./notification-sentences.ts";
import {
  type NotificationRow,
  notificationSchema,
  presentNotification,
  selectNotifications,
} from "./notification-views.ts";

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
