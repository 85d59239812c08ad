import type { Drip } from "./drip.ts";
import type { Plan } from "./plan.ts";
import { localOpening, type Span, windowSpan } from "#server/platform/time/schedule.ts";
import { recipientZone } from "#server/ledger/rules/sending-window.ts";
import { sum } from "#server/platform/base/collections.ts";

/** The people of one time zone in one part of the audience. In an A/B test, `main` gets the winner. */
export interface Cohort {
  key: string;
  part: "test" | "main" | "held_out";
  zone: string;
  size: number;
  /** In milliseconds. Missing while it waits for a winner, and for ever if it is held out. */
  opensAt?: number;
}

/** How many of each cohort a channel has taken. */
export type Positions = Record<string, number>;

export function sizeOf(cohorts: Cohort[], part?: Cohort["part"]): number {
  return sum(cohorts.filter((cohort) => !part || cohort.part === part).map((cohort) => cohort.size));
}

export function leftIn(cohort: Cohort, positions: Positions): number {
  return cohort.part === "held_out" ? 0 : cohort.size - (positions[cohort.key] ?? 0);
}

export function remaining(cohorts: Cohort[], positions: Positions, part?: Cohort["part"]): number {
  return sum(cohorts.map((cohort) => (!part || cohort.part === part ? leftIn(cohort, positions) : 0)));
}

/** Lets some cohorts go from `now`, or from each zone's local time. All are kept in order of opening. */
export function openCohorts(
  plan: Plan,
  cohorts: Cohort[],
  which: (cohort: Cohort) => boolean,
  now: number,
): Cohort[] {
  const { schedule } = plan;
  const opening = (zone: string): number =>
    schedule.type === "local" ? localOpening(schedule.at, zone, now) : now;
  const order = (cohort: Cohort): number => cohort.opensAt ?? Number.MAX_SAFE_INTEGER;
  return cohorts
    .map((cohort) => (which(cohort) ? { ...cohort, opensAt: opening(cohort.zone) } : cohort))
    .toSorted((a, b) => order(a) - order(b));
}

export function openPart(plan: Plan, cohorts: Cohort[], part: Cohort["part"], now: number): Cohort[] {
  return openCohorts(plan, cohorts, (cohort) => cohort.part === part, now);
}

/** Gives the period in which a cohort may next be sent. `now` must never go back from one call to the next. */
export function timetable(plan: Plan): (cohort: Cohort, now: number) => Span {
  const { window } = plan;
  const spans = new Map<string, Span>();
  return (cohort, now) => {
    const from = Math.max(cohort.opensAt ?? Infinity, now);
    if (!window || from === Infinity) return { opens: from, closes: Infinity };
    const zone = window.timeZone === recipientZone ? cohort.zone : window.timeZone;
    const key = from === now ? zone : `${zone} ${from}`;
    let span = spans.get(key);
    if (!span || span.closes <= from) {
      span = windowSpan(window, zone, from);
      spans.set(key, span);
    }
    return { opens: Math.max(span.opens, from), closes: span.closes };
  };
}

/** The rate at which `people` take the plan's `spreadHours`. */
export function spreadRateFor(plan: Plan, people: number): number | null {
  return plan.spreadHours ? Math.max(1, people) / (plan.spreadHours * 3600) : null;
}

export function dripOf({ plan, spreadRate }: { plan: Plan; spreadRate: number | null }): Drip {
  return { ratePerSecond: spreadRate ?? plan.ratePerSecond, burst: plan.burst, warmUp: plan.warmUp };
}
