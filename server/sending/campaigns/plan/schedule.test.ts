import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, it } from "vitest";
import { forecast } from "./forecast.ts";
import type { Plan } from "./plan.ts";
import {
  graceMs,
  localOpening,
  nextOccurrence,
  type Recurrence,
  windowSpan,
} from "#server/platform/time/schedule.ts";

const options = { seed: 6, numRuns: 60 };
const day = 86_400_000;

/** A zone, and an instant within three days of one of its changes of the clocks. */
const nearChange = fc
  .tuple(
    fc.constantFrom(
      ["Europe/Berlin", "2027-03-28"],
      ["Europe/Berlin", "2027-10-31"],
      ["America/New_York", "2027-11-07"],
      ["America/Santiago", "2027-09-05"],
      ["Australia/Lord_Howe", "2027-04-04"],
      ["Asia/Kathmandu", "2027-06-01"],
    ),
    fc.integer({ min: -3 * day, max: day }),
  )
  .map(([[zone, date], offset]) => ({ zone, at: Date.parse(date) + offset }));

const times = fc.constantFrom("00:00", "00:30", "01:30", "02:00", "02:30", "09:00", "17:45", "23:30");
const clockAt = (at: number, zone: string): string => DateTime.fromMillis(at, { zone }).toFormat("HH:mm");

/** The clocks show `time`, or have just skipped it. */
function shows(at: number, zone: string, time: string): boolean {
  const before = DateTime.fromMillis(at - 2 * graceMs, { zone }).offset;
  return clockAt(at, zone) === time || clockAt(at + before * 60_000, "UTC") === time;
}

const recurrence = (changes: Partial<Recurrence>): Recurrence => ({
  every: "day",
  time: "09:00",
  weekdays: [1],
  dayOfMonth: 1,
  timeZone: "UTC",
  ...changes,
});

it("recurs exactly once on each day, at its time, through every change of the clocks", () => {
  fc.assert(
    fc.property(nearChange, times, ({ zone, at }, time) => {
      const daily = recurrence({ time, timeZone: zone });
      let previous = nextOccurrence(daily, new Date(at)) as Date;
      for (let count = 0; count < 4; count++) {
        const next = nextOccurrence(daily, previous) as Date;
        expect(shows(next.getTime(), zone, time)).toBe(true);
        expect(Math.abs(next.getTime() - previous.getTime() - day)).toBeLessThanOrEqual(graceMs);
        previous = next;
      }
    }),
    options,
  );
});

it("uses a short month's last day, follows a zone's own hours, and stops at its end", () => {
  const next = (changes: Partial<Recurrence>): string | undefined =>
    nextOccurrence(recurrence(changes), new Date("2027-02-01T10:00:00Z"))?.toISOString();
  expect(next({ every: "month", dayOfMonth: 31 })).toBe("2027-02-28T09:00:00.000Z");
  expect(next({ every: "week", weekdays: [1, 4] })).toBe("2027-02-04T09:00:00.000Z");
  expect(next({ every: "hour", timeZone: "Asia/Kolkata" })).toBe("2027-02-01T10:30:00.000Z");
  expect(next({ until: "2027-02-02T08:59:59Z" })).toBeUndefined();
});

it("opens a zone at its local time, never long ago and never more than a day late", () => {
  fc.assert(
    fc.property(nearChange, times, ({ zone, at }, time) => {
      const yesterday = DateTime.fromMillis(at - day, { zone }).toISODate();
      const opening = localOpening(`${yesterday}T${time}`, zone, at);
      expect(shows(opening, zone, time)).toBe(true);
      expect(opening).toBeGreaterThanOrEqual(at - graceMs);
      expect(opening).toBeLessThanOrEqual(at + day);
    }),
    options,
  );
});

it("finds a window open just when the clocks show a time inside it", () => {
  const ends = fc.uniqueArray(fc.constantFrom("04:00", "09:00", "17:45", "22:00"), {
    minLength: 2,
    maxLength: 2,
  });
  fc.assert(
    fc.property(nearChange, ends, ({ zone, at }, [from = "", to = ""]) => {
      const { opens, closes } = windowSpan({ from, to }, zone, at);
      const clock = clockAt(at, zone);
      expect(opens <= at).toBe(from < to ? clock >= from && clock < to : clock >= from || clock < to);
      expect([clockAt(opens, zone), clockAt(closes, zone)]).toEqual([from, to]);
      expect(closes).toBeGreaterThan(at);
    }),
    options,
  );
});

it("forecasts the end from the drip, the window, the provider's rate and its daily quota", () => {
  const now = Date.parse("2027-03-01T08:00:00Z");
  const endOf = (plan: Partial<Plan>, capacity: object = {}): string => {
    const { endsAt } = forecast({
      plan: plan as Plan,
      drip: plan,
      cohorts: [{ key: "main UTC", part: "main", zone: "UTC", size: 36_000, opensAt: now }],
      positions: {},
      now,
      tokens: Infinity,
      capacity: { perSecond: 100, perDay: Infinity, ...capacity },
    });
    return new Date(endsAt).toISOString().slice(8, 16);
  };
  expect(endOf({})).toBe("01T08:06");
  expect(endOf({ ratePerSecond: 1 })).toBe("01T18:00");
  expect(endOf({ ratePerSecond: 1, window: { from: "09:00", to: "13:00", timeZone: "UTC" } })).toBe(
    "03T11:00",
  );
  expect(endOf({ ratePerSecond: 1, burst: 18_000 })).toBe("01T13:03");
  expect(endOf({}, { perDay: 30_000 })).toBe("02T00:01");
});
