import { DateTime } from "luxon";
import { hourMs, minuteMs } from "./durations.ts";

export const frequencies = ["quarter_hour", "hour", "day", "week", "month"] as const;

export interface Recurrence {
  every: (typeof frequencies)[number];
  time: string;
  weekdays: number[];
  dayOfMonth: number;
  timeZone: string;
  until?: string;
}

/** Local times, as `09:00`. A window whose end is before its start runs past midnight. Monday is 1. */
export interface SendingWindow {
  from: string;
  to: string;
  weekdays?: number[];
}

export interface ZonedWindow extends SendingWindow {
  timeZone: string;
}

/** A start that is later than this is no longer what anyone expects. */
export const graceMs = hourMs;

/** The instant of a wall-clock time. A repeated hour gives its first pass; a skipped one, an hour later. */
export function instantOf(wallTime: string, zone: string): DateTime {
  const candidates = DateTime.fromISO(wallTime, { zone }).getPossibleOffsets();
  return candidates.reduce((first, other) => (other < first ? other : first));
}

/** When the last place on Earth reaches a wall-clock time. */
export function lastInstantOf(wallTime: string): Date {
  return instantOf(wallTime, "UTC-12").toJSDate();
}

/** The calendar days of a zone, from `offset` days after the one that holds `at`. */
function* daysFrom(at: number, zone: string, offset: number): Generator<DateTime, never> {
  const { year, month, day } = DateTime.fromMillis(at, { zone });
  for (let days = offset; ; days++) yield DateTime.utc(year, month, day).plus({ days });
}

function timeOn(day: DateTime, time: string, zone: string): number {
  return instantOf(`${day.toISODate()}T${time}`, zone).toMillis();
}

function fallsOn(day: DateTime, { every, weekdays, dayOfMonth }: Recurrence): boolean {
  if (every === "week") return weekdays.includes(day.weekday);
  return every !== "month" || day.day === Math.min(dayOfMonth, day.endOf("month").day);
}

function following(recurrence: Recurrence, after: number): number {
  const { every, time, timeZone } = recurrence;
  if (every === "quarter_hour" || every === "hour") {
    const period = every === "hour" ? hourMs : 15 * minuteMs;
    const offset = DateTime.fromMillis(after, { zone: timeZone }).offset * minuteMs;
    return (Math.floor((after + offset) / period) + 1) * period - offset;
  }
  const days = daysFrom(after, timeZone, -1);
  for (;;) {
    const day = days.next().value;
    const at = fallsOn(day, recurrence) ? timeOn(day, time, timeZone) : after;
    if (at > after) return at;
  }
}

/** The first occurrence later than `after`, unless the series has ended. */
export function nextOccurrence(recurrence: Recurrence, after: Date): Date | undefined {
  const next = new Date(following(recurrence, after.getTime()));
  return recurrence.until && next > new Date(recurrence.until) ? undefined : next;
}

export interface Span {
  opens: number;
  closes: number;
}

/** The window's opening that holds `at`, or else its next one. */
export function windowSpan(window: SendingWindow, zone: string, at: number): Span {
  const days = daysFrom(at, zone, -1);
  for (;;) {
    const day = days.next().value;
    if (window.weekdays && !window.weekdays.includes(day.weekday)) continue;
    const opens = timeOn(day, window.from, zone);
    const closes = timeOn(window.to > window.from ? day : day.plus({ days: 1 }), window.to, zone);
    if (closes > at && closes > opens) return { opens, closes };
  }
}

/** When a wall-clock time comes in a zone: on its date, or on the first day whose time is not yet missed. */
export function localOpening(wallTime: string, zone: string, from: number): number {
  const planned = instantOf(wallTime, zone).toMillis();
  if (planned >= from - graceMs) return planned;
  const time = wallTime.slice(11);
  return following({ every: "day", time, weekdays: [], dayOfMonth: 1, timeZone: zone }, from - graceMs);
}
