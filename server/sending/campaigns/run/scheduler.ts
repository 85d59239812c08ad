import { DateTime } from "luxon";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { setTimer, type Timer } from "#server/platform/runtime/timer.ts";
import { errorDetail } from "#server/channels/adapter/outcomes.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { membersOf } from "../plan/audience.ts";
import { allowedContent, launch, orPause } from "./launch.ts";
import { pauseFor } from "./pause.ts";
import type { Schedule } from "../plan/plan.ts";
import {
  graceMs,
  lastInstantOf,
  localOpening,
  nextOccurrence,
  type Recurrence,
} from "#server/platform/time/schedule.ts";
import { type Campaign, changeCampaign, findCampaigns } from "../plan/store.ts";

/** When the scheduler should first look at it. Throws if its time has gone by. */
export function firstStart(schedule: Schedule, now: Date): Date {
  if (schedule.type === "now") return now;
  if (schedule.type === "recurring") {
    const first = nextOccurrence(schedule, now);
    if (!first) throw invalidField("schedule.until", "It would end before its first run.");
    return first;
  }
  const at = schedule.type === "at" ? new Date(schedule.at) : lastInstantOf(schedule.at);
  if (now.getTime() - at.getTime() > graceMs) {
    throw invalidField("schedule.at", "That time has passed. Choose a later one, or send it now.");
  }
  return schedule.type === "at" && at > now ? at : now;
}

export async function scheduleAt(ctx: Ctx, tx: Queryable, campaignId: number, runAt: Date): Promise<void> {
  await changeCampaign(tx, campaignId, sql`state = 'scheduled', pause = null, starts_at = ${runAt}`);
  await setTimer(ctx, tx, scheduleTimer.task, runAt);
}

/** Goes on to a series' next occurrence. After its last, the series is `sending` until its runs have ended. */
export async function scheduleNext(
  ctx: Ctx,
  tx: Queryable,
  seriesId: number,
  recurrence: Recurrence,
): Promise<void> {
  const next = nextOccurrence(recurrence, ctx.clock.now());
  if (next) await scheduleAt(ctx, tx, seriesId, next);
  else await changeCampaign(tx, seriesId, sql`state = 'sending', pause = null, starts_at = null`);
}

async function startRun(ctx: Ctx, tx: Queryable, series: Campaign, recurrence: Recurrence): Promise<void> {
  const content = await allowedContent(ctx, tx, series);
  const members = await membersOf(ctx, tx, series);
  const [anyone] = await tx.query(sql`select 1 from belfry.recipients r where ${members} limit 1`);
  if (anyone) {
    const now = ctx.clock.now();
    const when = DateTime.fromJSDate(now, { zone: recurrence.timeZone }).setLocale("en");
    const name = `${series.name}, ${when.toFormat("d LLL yyyy HH:mm")}`;
    const run = await tx.one<Pick<Campaign, "id" | "plan">>(sql`
      insert into belfry.campaigns
        (name, state, plan, series_id, seed, confirmed_by, starts_at, created_by, created_at, updated_at)
      select ${name}, 'sending', plan, id, seed, confirmed_by, starts_at, created_by, ${now}, ${now}
      from belfry.campaigns where id = ${series.id} returning id, plan`);
    await launch(ctx, tx, run, content);
  }
  await scheduleNext(ctx, tx, series.id, recurrence);
}

/** When the first of the audience's zones reaches `wallTime`. */
async function firstLocalOpening(
  ctx: Ctx,
  tx: Queryable,
  campaign: Campaign,
  wallTime: string,
): Promise<Date> {
  const { timeZone } = await readSettings(tx);
  const zones = await tx.query<{ zone: string | null }>(
    sql`select distinct r.time_zone as zone from belfry.recipients r where ${await membersOf(ctx, tx, campaign)}`,
  );
  const openings = (zones.length > 0 ? zones : [{ zone: null }]).map(({ zone }) =>
    localOpening(wallTime, zone ?? timeZone, ctx.clock.now().getTime()),
  );
  return new Date(Math.min(...openings));
}

async function begin(ctx: Ctx, tx: Queryable, campaign: Campaign): Promise<void> {
  const { schedule } = campaign.plan;
  if (schedule.type === "recurring") return startRun(ctx, tx, campaign, schedule);
  if (schedule.type === "local") {
    const opening = await firstLocalOpening(ctx, tx, campaign, schedule.at);
    if (opening > ctx.clock.now()) return scheduleAt(ctx, tx, campaign.id, opening);
  }
  return launch(ctx, tx, campaign, await allowedContent(ctx, tx, campaign));
}

/** The row's lock and its state are what keep several workers from starting a campaign twice. */
export const scheduleTimer: Timer = {
  task: "campaign_due",
  waiting: sql`select id, starts_at as due_at from belfry.campaigns where state = 'scheduled'`,
  batchSize: 1,
  async fire(ctx, tx, ids) {
    const campaign = only(await findCampaigns(tx, sql`id = ${only(ids)}`));
    const lateMs = ctx.clock.now().getTime() - Number(campaign.startsAt);
    if (lateMs <= graceMs) return orPause(ctx, tx, campaign, () => begin(ctx, tx, campaign));
    const message =
      "Its start was missed by more than an hour, while no worker ran. Resume it to send it now, or give it a new time.";
    return pauseFor(ctx, tx, campaign, "overdue", message);
  },
  giveUp: (ctx, id, error) =>
    ctx.db.transaction((tx) =>
      pauseFor(ctx, tx, { id }, "cannot_start", `Belfry failed to start it: ${errorDetail(error)}`),
    ),
};
