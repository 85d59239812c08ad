// Lists and engagement are kept outside the recipient's row, so a condition on them is a set of people.
import type { DateTime } from "luxon";
import { empty, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Condition } from "./filter.ts";
import { periodOf } from "./dates.ts";

type Step = "received" | "opened" | "clicked";

const lastTimes = { opened: raw("last_opened_at"), clicked: raw("last_clicked_at") };
const received = sql`select recipient_id from belfry.deliveries where state in ('sent', 'delivered')`;
const receivedLongAgo = sql`select recipient_id from belfry.past_receipts`;

function subscribers({ op, value }: Condition): Sql {
  const lists = op === "exists" ? empty : sql`where key = any(${[value].flat().map(String)}::text[])`;
  return sql`
    select recipient_id from belfry.list_members
    where state = 'subscribed' and list_id = any(array(select id from belfry.lists ${lists}))`;
}

/** A recurring campaign stands for all its runs. */
function engagedIn(step: Step, campaignIds: number[]): Sql {
  const runs = sql`from belfry.campaigns where id = any(${campaignIds}::int[]) or series_id = any(${campaignIds}::int[])`;
  const intents = sql`array(select unnest(notification_ids) ${runs})`;
  const past = sql`
    select unnest(recipient_ids) as recipient_id from belfry.past_campaign_reach
    where step = ${step} and campaign_id in (select id ${runs})`;
  if (step === "received") return sql`${past} union all ${received} and notification_id = any(${intents})`;
  return sql`
    ${past} union all
    select d.recipient_id from belfry.engagements e
    join belfry.deliveries d on d.notification_id = e.notification_id and d.id = e.delivery_id
    where e.kind = ${step} and e.notification_id = any(${intents}) and d.notification_id = any(${intents})`;
}

function engaged(step: Step, condition: Condition, now: DateTime): Sql {
  if (condition.op === "in") return engagedIn(step, [condition.value].flat().map(Number));
  const since = condition.op === "exists" ? undefined : periodOf(condition, now).from.toJSDate();
  if (step === "received") {
    return since
      ? sql`${receivedLongAgo} where last_sent_at >= ${since} union all ${received} and sent_at >= ${since}`
      : sql`${receivedLongAgo} union all ${received}`;
  }
  return sql`
    select recipient_id from belfry.recipient_engagement
    where ${lastTimes[step]} ${since ? sql`>= ${since}` : sql`is not null`}`;
}

/** Selects the `recipient_id` of those who meet a positive condition, if it is of this kind. */
export function setOf(condition: Condition, now: DateTime): Sql | undefined {
  const { field } = condition;
  if (field === "list") return subscribers(condition);
  const isStep = field === "received" || field === "opened" || field === "clicked";
  return isStep ? engaged(field, condition, now) : undefined;
}

/** Lets Postgres start from a small set, or look up one person. */
export function inSet(set: Sql): Sql {
  return sql`exists (select from (${set}) members where members.recipient_id = r.id)`;
}

/**
 * The same test, against a copy of the set with one bit for each recipient. When everyone is to be tested,
 * that is several times quicker than a join, and under an `or` Postgres could not join at all.
 */
export async function inCopyOfSet(db: Queryable, set: Sql): Promise<Sql> {
  // Nobody has the id 0. Adding it hides from Postgres that ids are unique, so it expects few words and shares the scan.
  const { words } = await db.one<{ words: string }>(sql`
    with filled as materialized (
      select (recipient_id >> 6)::int as word, bit_or(1::bigint << (recipient_id & 63)::int) as bits
      from ((${set}) union all select 0::bigint) members group by 1
    )
    select array(
      select bit_or(bits) from (
        select word, bits from filled union all select generate_series(0, (select max(word) from filled)), 0
      ) without_gaps group by word order by word
    )::text as words`);
  return sql`(((${words}::bigint[])[(r.id >> 6) + 1] >> (r.id & 63)::int) & 1 = 1) is true`;
}
