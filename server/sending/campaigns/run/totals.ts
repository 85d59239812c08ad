import { noCounts, type StateCounts } from "#server/ledger/deliveries/counts.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { Channel } from "#server/channels/registry.ts";
import { type EngagementKind, engagementKinds } from "../plan/vocabulary.ts";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import type { Campaign } from "../plan/store.ts";

export interface Totals {
  counts: StateCounts;
  /** The denominator of open and click rates. */
  emailsSent: number;
  engagement: Record<EngagementKind, number>;
}

function noTotals(): Totals {
  const engagement = Object.fromEntries(engagementKinds.map((kind) => [kind, 0])) as Totals["engagement"];
  return { counts: noCounts(), emailsSent: 0, engagement };
}

/** What a provider accepted and has not refused since. */
export function sentOf(counts: StateCounts): number {
  return counts.sent + counts.delivered;
}

/** Pairs each of `ids`, as `owner`, with itself and with each of its runs. */
function withOwners(ids: number[]): Sql {
  return sql`(
    select id as owner, id as campaign_id from unnest(${ids}::int[]) id
    union all select series_id, id from belfry.campaigns where series_id = any(${ids})) owners`;
}

/** Gives the totals of any of `ids`. A recurring campaign's are those of all its runs. */
export async function readTotals(db: Queryable, ids: number[]): Promise<(id: number) => Totals> {
  const totals = new Map(ids.map((id) => [id, noTotals()]));
  const totalsOf = (id: number): Totals => totals.get(id) ?? noTotals();
  if (ids.length === 0) return totalsOf;

  const states = await db.query<{ owner: number; channel: Channel; state: DeliveryState; count: number }>(sql`
    select owner, channel, state, sum(count) as count from ${withOwners(ids)}
    join belfry.delivery_counts using (campaign_id) group by 1, 2, 3`);
  for (const { owner, channel, state, count } of states) {
    totalsOf(owner).counts[state] += count;
    if (channel === "email" && (state === "sent" || state === "delivered"))
      totalsOf(owner).emailsSent += count;
  }
  const engagement = await db.query<{ owner: number; kind: EngagementKind; count: number }>(sql`
    select owner, kind, sum(count) as count from ${withOwners(ids)}
    join belfry.engagement_counts using (campaign_id) group by 1, 2`);
  for (const { owner, kind, count } of engagement) totalsOf(owner).engagement[kind] = count;
  return totalsOf;
}

export const sampleSchema = z.object({
  sent: z.number(),
  delivered: z.number(),
  opened: z.number(),
  clicked: z.number(),
  /** Bounced, failed or unknown. */
  troubled: z.number(),
  suppressed: z.number(),
});
type Sample = z.output<typeof sampleSchema>;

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

interface TimedSample {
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
