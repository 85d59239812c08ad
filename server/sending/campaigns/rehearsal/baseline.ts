import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { startsBetween } from "../manage/calendar.ts";
import { assumedTopRate, capacitiesFor, type Capacity } from "../plan/capacity.ts";
import { resolveContent } from "../plan/content.ts";
import { forecast, type Stretch } from "../plan/forecast.ts";
import type { Plan } from "../plan/plan.ts";
import { type Proposal, proposalOf } from "../plan/proposal.ts";
import { peopleFixed, recordReview } from "../plan/reviews.ts";
import { firstStart } from "../run/scheduler.ts";
import { takeSnapshot } from "../plan/snapshot.ts";
import { type Campaign, type CampaignContent, findCampaigns } from "../plan/store.ts";
import { type Cohort, dripOf, remaining, spreadRateFor } from "../plan/cohorts.ts";

/** A start of another campaign, near enough to share a frequency cap with this one. */
export interface NearbyCampaign extends Pick<Campaign, "id" | "name" | "notificationIds"> {
  at: number;
  category: string;
  channels: Channel[];
}

/** What is fixed when a rehearsal begins. Times are milliseconds since 1970. */
export interface Baseline {
  content: CampaignContent;
  cohorts: Cohort[];
  startsAt: number;
  /** When each person's turn would come. */
  stretches: Partial<Record<Channel, Stretch[]>>;
  nearby: NearbyCampaign[];
  /** What a start names, to send only what this rehearsal shows. */
  reviewId?: number;
  /** The conditions that chose its audience. */
  segments?: Proposal["segments"];
}

const mostNearby = 12;

/** `unitsEach` is what one person costs the provider, on average: nothing if suppressed, and more for a long SMS. */
export function forecastChannel(
  plan: Plan,
  { cohorts, startsAt }: Pick<Baseline, "cohorts" | "startsAt">,
  provider: Capacity | undefined,
  unitsEach = 1,
): ReturnType<typeof forecast> {
  const { perSecond = Infinity, perDay = Infinity } = provider ?? {};
  return forecast({
    plan,
    drip: dripOf({ plan, spreadRate: spreadRateFor(plan, remaining(cohorts, {})) }),
    cohorts,
    positions: {},
    now: startsAt,
    tokens: plan.burst ?? 0,
    capacity: { perSecond: Math.min(assumedTopRate, perSecond / unitsEach), perDay: perDay / unitsEach },
  });
}

/** For what would keep a campaign from starting, such as a list that has been deleted. */
export function unlessRefused(error: unknown): undefined {
  if (error instanceof BelfryError) return undefined;
  throw error;
}

async function findNearby(
  ctx: Ctx,
  db: Queryable,
  id: number,
  from: number,
  to: number,
): Promise<NearbyCampaign[]> {
  const { caps } = await readSettings(db);
  const windows = caps.map((cap) => (cap.lane === "promotional" ? cap.windowSeconds * 1000 : 0));
  const reach = Math.max(dayMs, ...windows);
  const now = ctx.clock.now();
  const [earliest, latest] = [new Date(from - reach), new Date(Math.min(to, from + reach) + reach)];

  const others = await findCampaigns(db, sql`id <> ${id} and state in ('scheduled', 'sending')`);
  const starts = others.flatMap((other) => {
    const { schedule } = other.plan;
    // Those whom a once-per-person series has now get its very next run, and no other.
    const once = schedule.type === "recurring" && schedule.oncePerPerson;
    const times = other.startedAt
      ? [now]
      : startsBetween(other, earliest, latest).filter(
          (at) => !once || at.getTime() === other.startsAt?.getTime(),
        );
    return times.map((at) => ({ other, at: at.getTime() }));
  });
  const nearest = starts
    .filter(({ at }) => at >= earliest.getTime())
    .toSorted((a, b) => Math.abs(a.at - from) - Math.abs(b.at - from))
    .slice(0, mostNearby);

  const nearby: NearbyCampaign[] = [];
  for (const { other, at } of nearest.toSorted((a, b) => a.at - b.at)) {
    const content = other.content ?? (await resolveContent(ctx, db, other.plan).catch(unlessRefused));
    if (!content) continue;
    const { category, channels } = content;
    const { name, notificationIds } = other;
    nearby.push({ id: other.id, name, at, category, channels, notificationIds });
  }
  return nearby;
}

export async function fixBaseline(ctx: Ctx, tx: Queryable, campaign: Campaign): Promise<Baseline> {
  const { id, plan } = campaign;
  const now = ctx.clock.now();
  const start = campaign.startsAt ?? firstStart(plan.schedule, now);
  const from = Math.max(start.getTime(), now.getTime());
  const content = await resolveContent(ctx, tx, plan);
  const { channels } = content;
  const proposal = await proposalOf(ctx, tx, { plan, content });
  const cohorts = await takeSnapshot(ctx, tx, campaign, { channels, rehearsal: true, startsAt: from });
  const people = peopleFixed(id, true);
  const review = await recordReview(ctx, tx, id, { purpose: "rehearsed", proposal, people });

  const { sms } = await readSettings(tx);
  const capacities = capacitiesFor(await watchProviders(tx), content.category, sms.dailyBudget);
  const stretches = channels.map(
    (channel) => forecastChannel(plan, { cohorts, startsAt: from }, capacities[channel]).stretches,
  );
  const startsAt = stretches[0]?.[0]?.from ?? from;
  const endsAt = Math.max(startsAt, ...stretches.map((each) => each.at(-1)?.to ?? 0));
  return {
    content,
    cohorts,
    startsAt,
    stretches: Object.fromEntries(channels.map((channel, index) => [channel, stretches[index]])),
    nearby: await findNearby(ctx, tx, id, startsAt, endsAt),
    reviewId: review.id,
    segments: proposal.segments,
  };
}
