// The parts of a person's export. `tables.ts` gives each to its table.
import { z } from "zod";
import { consentEntrySchema, readConsentHistory } from "#server/audience/consent/history.ts";
import { getPreferences, readPreferences } from "#server/audience/consent/preferences.ts";
import { listSuppressions } from "#server/audience/consent/suppression-list.ts";
import { profileSchema, readProfile } from "#server/audience/recipients/recipients.ts";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import { answerOf, timestampSchema } from "#server/platform/text/schemas.ts";
import { exportItems } from "#server/ledger/inbox/feed.ts";
import { itemSchema } from "#server/ledger/inbox/items.ts";
import { sql } from "#server/platform/db/sql.ts";
import { getDelivery } from "../deliveries/detail.ts";
import { readTimeWords } from "../deliveries/explain.ts";
import { explainedNotificationSchema, readExplained } from "../deliveries/notifications.ts";
import { exported } from "./declaration.ts";
import { isSendTo } from "./holdings.ts";

export const profile = exported(profileSchema.shape, ({ db }, { id }) => readProfile(db, id));

export const preferences = exported({ preferences: getPreferences.output }, async ({ db }, { id }) => ({
  preferences: await readPreferences(db, id),
}));

export const suppressions = exported(
  { suppressions: listSuppressions.output.shape.data },
  async (ctx, { addresses }) => {
    const pages = await Promise.all(addresses.map((address) => listSuppressions(ctx, { address })));
    return { suppressions: pages.flatMap(({ data }) => data) };
  },
);

export const consentHistory = exported(
  { consentHistory: z.array(consentEntrySchema) },
  async ({ db }, { id }) => ({ consentHistory: await readConsentHistory(db, id) }),
);

export const otherAddresses = exported(
  {
    otherAddresses: z
      .array(z.string())
      .describe("Those they used to have, and those that sends were redirected to."),
  },
  async ({ db }, { id }) => {
    const rows = await db.query<{ address: string }>(
      sql`select distinct address from belfry.other_addresses where recipient_id = ${id} order by 1`,
    );
    return { otherAddresses: rows.map(({ address }) => address) };
  },
);

export const inbox = exported({ inbox: z.array(itemSchema) }, async (ctx, { id }) => ({
  inbox: await exportItems(ctx, id),
}));

export const notifications = exported(
  { notifications: z.array(explainedNotificationSchema).describe("What was asked for, sent yet or not.") },
  async (ctx, { ids }) => {
    const sends = await ctx.db.query<{ id: number }>(
      sql`select id from belfry.notifications where ${isSendTo(ctx, ids)}`,
    );
    const sendIds = sends.map(({ id }) => id);
    return { notifications: await readExplained(ctx, sendIds, await readTimeWords(ctx)) };
  },
);

export const deliveries = exported(
  { deliveries: z.array(getDelivery.output).describe("Each with its content and timeline.") },
  async (ctx, { ids }) => {
    const keys = await ctx.db.query<DeliveryKey>(sql`
      select notification_id, id from belfry.deliveries where recipient_id = any(${ids}::bigint[]) order by 1 desc, 2 desc`);
    const found = [];
    for (const key of keys) found.push(await getDelivery(ctx, { id: formatDeliveryId(key) }));
    return { deliveries: found };
  },
);

export const lastSent = exported({ lastSentAt: timestampSchema.nullable() }, async ({ db }, { ids }) => {
  const theirs = sql`recipient_id = any(${ids}::bigint[])`;
  const { at } = await db.one<{ at: Date | null }>(sql`
    select greatest(
      (select max(last_sent_at) from belfry.past_receipts where ${theirs}),
      (select max(sent_at) from belfry.deliveries where ${theirs} and state in ('sent', 'delivered'))) as at`);
  return { lastSentAt: at?.toISOString() ?? null };
});

export const lastEngaged = exported(
  { lastOpenedAt: timestampSchema.nullable(), lastClickedAt: timestampSchema.nullable() },
  async ({ db }, { ids }) => {
    const { opened, clicked } = await db.one<{ opened: Date | null; clicked: Date | null }>(sql`
      select max(last_opened_at) as opened, max(last_clicked_at) as clicked
      from belfry.recipient_engagement where recipient_id = any(${ids}::bigint[])`);
    return { lastOpenedAt: opened?.toISOString() ?? null, lastClickedAt: clicked?.toISOString() ?? null };
  },
);

export const pastCampaigns = exported(
  {
    pastCampaigns: z
      .array(z.object({ campaignId: z.number(), steps: z.array(z.enum(["received", "opened", "clicked"])) }))
      .describe("Those whose deliveries are no longer kept."),
  },
  async ({ db }, { ids }) => ({
    pastCampaigns: await db.query(sql`
      select campaign_id, array_agg(distinct step) as steps from belfry.past_campaign_reach
      where recipient_ids && ${ids}::bigint[] group by 1 order by 1 desc`),
  }),
);

export const rejectedImportRows = exported(
  {
    rejectedImportRows: z.array(z.object({ importId: z.string(), message: z.string(), cells: z.unknown() })),
  },
  async ({ db }, { names }) => ({
    rejectedImportRows: await db.query(sql`
      select import_id, message, cells from belfry.import_rejections where about && ${names}::text[]
      order by import_id, row_number`),
  }),
);

const refusedCall = z.object({ at: timestampSchema, template: z.string().nullable(), message: z.string() });

export const refusedCalls = exported({ refusedCalls: z.array(refusedCall) }, async (ctx, { names }) => {
  const rows = await ctx.prisma.refusedCall.findMany({
    where: { about: { hasSome: names } },
    orderBy: { id: "desc" },
  });
  return { refusedCalls: rows.map((row) => answerOf(refusedCall, row)) };
});

const auditEntry = z.object({
  at: timestampSchema,
  action: z.string(),
  changes: z.unknown(),
  details: z.unknown(),
});

export const auditEntries = exported(
  {
    auditEntries: z
      .array(auditEntry)
      .optional()
      .describe("What the audit log says of them. It is there only for a caller who may read that log."),
  },
  async ({ db, actor }, { ids, addresses }) => {
    if (!actor.permissions.includes("audit:read")) return {};
    const entries = await db.query<z.output<typeof auditEntry>>(sql`
      select at, action, p.changes, p.details from belfry.audit_personal p join belfry.audit_log on id = entry_id
      where recipient_id = any(${ids}::bigint[]) or address = any(${addresses}::text[]) order by id desc`);
    return { auditEntries: entries.map((row) => answerOf(auditEntry, row)) };
  },
);
