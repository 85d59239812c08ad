import { dayMs, hourMs } from "#server/platform/time/durations.ts";
import { type Drip, paceOf } from "./drip.ts";
import type { Plan } from "./plan.ts";
import { type Cohort, leftIn, openPart, type Positions, remaining, timetable } from "./cohorts.ts";
import { sum } from "#server/platform/base/collections.ts";

/** A run of one cohort's people, sent evenly over a period. */
export interface Stretch {
  /** The cohort's key, under the name that stored rehearsals have for it. */
  stream: string;
  first: number;
  count: number;
  from: number;
  to: number;
}

export interface Situation {
  plan: Plan;
  drip: Drip;
  cohorts: Cohort[];
  positions: Positions;
  now: number;
  /** What is in the bucket now. */
  tokens: number;
  /** People a second, and a day, that the channel's providers can take. */
  capacity: { perSecond: number; perDay: number };
  /** When an A/B test's share was all sent, if it has been. */
  testEndedAt?: number;
}

/** Beyond this many stretches the end is years away, and is carried forward at the pace so far. */
const maxStretches = 5000;
/** A warm-up's rate is taken as constant while it grows by this much. */
const warmUpStep = 0.02;

/** Works out how one channel's producer will go through its cohorts, windows, drip and quota. */
export function forecast(situation: Situation): { stretches: Stretch[]; endsAt: number } {
  const { plan, drip, capacity } = situation;
  const positions = { ...situation.positions };
  const spanOf = timetable(plan);
  const stretches: Stretch[] = [];
  const total = remaining(situation.cohorts, positions);
  let { cohorts, now } = situation;
  let produced = sum(Object.values(positions));
  let left = total;
  // Only a burst that the author asked for is large enough to matter.
  let tokens = Math.min(drip.burst ?? 0, situation.tokens);
  let quota = { day: -1, used: 0 };

  while (left > 0 && stretches.length < maxStretches) {
    const awaitsWinner = cohorts.some((cohort) => cohort.part === "main" && cohort.opensAt === undefined);
    if (awaitsWinner && remaining(cohorts, positions, "test") === 0) {
      const wait = plan.abTest?.winnerBy === "hand" ? 0 : (plan.abTest?.decideAfterHours ?? 0) * hourMs;
      cohorts = openPart(plan, cohorts, "main", Math.max(now, (situation.testEndedAt ?? now) + wait));
    }
    if (quota.day !== Math.floor(now / dayMs)) quota = { day: Math.floor(now / dayMs), used: 0 };
    if (quota.used >= capacity.perDay) {
      now = (quota.day + 1) * dayMs;
      continue;
    }

    const at = now;
    const next = cohorts
      .filter((cohort) => leftIn(cohort, positions) > 0)
      .map((cohort) => ({ cohort, ...spanOf(cohort, at) }))
      .reduce((first, other) => (other.opens < first.opens ? other : first));
    const pace = paceOf(drip, produced);
    if (next.opens > now) {
      tokens = Math.min(drip.burst ?? 0, tokens + ((next.opens - now) / 1000) * pace.rate);
      now = next.opens;
      continue;
    }

    const burst = Math.floor(tokens);
    const rate = Math.min(burst > 0 ? Infinity : pace.rate, capacity.perSecond);
    const steadySeconds = drip.warmUp ? drip.warmUp.doublingHours * 3600 * warmUpStep : Infinity;
    const seconds = Math.min((next.closes - now) / 1000, steadySeconds);
    const fitting = Math.ceil(Math.min(seconds * rate, capacity.perDay - quota.used));
    const count = Math.min(leftIn(next.cohort, positions), fitting, burst || Infinity);
    tokens -= Math.min(burst, count);
    const first = positions[next.cohort.key] ?? 0;
    const to = Math.min(now + (count / rate) * 1000, next.closes);
    stretches.push({ stream: next.cohort.key, first, count, from: now, to });
    positions[next.cohort.key] = first + count;
    produced += count;
    quota.used += count;
    left -= count;
    now = to;
  }
  const beyond = left === 0 ? 0 : ((now - situation.now) * left) / (total - left);
  return { stretches, endsAt: now + beyond };
}
