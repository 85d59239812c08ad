import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { instantSchema, keySchema, timestampSchema } from "#server/platform/text/schemas.ts";
import { deliveryStateSchema } from "#server/ledger/deliveries/counts.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { abTestResult, abTestResultSchema } from "./ab-test.ts";
import { byId } from "../plan/plan.ts";
import { readSamples, sampleSchema } from "../run/totals.ts";
import { findCampaigns, readCampaign } from "../plan/store.ts";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { requireKept } from "#server/ledger/deliveries/partitions.ts";
import { listedPeople, personSchema } from "../plan/people.ts";
import { type EngagementKind, engagementKinds } from "../plan/vocabulary.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { readCampaignName } from "../plan/audit.ts";

const outcomeSchema = z.object({
  channel: channelSchema,
  state: deliveryStateSchema,
  reason: z.string().nullable(),
  count: z.number(),
});

/** `url` ends in `?` when it stands for all the addresses that differ only after it. */
const linkSchema = z.object({ url: z.string(), clicks: z.number() });

const topLinks = 20;
/** A page that is linked with more different queries than this has a link for each person. */
const mostQueries = 20;

/** The campaign's id and, if it recurs, those of its runs. */
export function withRuns(id: number): Sql {
  return sql`array(select id from belfry.campaigns where id = ${id} or series_id = ${id})`;
}

/** Rows of (link, url, count), in which `url` is the line of the report that the link is counted under. */
function groupedLinks(id: number): Sql {
  return sql`
    select link, count, case when count(*) over (partition by page) > ${mostQueries} then page || '?' else url end as url
    from (
      select link, url, sum(count) as count, split_part(url, '?', 1) as page from belfry.campaign_links
      where campaign_id = any(${withRuns(id)}) group by link, url
    ) links`;
}

export const getReport = operation({
  permission: "read",
  input: byId,
  output: z.object({
    outcomes: z.array(outcomeSchema),
    /** Running totals, at each time that one of them changed. */
    series: z.array(sampleSchema.extend({ at: timestampSchema })),
    links: z.array(linkSchema),
    abTest: abTestResultSchema.nullable(),
  }),
  async run(ctx, { id }) {
    const { db } = ctx;
    const campaign = await readCampaign(db, id);
    const [outcomes, samples, links, abTest] = await Promise.all([
      db.query<z.output<typeof outcomeSchema>>(sql`
        select channel, state, reason, sum(count) as count from belfry.delivery_counts
        where campaign_id = any(${withRuns(id)}) group by 1, 2, 3 having sum(count) > 0 order by 1, 2, 4 desc`),
      readSamples(db, id),
      db.query<z.output<typeof linkSchema>>(sql`
        select url, sum(count) as clicks from (${groupedLinks(id)}) grouped
        group by url order by 2 desc, 1 limit ${topLinks}`),
      abTestResult(ctx, campaign),
    ]);
    const series = samples.map(({ at, counts }) => ({ at: at.toISOString(), ...counts }));
    return { outcomes, series, links, abTest };
  },
});

/** The intents of a campaign and its runs, in order; with `template`, those of that variant. */
async function intentsOf(ctx: Ctx, id: number, template?: string): Promise<Map<number, string>> {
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
