import { z } from "zod";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { instantSchema, keySchema, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { requireKept } from "#server/ledger/deliveries/partitions.ts";
import { listedPeople, personSchema } from "../plan/people.ts";
import { byId } from "../plan/plan.ts";
import { groupedLinks, withRuns } from "./report.ts";
import { findCampaigns, readCampaign } from "../plan/store.ts";
import { engagementKinds } from "../plan/vocabulary.ts";

/** The intents of a campaign and its runs, in order; with `template`, those of that variant. */
export async function intentsOf(ctx: Ctx, id: number, template?: string): Promise<Map<number, string>> {
  const { db } = ctx;
  await readCampaign(db, id);
  const runs = await findCampaigns(db, sql`id = any(${withRuns(id)})`, sql`order by id`);
  const intents = runs.flatMap(({ notificationIds, content }) =>
    notificationIds.map((intent, index) => [intent, content?.variants[index]?.template ?? ""] as const),
  );
  const ids = intents.map(([intent]) => intent);
  await requireKept(ctx, "The list of whom this campaign reached", ids);
  return new Map(intents.filter(([, key]) => key === (template ?? key)));
}

/** The deliveries behind an engagement count. With `kind=clicked`, `link` narrows it to a line of the report. */
export const listEngaged = operation({
  permission: "read",
  input: byId.extend({
    kind: z.enum(engagementKinds),
    link: z.string().max(2000).optional(),
    template: keySchema.optional(),
    channel: channelSchema.optional(),
    to: instantSchema.optional().describe("Only deliveries created before this time."),
    ...pageFields(z.tuple([z.int(), z.string().max(32), z.int()])),
  }),
  output: pageOf(
    z.object({ deliveryId: z.string(), at: timestampSchema, recipient: personSchema.nullable() }),
  ),
  async run(ctx, { id, kind, link, template, channel, to, limit, cursor }) {
    const { db } = ctx;
    const intents = [...(await intentsOf(ctx, id, template)).keys()];
    const [afterIntent, afterLink, afterId] = cursor ?? [0, "", 0];
    const wanted =
      link === undefined
        ? sql`kind = ${kind} and link = ''`
        : sql`kind = 'followed_link' and link = any(array(select link from (${groupedLinks(id)}) l where url = ${link}))`;
    const narrowed =
      (to ?? channel)
        ? sql`and (
            select created_at < coalesce(${to ?? null}::timestamptz, 'infinity') and channel = coalesce(${channel ?? null}, channel)
            from belfry.deliveries d where d.notification_id = g.notification_id and d.id = g.delivery_id)`
        : empty;
    const rows = await db.query<DeliveryKey & { link: string; at: Date; recipientId: number | null }>(sql`
      select e.*, (
        select recipient_id from belfry.deliveries d where d.notification_id = e.notification_id and d.id = e.id
      ) as recipient_id
      from (
        select notification_id, link, delivery_id as id, at from belfry.engagements g
        where notification_id = any(${intents}) and ${wanted} ${narrowed}
          and (notification_id, link, delivery_id) > (${afterIntent}, ${afterLink}, ${afterId})
        order by notification_id, kind, link, delivery_id limit ${limit + 1}
      ) e`);
    const recipientIds = rows.map((row) => row.recipientId ?? 0);
    const people = await listedPeople(db, recipientIds);
    return toPage(
      rows,
      limit,
      (row) => ({
        deliveryId: formatDeliveryId(row),
        at: row.at.toISOString(),
        recipient: people.get(row.recipientId ?? 0) ?? null,
      }),
      (row) => [row.notificationId, row.link, row.id],
    );
  },
});
