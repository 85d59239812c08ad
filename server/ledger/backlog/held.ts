import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import type { DeliveryReason } from "../deliveries/states.ts";
import { transition } from "../deliveries/transitions.ts";
import { type Stream, wake } from "./backlog.ts";

// A message that a rule holds is not looked at before its time. So whatever changes such a rule adds a row to
// `belfry.rule_changes`, and a chore has the messages decided again. Triggers add those for settings, categories,
// templates and campaigns.

const holds: DeliveryReason[] = ["quiet_hours", "frequency_cap", "sending_window", "sms_budget"];
const changesPerRun = 5000;
/** A claim that read the old rule may hold its messages just after the first review. It has ended by the second. */
const secondReviewMs = 10_000;

interface RuleChange {
  recipientId: number | null;
  campaignId: number | null;
}

/** Each change is returned twice: when it is new, and again as it is deleted. */
function takeChanges(tx: Queryable, now: Date): Promise<RuleChange[]> {
  const next = (condition: Sql): Sql => sql`
    id = any(array(select id from belfry.rule_changes where ${condition} limit ${changesPerRun} for update skip locked))`;
  return tx.query<RuleChange>(sql`
    with fresh as (
      update belfry.rule_changes set reviewed_at = ${now} where ${next(sql`reviewed_at is null`)}
      returning recipient_id, campaign_id
    ), reviewed as (
      delete from belfry.rule_changes where ${next(sql`reviewed_at <= ${new Date(now.getTime() - secondReviewMs)}`)}
      returning recipient_id, campaign_id
    ) select * from fresh union select * from reviewed`);
}

const isHeld = sql`state = 'queued' and reason = any(${holds}::text[])`;

/** A condition on the `waiting` rows `b` of the backlog: some member is held by a rule that has changed. */
function concernedBy(changes: RuleChange[], waiting: Sql): Sql {
  const holdsAny = sql`exists (
    select from unnest(b.notification_ids, b.delivery_ids) as k(notification_id, id), lateral (
      select from belfry.deliveries where notification_id = k.notification_id and id = k.id and ${isHeld} offset 0) d)`;
  if (changes.some(({ recipientId, campaignId }) => recipientId === null && campaignId === null))
    return holdsAny;
  // Only the days of the ledger that have something waiting are read.
  const theirs = sql`
    select d.id from unnest(${changes.flatMap(({ recipientId }) => recipientId ?? [])}::bigint[]) as person, lateral (
      select id from belfry.deliveries
      where recipient_id = person and ${isHeld}
        and notification_id >= (select min(sent) from belfry.backlog b, unnest(notification_ids) sent where ${waiting})
      offset 0) d`;
  return sql`(
    b.campaign_id = any(${changes.flatMap(({ campaignId }) => campaignId ?? [])}::int[]) and ${holdsAny}
    or b.id in (select b.id from belfry.backlog b, unnest(delivery_ids) member where ${waiting} and member in (${theirs})))`;
}

/** Makes due at once whatever a changed rule may hold. Those that must still wait are then given a new time. */
async function release(tx: Queryable, changes: RuleChange[], now: Date): Promise<void> {
  const waiting = sql`b.owner is null and b.step <> 'fan-out' and b.due_at > ${now}`;
  const streams = await tx.query<Stream>(sql`
    with hurried as (
      update belfry.backlog b set due_at = ${now}, review_at = ${now}, waiting_since = ${now}
      where ${waiting} and ${concernedBy(changes, waiting)} returning lane, step
    ) select distinct lane, step from hurried`);
  for (const stream of streams) await wake(tx, stream);
}

/** Nothing is decided again while its stream is stopped, so a released message would go on naming the old rule. */
async function clearReasons(
  tx: Queryable,
  changes: RuleChange[],
  { lane, step }: Stream,
  now: Date,
): Promise<void> {
  const due = sql`b.owner is null and b.lane = ${lane} and b.step = ${step} and b.due_at <= ${now}`;
  const released = await tx.query<DeliveryKey>(sql`
    select k.notification_id, k.id
    from (select * from belfry.backlog b where ${due} and ${concernedBy(changes, due)} for update skip locked) taken,
      unnest(taken.notification_ids, taken.delivery_ids) as k(notification_id, id), lateral (
        select from belfry.deliveries where notification_id = k.notification_id and id = k.id and ${isHeld} offset 0) d`);
  const moves = released.map((key) => ({ key, set: { reason: null } }));
  await transition(tx, "defer", moves);
}

/** Acts on the rules that have changed. `isStopped` tells whether a pause or an outage keeps a whole stream waiting. */
export async function reviewHeld(
  ctx: Ctx,
  isStopped: (stream: Stream<Channel>) => Promise<boolean>,
): Promise<void> {
  if ((await ctx.db.query(sql`select from belfry.rule_changes limit 1`)).length === 0) return;
  const now = ctx.clock.now();
  const changes = await ctx.db.transaction(async (tx) => {
    const taken = await takeChanges(tx, now);
    if (taken.length > 0) await release(tx, taken, now);
    return taken;
  });
  if (changes.length === 0) return;
  const streams = await ctx.db.query<Stream<Channel>>(sql`
    select distinct lane, step from belfry.backlog
    where owner is null and due_at <= ${now} and step::text = any(${[...channels]}::text[])`);
  for (const stream of streams) {
    if (await isStopped(stream)) await ctx.db.transaction((tx) => clearReasons(tx, changes, stream, now));
  }
}
