import { enqueueDeliveries } from "#server/ledger/backlog/backlog.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import { cameToNothing, transition } from "#server/ledger/deliveries/transitions.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Timer } from "#server/platform/runtime/timer.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { quickestPersonMs } from "#server/content/tracking/machines.ts";

interface Step extends Pick<
  Delivery,
  "notificationId" | "id" | "lane" | "channel" | "state" | "reason" | "dueAt" | "expiresAt"
> {
  seconds: number;
  /** The caller set its deadline, which nothing moves. */
  hasDeadline: boolean;
}

/**
 * Those of the notifications that a person has read or clicked, on any channel. An email provider's own tracking
 * does not tell people from scanners and privacy proxies, so only its unhurried clicks count.
 */
export async function seenAmong(db: Queryable, notificationIds: number[]): Promise<Set<number>> {
  if (notificationIds.length === 0) return new Set();
  const rows = await db.query<{ id: number }>(sql`
    select n.id from unnest(${notificationIds}::bigint[]) as n(id) where exists (
      select from belfry.delivery_events e
      join belfry.deliveries d on d.notification_id = n.id and d.id = e.delivery_id
      where e.notification_id = n.id and e.type in ('opened', 'clicked') and (
        d.channel <> 'email' or e.provider_id is null
        or e.type = 'clicked' and e.at >= d.sent_at + ${quickestPersonMs} * interval '1 ms')
      offset 0)`);
  return new Set(rows.map(({ id }) => id));
}

function loadSteps(tx: Queryable, notificationIds: number[]): Promise<Step[]> {
  return tx.query<Step>(sql`
    select d.*, (select expires_at is not null from belfry.notifications where id = n.id) as has_deadline
    from unnest(${notificationIds}::bigint[]) as n(id), lateral (
      select notification_id, id, lane, channel, state, reason, escalation_seconds as seconds,
        belfry.ms(due_at) as due_at, belfry.ms(expires_at) as expires_at
      from belfry.deliveries where notification_id = n.id offset 0
    ) d`);
}

function isWaiting({ state, reason, dueAt }: Step, now: number): boolean {
  return state === "queued" && reason === "escalation" && dueAt > now;
}

/** The next step of one escalation, if every delivery of the step before it has come to nothing. */
function overdue(steps: Step[], now: number): Step[] {
  const waiting = steps.filter((step) => isWaiting(step, now));
  const next = Math.min(...waiting.map((step) => step.seconds));
  const previous = Math.max(...steps.map((step) => step.seconds).filter((seconds) => seconds < next));
  const before = steps.filter((step) => step.seconds === previous);
  return before.length > 0 && before.every((step) => cameToNothing.has(step.state))
    ? waiting.filter((step) => step.seconds === next)
    : [];
}

/** A waiting step has a row of the backlog to itself. Whoever removes that decides what becomes of the step. */
async function takeOutOfBacklog(tx: Queryable, steps: Step[]): Promise<Step[]> {
  if (steps.length === 0) return [];
  const rows = steps.map((step) => ({ ...step, due: new Date(Math.min(step.dueAt, step.expiresAt)) }));
  const taken = await tx.query<{ id: number }>(sql`
    delete from belfry.backlog where id = any(array(
      select b.id from json_to_recordset(${JSON.stringify(rows)})
        as s(id bigint, lane belfry.lane, channel text, due timestamptz),
      lateral (
        select id from belfry.backlog
        where owner is null and lane = s.lane and step = s.channel and due_at = s.due and delivery_ids = array[s.id]
        offset 0
      ) b))
    returning delivery_ids[1] as id`);
  const ids = new Set(taken.map(({ id }) => id));
  return steps.filter(({ id }) => ids.has(id));
}

async function bringForward(tx: Queryable, steps: Step[], now: number): Promise<void> {
  const moves = steps.map((key) => {
    const expiresAt = key.hasDeadline ? key.expiresAt : key.expiresAt - (key.dueAt - now);
    return { key, set: { dueAt: now, expiresAt, reason: null } };
  });
  const moved = await transition(tx, "defer", moves);
  const events = moved.map(({ key }) => ({ key, at: new Date(now), type: "escalated" as const }));
  await addEvents(tx, events);
  await enqueueDeliveries(
    tx,
    moved.map(({ key }) => ({ ...key, campaignId: null, dueAt: now })),
  );
}

async function removeChecks(db: Queryable, notificationIds: number[]): Promise<void> {
  await db.query(sql`
    delete from belfry.escalation_checks where ctid = any(array(
      select ctid from belfry.escalation_checks where notification_id = any(${notificationIds}::bigint[])
      for update skip locked))`);
}

async function review(ctx: Ctx, tx: Queryable, notificationIds: number[]): Promise<void> {
  await removeChecks(tx, notificationIds);
  const now = ctx.clock.now().getTime();
  const [steps, seen] = await Promise.all([loadSteps(tx, notificationIds), seenAmong(tx, notificationIds)]);
  const due = [...groupBy(steps, (step) => step.notificationId)].flatMap(([id, own]) =>
    seen.has(id) ? own.filter((step) => isWaiting(step, now)) : overdue(own, now),
  );
  const changing = await takeOutOfBacklog(tx, due);
  const stopped = changing.filter((step) => seen.has(step.notificationId));
  const hurried = changing.filter((step) => !seen.has(step.notificationId));
  const moves = stopped.map((key) => ({ key, set: { reason: "already_seen" as const, claimedAt: now } }));
  await transition(tx, "cancel", moves);
  await bringForward(tx, hurried, now);
}

/** Stops the escalations that were read, and moves on those whose step came to nothing. */
export const escalationTimer: Timer = {
  // A check is due at once, and the table's trigger sets the timer.
  task: "escalation_check",
  waiting: sql`select notification_id as id, 'epoch'::timestamptz as due_at from belfry.escalation_checks`,
  batchSize: 500,
  fire: review,
  // Its next step still goes at its own time, and only if nothing has been read by then.
  giveUp: (ctx, notificationId) => removeChecks(ctx.db, [notificationId]),
};
