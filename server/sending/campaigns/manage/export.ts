import { z } from "zod";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { readCampaignName } from "../plan/audit.ts";
import { intentsOf } from "./engaged.ts";
import { byId } from "../plan/plan.ts";
import type { EngagementKind } from "../plan/vocabulary.ts";

const pageSize = 2000;
const texts = ["name", "channel", "address", "locale", "state", "reason"] as const;
const times = ["sentAt", "deliveredAt", "openedAt", "clickedAt", "unsubscribedAt", "complainedAt"] as const;

type Row = Record<(typeof texts)[number], string | null> &
  Record<(typeof times)[number], Date | null> & {
    id: number;
    recipientId: number;
    externalId: string | null;
  };

function firstTime(kind: EngagementKind): Sql {
  return sql`(
    select at from belfry.engagements
    where notification_id = d.notification_id and kind = ${kind} and link = '' and delivery_id = d.id)`;
}

function readPage(db: Queryable, notificationId: number, after: number): Promise<Row[]> {
  return db.query<Row>(sql`
    select d.id, d.recipient_id, r.external_id, r.name, d.channel, d.locale, d.state, d.reason, d.sent_at, d.delivered_at,
      case d.channel when 'email' then coalesce(d.address, r.email) when 'sms' then coalesce(d.address, r.phone) end
        as address,
      ${firstTime("opened")} as opened_at, ${firstTime("clicked")} as clicked_at,
      ${firstTime("unsubscribed")} as unsubscribed_at, ${firstTime("complained")} as complained_at
    from (
      select * from belfry.deliveries where notification_id = ${notificationId} and id > ${after}
      order by id limit ${pageSize}
    ) d
    left join lateral (select * from belfry.recipients where id = d.recipient_id offset 0) r on true
    order by d.id`);
}

async function* pages(db: Queryable, intents: Map<number, string>): AsyncGenerator<CsvCell[][]> {
  for (const [notificationId, template] of intents) {
    let rows = await readPage(db, notificationId, 0);
    while (rows.length > 0) {
      yield rows.map((row) => [
        formatDeliveryId({ notificationId, id: row.id }),
        publicRecipientId({ id: row.recipientId, externalId: row.externalId }),
        template,
        ...texts.map((column) => row[column]),
        ...times.map((column) => row[column]?.toISOString()),
      ]);
      rows = await readPage(db, notificationId, rows.at(-1)?.id ?? 0);
    }
  }
}

/** Every delivery, with its outcome and engagement, as CSV. */
export const exportCampaign = operation({
  permission: "read",
  input: byId,
  output: z.instanceof(Response),
  audit: { action: "campaign.exported", subject: ({ id }) => id, name: readCampaignName },
  async run(ctx, { id }) {
    const header = ["deliveryId", "recipientId", "template", ...texts, ...times].map(inWords);
    return csvResponse(`campaign-${id}.csv`, header, pages(ctx.db, await intentsOf(ctx, id)));
  },
});
