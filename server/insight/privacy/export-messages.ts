import { z } from "zod";
import { getDelivery } from "../deliveries/detail.ts";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import { readTimeWords } from "../deliveries/explain.ts";
import { explainedNotificationSchema, readExplained } from "../deliveries/notifications.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { timestampSchema } from "#server/channels/messages/schemas.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import { findGuestTwins, isSendTo } from "./holdings.ts";

export const messagesSchema = z.object({
  notifications: z.array(explainedNotificationSchema).describe("What was asked for, sent yet or not."),
  deliveries: z.array(getDelivery.output).describe("Each with its content and timeline."),
  lastSentAt: timestampSchema.nullable(),
  lastOpenedAt: timestampSchema.nullable(),
  lastClickedAt: timestampSchema.nullable(),
  pastCampaigns: z
    .array(z.object({ campaignId: z.number(), steps: z.array(z.enum(["received", "opened", "clicked"])) }))
    .describe("Those whose deliveries are no longer kept."),
});
type Messages = z.output<typeof messagesSchema>;

/** A person's messages, newest first, with those that went to their bare addresses. Secret variables stay masked. */
export async function exportMessages(ctx: ActorCtx, recipientId: number): Promise<Messages> {
  const { db } = ctx;
  const ids = [recipientId, ...(await findGuestTwins(db, [recipientId]))];
  const theirs = sql`recipient_id = any(${ids}::bigint[])`;
  const sends = await db.query<{ id: number }>(
    sql`select id from belfry.notifications where ${isSendTo(ctx, ids)}`,
  );
  const keys = await db.query<DeliveryKey>(sql`
    select notification_id, id from belfry.deliveries where ${theirs} order by 1 desc, 2 desc`);
  const deliveries: Messages["deliveries"] = [];
  for (const key of keys) deliveries.push(await getDelivery(ctx, { id: formatDeliveryId(key) }));
  const last = only(
    await db.query<Record<"sent" | "opened" | "clicked", Date | null>>(sql`
      select max(last_opened_at) as opened, max(last_clicked_at) as clicked, greatest(
        (select max(last_sent_at) from belfry.past_receipts where ${theirs}),
        (select max(sent_at) from belfry.deliveries where ${theirs} and state in ('sent', 'delivered'))) as sent
      from belfry.recipient_engagement where ${theirs}`),
  );
  return {
    notifications: await readExplained(
      ctx,
      sends.map(({ id }) => id),
      await readTimeWords(ctx),
    ),
    deliveries,
    lastSentAt: last.sent?.toISOString() ?? null,
    lastOpenedAt: last.opened?.toISOString() ?? null,
    lastClickedAt: last.clicked?.toISOString() ?? null,
    pastCampaigns: await db.query(sql`
      select campaign_id, array_agg(distinct step) as steps from belfry.past_campaign_reach
      where recipient_ids && ${ids}::bigint[] group by 1 order by 1 desc`),
  };
}
