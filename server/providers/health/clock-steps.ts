import { breakReservations } from "#server/ledger/backlog/reservations.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { updateHealth, watchProviders } from "./health.ts";

// Limiters and waiting work hold times of day. When the clock is set back, all of those lie in the future, and
// everything would stand still until the clock came round to them again.

const smallestStepMs = 1000;
/** Before it has read its own clock, a process has only other hosts' times to go by, which may differ a little. */
const skewMs = 5000;

/** What waits for its time outside the backlog. */
const otherWaits = [
  ["digest_windows", "closes_at"],
  ["webhook_events", "due_at"],
  ["webhook_endpoints", "resting_until"],
  ["status_polls", "due_at"],
  ["report_mailboxes", "due_at"],
  ["alerts", "announce_at"],
] as const;

const lastReading = perContext((): { at?: number } => ({}));

/** The latest time that any process has left in a limiter. */
async function latestStored({ db }: Ctx): Promise<number> {
  const { at } = await db.one<{ at: number | null }>(sql`
    select greatest(
      (select belfry.ms(max(refilled_at)) from belfry.api_allowances),
      (select max((health #>> '{limiter,recent,second}')::bigint) * 1000 from belfry.provider_health)) as at`);
  return at ?? 0;
}

/** Makes due again what was due at `latest`. Several processes may do this for the same step. */
async function rewind({ db, clock }: Ctx, latest: number): Promise<void> {
  const now = clock.now();
  // Retries and turns that were about to come are looked at early, which does no harm. Scheduled sends are not.
  const soon = new Date(latest + minuteMs);
  for (const provider of await watchProviders(db)) {
    await updateHealth(db, provider, ({ health }) => ({
      ...health,
      limiter: { today: health.limiter.today },
      breaker: {},
      quotaSpentUntil: undefined,
    }));
  }
  await db.query(sql`update belfry.api_allowances set refilled_at = ${now} where refilled_at > ${now}`);
  await db.query(sql`update belfry.campaign_cursors set refilled_at = ${now} where refilled_at > ${now}`);
  await db.query(sql`
    update belfry.campaigns set streams = (
      select jsonb_agg(case when (stream -> 'opensAt')::numeric between ${+now} and ${latest}
        then jsonb_set(stream, '{opensAt}', to_jsonb(${+now}::bigint)) else stream end order by position)
      from jsonb_array_elements(streams::jsonb) with ordinality as s(stream, position))
    where ended_at is null and jsonb_array_length(streams::jsonb) > 0`);
  await db.query(sql`update belfry.workers set seen_at = now() where seen_at > now()`);
  await breakReservations(db, sql`reserved_until > now()`);
  await db.query(sql`
    update belfry.backlog set due_at = ${now}, review_at = ${now}, waiting_since = least(waiting_since, ${now})
    where owner is null and due_at > ${now}
      and due_at <= case step when 'fan-out' then ${new Date(latest)}::timestamptz else ${soon}::timestamptz end`);
  // An alert that opens in the future is neither shown nor announced.
  await db.query(sql`
    update belfry.alerts set opened_at = ${now} where not closed and opened_at > ${now} and opened_at <= ${new Date(latest)}`);
  for (const [table, column] of otherWaits) {
    await db.query(sql`
      update belfry.${raw(table)} set ${raw(column)} = ${now} where ${raw(column)} > ${now} and ${raw(column)} <= ${soon}`);
  }
  await db.query(sql`
    select from belfry_queue.reschedule_jobs(
      array(select id from belfry_queue.jobs where run_at > ${now} and run_at <= ${soon}), run_at => ${now})`);
}

export async function noticeClockSteps(ctx: Ctx): Promise<void> {
  const last = lastReading(ctx);
  const latest = last.at ?? (await latestStored(ctx));
  const now = ctx.clock.now().getTime();
  if (latest - now > (last.at === undefined ? skewMs : smallestStepMs)) {
    ctx.log.warn({ seconds: Math.round((latest - now) / 1000) }, "The clock was set back");
    // The reading is up to one run of this chore old.
    await rewind(ctx, latest + smallestStepMs);
  }
  last.at = now;
}
