import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Campaign } from "../plan/store.ts";
import { sentOf, type Totals } from "./totals.ts";

export const sampleSchema = z.object({
  sent: z.number(),
  delivered: z.number(),
  opened: z.number(),
  clicked: z.number(),
  /** Bounced, failed or unknown. */
  troubled: z.number(),
  suppressed: z.number(),
});
export type Sample = z.output<typeof sampleSchema>;

/** The gap between samples is this share of the campaign's age, so a day needs under a thousand of them. */
const gapShare = 0.01;
/** Opens and clicks go on arriving after the last send. */
const afterlifeMs = 7 * dayMs;
/** How many samples back the current rate is measured from. */
const rateSpan = 5;

export function sampleOf({ counts, engagement }: Totals): Sample {
  return {
    sent: sentOf(counts),
    delivered: counts.delivered,
    opened: engagement.opened,
    clicked: engagement.clicked,
    troubled: counts.bounced + counts.failed + counts.unknown,
    suppressed: counts.suppressed,
  };
}

/** Adds a point to the campaign's chart, unless nothing has changed, and sets the time of the next. */
export async function takeSample(ctx: Ctx, db: Queryable, campaign: Campaign, totals: Totals): Promise<void> {
  const now = ctx.clock.now();
  const gapMs = (now.getTime() - (campaign.startedAt ?? now).getTime()) * gapShare;
  const isOver = campaign.endedAt !== null && now.getTime() - campaign.endedAt.getTime() > afterlifeMs;
  await db.query(sql`
    with turn as (
      update belfry.campaigns set sample_at = ${isOver ? null : new Date(now.getTime() + Math.max(500, gapMs))}
      where id = ${campaign.id} returning id, ${JSON.stringify(sampleOf(totals))}::jsonb as counts
    )
    insert into belfry.campaign_samples select id, ${now}, counts from turn
    where counts is distinct from (
      select counts from belfry.campaign_samples where campaign_id = ${campaign.id} order by at desc limit 1)
    on conflict (campaign_id, at) do update set counts = excluded.counts`);
}

export interface TimedSample {
  at: Date;
  counts: Sample;
}

export function readSamples(db: Queryable, campaignId: number): Promise<TimedSample[]> {
  return db.query(
    sql`select at, counts from belfry.campaign_samples where campaign_id = ${campaignId} order by at`,
  );
}

/** For each campaign that has enough of them, the sample from which to measure its current rate. */
export async function recentSamples(db: Queryable, campaignIds: number[]): Promise<Map<number, TimedSample>> {
  const rows = await db.query<TimedSample & { id: number }>(sql`
    select id, at, counts from unnest(${campaignIds}::int[]) as id cross join lateral (
      select at, counts from belfry.campaign_samples where campaign_id = id order by at desc offset ${rateSpan} limit 1
    ) sample`);
  return new Map(rows.map((row) => [row.id, row]));
}

/** Deliveries dealt with each second since `earlier`, or since the start. */
export function rateSince(earlier: { at: Date; counts?: Sample }, latest: TimedSample): number {
  const handled = (counts?: Sample): number =>
    counts ? counts.sent + counts.troubled + counts.suppressed : 0;
  const seconds = (latest.at.getTime() - earlier.at.getTime()) / 1000;
  return seconds > 0 ? Math.max(0, handled(latest.counts) - handled(earlier.counts)) / seconds : 0;
}
