import { DateTime, type DurationLike } from "luxon";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { instantSchema } from "#server/platform/text/schemas.ts";
import { nextStart, type Period, startOf, widened } from "./calendar.ts";
import { type Range, ranges, type Step } from "./vocabulary.ts";

export const periodFields = {
  from: instantSchema.optional().describe("24 hours before `to`, if left out."),
  to: instantSchema.optional().describe("Now, if left out. Both are widened to whole quarter hours."),
};

export function periodOf(ctx: Ctx, given: { from?: Date; to?: Date }): Period {
  const end = given.to?.getTime() ?? ctx.clock.now().getTime();
  const from = given.from?.getTime() ?? end - dayMs;
  if (given.to && end <= from) throw invalidField("to", "Must be later than `from`.");
  return widened({ from, to: given.to ? end : Math.max(from, end) + 1 });
}

/** The step that gives a chart of the period a readable number of points. */
export function stepFor({ from, to }: Period): Step {
  const days = (to - from) / dayMs;
  if (days < 2.5) return "hour";
  if (days < 125) return "day";
  return days < 750 ? "week" : "month";
}

const dateSchema = z.iso
  .date("Use a date, such as 2027-03-01.")
  .refine((date) => date >= "2020" && date < "2100", "Use a year from 2020 to 2099.");

/** A period as a person chooses it, in the workspace's zone. Dates win over `range`. */
export const choiceFields = {
  range: z.enum(ranges).default("7d").describe("The latest hours, days or months, with the current one."),
  from: dateSchema.optional().describe("The first day."),
  to: dateSchema.optional().describe("The last day. Today, if left out."),
};

const lengths: Record<Range, DurationLike> = {
  "24h": { hours: 24 },
  "7d": { days: 7 },
  "30d": { days: 30 },
  "90d": { days: 90 },
  "12m": { months: 12 },
};

/**
 * The chosen period, and the one of the same length before it. If the first is still running, the second is cut
 * short at the same time of day, so that like is compared with like.
 */
export function chosenPeriods(
  choice: { range: Range; from?: string; to?: string },
  now: number,
  zone: string,
): { current: Period; previous: Period } {
  const step = choice.range === "24h" && !choice.from && !choice.to ? "hour" : "day";
  const noonOf = (date: string): number => DateTime.fromISO(`${date}T12:00`, { zone }).toMillis();
  const to = nextStart(step, startOf(step, choice.to ? noonOf(choice.to) : now, zone), zone);
  const back = (at: number, by: DurationLike): number =>
    DateTime.fromMillis(at, { zone }).minus(by).toMillis();
  // Counted from within the step, since a day's start may be an hour that another day lacks.
  const stepsBack = (start: number, by: DurationLike): number =>
    startOf(step, back(step === "day" ? start + dayMs / 2 : start, by), zone);

  const preset = step === "day" && choice.range === "24h" ? { days: 1 } : lengths[choice.range];
  const from = choice.from ? startOf("day", noonOf(choice.from), zone) : stepsBack(to, preset);
  if (from >= to) throw invalidField("from", "The first day must not be after the last.");
  const length = step === "hour" ? preset : { days: Math.round((to - from) / dayMs) };

  const soFar = widened({ from: now, to: now + 1 }).to;
  const isRunning = from < soFar && soFar < to;
  const previous = {
    from: stepsBack(from, length),
    to: isRunning ? Math.min(from, back(soFar, length)) : from,
  };
  return { current: { from, to }, previous };
}
