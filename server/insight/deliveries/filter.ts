import { z } from "zod";
import { unrolled } from "../analytics/read.ts";
import { conditionOn, scopeCondition, scopeSchema } from "../analytics/scope.ts";
import { none, otherDomains } from "../analytics/vocabulary.ts";
import { engagementKinds } from "#server/sending/campaigns/plan/vocabulary.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { instantSchema } from "#server/platform/text/schemas.ts";
import { deliveryStateSchema } from "#server/ledger/deliveries/counts.ts";
import { allOf, join, type MaybeSql, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { deliveryReasons } from "#server/ledger/deliveries/states.ts";
import { findRecipientId } from "#server/audience/people/identity.ts";
import { needlesFor, recipientHolds } from "#server/audience/people/search-index.ts";
import { match, type Matches } from "../look-up/match.ts";
import { parseNotificationId } from "#server/channels/messages/ids.ts";
import { pastedTextSchema } from "../look-up/pasted-text.ts";

export const deliveryFilterSchema = scopeSchema
  .extend({
    q: pastedTextSchema.describe("Anything that `GET /search` takes."),
    recipient: z.string().max(255),
    notification: z.string().max(40),
    provider: scopeSchema.shape.provider.unwrap().nullable(),
    state: z
      .string()
      .transform((text) => text.split(",").map((state) => state.trim().toLowerCase()))
      .pipe(z.array(deliveryStateSchema))
      .describe("One state, or several with commas between them."),
    reason: z.enum([...deliveryReasons, none]).describe("A reason, or `-` for none."),
    engagement: z.enum(engagementKinds),
    from: instantSchema.describe("Created at or after this time."),
    to: instantSchema.describe("Created before this time."),
  })
  .partial();
type DeliveryFilter = z.output<typeof deliveryFilterSchema>;

/** A filter as conditions on `belfry.deliveries d`, sorted by what can answer them. */
export interface Conditions {
  /** The few that belong to some people or notifications, which an index finds at once. */
  named: Sql[];
  /** Answered by the index on time. They hold for the projection too. */
  indexed: Sql[];
  /** Answered by the row. They hold for the projection too. */
  counted: Sql[];
  /** Answered by the row. Each comes with a test of whether the quarter hour `d.bucket` may hold a match. */
  tallied: { row: Sql; bucket: Sql }[];
}

/** Each person is a look-up in every day of the ledger. For more partial matches than this, each delivery is tested instead. */
const maxMatches = 100;

function given(...conditions: MaybeSql[]): Sql[] {
  return conditions.flatMap((condition) => condition || []);
}

/** A send that was merged into a digest stands for the digest. */
async function intentsBehind(
  db: Queryable,
  ids: number[],
): Promise<{ id: number; campaignId: number | null }[]> {
  if (ids.length === 0) return [];
  return db.query(sql`
    select coalesce(digest_id, id) as id, campaign_id from belfry.notifications where id = any(${ids}::bigint[])`);
}

/** For the deliveries that some matches stand for. */
export async function conditionsMatching(db: Queryable, matches: Partial<Matches>): Promise<Conditions> {
  const { people, notificationIds = [], copiedIn = [], deliveries = [] } = matches;
  const [intents, copied] = await Promise.all([
    intentsBehind(db, notificationIds),
    intentsBehind(db, copiedIn),
  ]);
  const ways = given(
    people?.size && sql`d.recipient_id = any(${[...people.keys()]}::bigint[])`,
    intents.length > 0 && sql`d.notification_id = any(${intents.map(({ id }) => id)}::bigint[])`,
    copied.length > 0 &&
      sql`d.notification_id = any(${copied.map(({ id }) => id)}::bigint[]) and d.channel = 'email'`,
    ...deliveries.map((key) => sql`d.notification_id = ${key.notificationId} and d.id = ${key.id}`),
  );
  // A campaign's intent has too many deliveries to sort, but the projection knows when they were made.
  const campaignId = ways.length === 1 && intents.length === 1 && intents[0]?.campaignId;
  return {
    named: [join([sql`false`, ...ways], " or ", "(", ")")],
    indexed: given(campaignId && sql`d.campaign_id = ${campaignId}`),
    counted: [],
    tallied: [],
  };
}

/** A recurring campaign stands for all its runs. An index keeps its order under a range, but not under a list. */
async function ofCampaign(db: Queryable, campaign: number): Promise<{ range: Sql; list: Sql }> {
  const runs = await db.query<{ id: number }>(sql`
    select id from belfry.campaigns where ${campaign} in (id, series_id) order by id`);
  const ids = runs.map(({ id }) => id);
  return {
    range: sql`d.campaign_id between ${ids[0] ?? null} and ${ids.at(-1) ?? null}`,
    list: sql`d.campaign_id = any(${ids}::int[])`,
  };
}

function inQuarterWith(cut: "locale" | "domain", condition: Sql): Sql {
  return sql`d.bucket in (
    select bucket from belfry.tallies t where grain = 'quarter' and cut = ${cut} and not timing and ${condition}
    union select bucket from ${unrolled} t where ${condition})`;
}

function ofLocale(locale: string): Conditions["tallied"][number] {
  const condition = scopeCondition({ locale });
  return { row: condition, bucket: inQuarterWith("locale", condition) };
}

/** The tallies count a domain under "other" until it has a name of its own there. */
function ofDomain(domain: string): Conditions["tallied"][number] {
  const its = sql`belfry.mailbox_domain(d.channel, d.address)`;
  const counted = scopeCondition({ domain });
  if (domain === none) return { row: sql`${its} is null`, bucket: inQuarterWith("domain", counted) };
  if (domain === otherDomains) {
    const since = sql`(select json_object_agg(domain, since)::jsonb from belfry.named_domains) ->> ${its}`;
    const row = sql`${its} is not null and coalesce((${since})::timestamptz > d.created_at, true)`;
    return { row, bucket: inQuarterWith("domain", counted) };
  }
  const since = sql`coalesce((select since from belfry.named_domains where domain = ${domain}), 'infinity')`;
  const maybe = sql`(${counted} or t.domain = ${otherDomains} and t.bucket < ${since})`;
  return { row: sql`${its} = ${domain}`, bucket: inQuarterWith("domain", maybe) };
}

function ofAnyoneHolding(part: string): Conditions["tallied"][number] {
  // `offset 0` keeps it a look-up for each row, so that a step's cost does not grow with the audience.
  const row = sql`exists (
    select from belfry.recipients r where r.id = d.recipient_id and ${recipientHolds(needlesFor(part))} offset 0)`;
  return { row, bucket: sql`true` };
}

/** All but `from` and `to`. */
export async function conditionsOf(ctx: Ctx, filter: DeliveryFilter): Promise<Conditions> {
  const { db } = ctx;
  const { q, recipient, campaign, notification, template, provider, state, reason, channel, lane } = filter;
  const { engagement, locale, domain } = filter;
  const runs = typeof campaign === "number" ? await ofCampaign(db, campaign) : undefined;
  const notificationIds = [parseNotificationId(notification ?? "") ?? 0];
  const matches = q ? await match(ctx, q, maxMatches, null) : undefined;
  const commonPart = matches?.commonPart;
  const namings = [
    matches && !commonPart && (await conditionsMatching(db, matches)),
    notification && (await conditionsMatching(db, { notificationIds })),
  ].flatMap((one) => one || []);
  return {
    named: given(
      ...namings.flatMap(({ named }) => named),
      recipient && sql`d.recipient_id = ${(await findRecipientId(db, recipient)) ?? null}`,
    ),
    indexed: given(
      template && sql`d.template_id = (select id from belfry.templates where key = ${template})`,
      campaign === none ? sql`d.campaign_id is null` : runs?.range,
      ...namings.flatMap(({ indexed }) => indexed),
      channel && sql`d.channel = ${channel}`,
      lane && sql`d.lane = ${lane}`,
    ),
    counted: given(
      runs?.list,
      provider !== undefined && conditionOn("provider", provider ?? none),
      state && sql`d.state = any(${state}::belfry.delivery_state[])`,
      reason === none ? sql`d.reason is null` : reason && sql`d.reason = ${reason}`,
      engagement && sql`${engagement} = any(d.engaged)`,
    ),
    tallied: [
      ...(locale ? [ofLocale(locale)] : []),
      ...(domain ? [ofDomain(domain)] : []),
      ...(commonPart ? [ofAnyoneHolding(commonPart)] : []),
    ],
  };
}

export function onRow({ counted, tallied }: Conditions): Sql[] {
  return [...counted, ...tallied.map(({ row }) => row)];
}

export function periodOf({ from, to }: Pick<DeliveryFilter, "from" | "to">): Sql[] {
  return given(from && sql`d.created_at >= ${from}`, to && sql`d.created_at < ${to}`);
}

/** The whole filter as one condition on `belfry.deliveries d`, for a statement that has an index of its own. */
export async function deliveryCondition(ctx: Ctx, filter: DeliveryFilter): Promise<Sql> {
  const conditions = await conditionsOf(ctx, filter);
  return allOf(...conditions.named, ...conditions.indexed, ...onRow(conditions), ...periodOf(filter));
}
