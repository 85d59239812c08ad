import { LRUCache } from "lru-cache";
import { DateTime } from "luxon";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import type { Step } from "./vocabulary.ts";

// Times here are milliseconds since 1970.

export const quarterMs = 15 * minuteMs;

export const grains = ["quarter", "day", "month"] as const;
export type Grain = (typeof grains)[number];

/** Half-open, in whole quarter hours. */
export interface Period {
  from: number;
  to: number;
}

/** To whole quarter hours, the projection's finest grain. */
export function widened({ from, to }: Period): Period {
  return { from: Math.floor(from / quarterMs) * quarterMs, to: Math.ceil(to / quarterMs) * quarterMs };
}

function findStart(step: Step, at: number, zone: string): number {
  const start = DateTime.fromMillis(at, { zone }).startOf(step);
  // Where the clocks go back to midnight, as in Havana, the day starts at the first of the two.
  const before = start.minus(1);
  return (step !== "hour" && before.day === start.day ? before.startOf(step) : start).toMillis();
}

/** Time zones are slow to work with, and every chart asks about the same few hundred times. */
const starts = new LRUCache<string, number>({ max: 20_000 });

export function startOf(step: Step, at: number, zone: string): number {
  const key = `${step} ${at} ${zone}`;
  const start = starts.get(key) ?? findStart(step, at, zone);
  starts.set(key, start);
  return start;
}

/** More than the longest of each, and less than two of the shortest. */
const hoursPast: Record<Step, number> = { hour: 1.5, day: 30, week: 180, month: 800 };

/** The start of the step after the one that begins at `start`. */
export function nextStart(step: Step, start: number, zone: string): number {
  return startOf(step, start + hoursPast[step] * hourMs, zone);
}

/** The period's two ends, and the start of each step between them. */
export function boundsOf({ from, to }: Period, step: Step, zone: string): number[] {
  const bounds = [from];
  let at = nextStart(step, startOf(step, from, zone), zone);
  for (; at < to; at = nextStart(step, at, zone)) bounds.push(at);
  return [...bounds, to];
}

/** The whole days or months inside a period. Empty, at the period's end, if there are none. */
function wholeOf(step: "day" | "month", { from, to }: Period, zone: string): Period {
  const start = startOf(step, from, zone);
  const first = Math.min(start === from ? from : nextStart(step, start, zone), to);
  return { from: first, to: Math.max(first, startOf(step, to, zone)) };
}

/** Covers a period exactly, with months where they fit, then days, then quarter hours. */
export function spansOf(period: Period, zone: string): (Period & { grain: Grain })[] {
  const days = wholeOf("day", period, zone);
  const months = wholeOf("month", days, zone);
  const spans = [
    { grain: "quarter", from: period.from, to: days.from },
    { grain: "day", from: days.from, to: months.from },
    { grain: "month", ...months },
    { grain: "day", from: months.to, to: days.to },
    { grain: "quarter", from: days.to, to: period.to },
  ] as const;
  return spans.filter(({ from, to }) => from < to);
}
