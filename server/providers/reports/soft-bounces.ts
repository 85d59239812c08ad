import { dayMs } from "#server/platform/time/durations.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";

/** What became of one email to an address. Failures that were not the mailbox's doing say nothing, and are left out. */
export interface Attempt {
  sentAt: number;
  /** "silent": accepted, and nothing heard since. "bounced" also marks an earlier run that has been acted on. */
  outcome: "soft" | "silent" | "arrived" | "bounced";
}

const minBounces = 3;
const minSpanMs = 3 * dayMs;
/** Enough for days of mail to a busy address. */
const historySize = 500;

/** Whether the latest emails all bounced softly, over days. Newer ones may still be on their way to bouncing. */
export function keepsBouncing(attempts: Attempt[]): boolean {
  const newestFirst = attempts.toSorted((a, b) => b.sentAt - a.sentAt);
  const heardOf = newestFirst.slice(newestFirst.findIndex(({ outcome }) => outcome !== "silent"));
  const end = heardOf.findIndex(({ outcome }) => outcome !== "soft");
  const run = end === -1 ? heardOf : heardOf.slice(0, end);
  return run.length >= minBounces && (run[0]?.sentAt ?? 0) - (run.at(-1)?.sentAt ?? 0) >= minSpanMs;
}

/** Read from the ledger, so that the sends and reports which succeed have nothing to keep count of. */
export function attemptsTo(db: Queryable, recipientId: number, address: string): Promise<Attempt[]> {
  return db.query<Attempt>(sql`
    select * from (
      select belfry.ms(sent_at) as sent_at, case
        when state = 'bounced' then 'bounced'
        when state = 'delivered' or e.engaged then 'arrived'
        when state = 'sent' then 'silent'
        when e.soft then 'soft' end as outcome
      from (
        select notification_id, id, state, sent_at from belfry.deliveries
        where recipient_id = ${recipientId} and channel = 'email' and address = ${address} and sent_at is not null
        order by notification_id desc limit ${historySize}
      ) d cross join lateral (
        select bool_or(type in ('opened', 'clicked')) as engaged, bool_or(detail ->> 'soft' = 'true') as soft
        from belfry.delivery_events where notification_id = d.notification_id and delivery_id = d.id
      ) e
    ) a where outcome is not null`);
}
