import { z } from "zod";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import type { Channel } from "#server/channels/registry.ts";
import { assumedTopRate, type Capacity } from "../plan/capacity.ts";
import { paceOf, tokensAt } from "../plan/drip.ts";
import { forecast } from "../plan/forecast.ts";
import type { Campaign, Cursor } from "../plan/store.ts";
import { dripOf, remaining, sizeOf } from "../plan/cohorts.ts";
import { sum } from "#server/platform/base/collections.ts";

/** The four counts always add up to `audienceSize`. With several channels, they follow the slowest. */
export const progressSchema = z.object({
  reached: z.number(),
  notYetReached: z.number(),
  heldOut: z.number(),
  erased: z.number(),
  /** Deliveries that have still to be made, over all channels. */
  deliveriesToCome: z.number(),
  /** Deliveries a second, as measured lately. */
  currentRate: z.number().nullable(),
  /** People a second that the drip allows now. */
  dripRate: z.number().nullable(),
  secondsLeft: z.number().nullable(),
  /** Set while it waits for its window, a zone's local time or an A/B test's winner. */
  continuesAt: timestampSchema.nullable(),
});
type Progress = z.output<typeof progressSchema>;

interface Surroundings {
  now: number;
  cursors: Cursor[];
  capacities: Partial<Record<Channel, Capacity>>;
  /** Deliveries made and not yet ended. */
  waiting: number;
  currentRate: number | null;
}

/** When every channel has sent an A/B test's share. */
export function testEndOf(cursors: Cursor[]): number | undefined {
  const ends = cursors.map((cursor) => cursor.testProducedAt?.getTime() ?? Infinity);
  return ends.length === 0 || ends.includes(Infinity) ? undefined : Math.max(...ends);
}

/** The forecast for the rest of a campaign that is sending, on each channel. */
export function forecastsOf(
  campaign: Campaign,
  around: Omit<Surroundings, "waiting">,
): ReturnType<typeof forecast>[] {
  const { plan } = campaign;
  const cohorts = campaign.cohorts ?? [];
  const { now, cursors, currentRate } = around;
  const drip = dripOf(campaign);
  const isFlatOut = !drip.ratePerSecond && !drip.warmUp && !plan.window && plan.schedule.type !== "local";
  // Only a campaign that nothing holds back shows what the installation can do.
  const topRate = (isFlatOut && !plan.abTest && currentRate) || assumedTopRate;

  const testEndedAt = testEndOf(cursors);
  return cursors.map((cursor) => {
    const { channel, positions } = cursor;
    const tokens = tokensAt(cursor, paceOf(drip, sum(Object.values(positions))), new Date(now));
    const { perSecond = Infinity, perDay = Infinity } = around.capacities[channel] ?? {};
    const capacity = { perSecond: Math.min(perSecond, topRate), perDay };
    return forecast({ plan, drip, cohorts, positions, now, tokens, capacity, testEndedAt });
  });
}

function outlook(campaign: Campaign, around: Surroundings): Pick<Progress, "secondsLeft" | "continuesAt"> {
  const { plan, cohorts } = campaign;
  const { now, currentRate } = around;
  if (campaign.state !== "sending" || !cohorts) return { secondsLeft: null, continuesAt: null };
  const forecasts = forecastsOf(campaign, around);
  const producing = Math.max(now, ...forecasts.map(({ endsAt }) => endsAt)) - now;
  const draining = currentRate ? around.waiting / currentRate : 0;
  const next = Math.min(...forecasts.map(({ stretches }) => stretches[0]?.from ?? Infinity));
  const awaitsPerson = plan.abTest?.winnerBy === "hand" && !campaign.decision;
  return {
    // What is left once everyone has a delivery waits for quiet hours or a provider, for a time not known here.
    secondsLeft: awaitsPerson || producing === 0 ? null : Math.ceil(producing / 1000 + draining),
    continuesAt: next > now && next < Infinity && !awaitsPerson ? new Date(next).toISOString() : null,
  };
}

export function progressOf(campaign: Campaign, around: Surroundings): Progress | null {
  const { cohorts } = campaign;
  if (!cohorts) return null;
  const [slowest] = around.cursors
    .map((cursor) => ({ ...cursor, taken: sum(Object.values(cursor.positions)) - cursor.unwritten }))
    .toSorted((a, b) => a.taken - b.taken);
  const { taken = 0, erased = 0, unwritten = 0, positions = {} } = slowest ?? {};
  const { rate } = paceOf(dripOf(campaign), taken);
  const toCome = around.cursors.map((cursor) => remaining(cohorts, cursor.positions) + cursor.unwritten);
  return {
    reached: taken - erased,
    notYetReached: remaining(cohorts, positions) + unwritten,
    heldOut: sizeOf(cohorts, "held_out"),
    erased,
    deliveriesToCome: sum(toCome),
    currentRate: around.currentRate,
    dripRate: Number.isFinite(rate) ? rate : null,
    ...outlook(campaign, around),
  };
}
