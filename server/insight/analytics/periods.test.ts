import fc from "fast-check";
import { expect, it } from "vitest";
import { boundsOf, quarterMs, spansOf, startOf } from "./calendar.ts";
import { chosenPeriods } from "./periods.ts";

/** Each zone with a day on which its clocks change: at midnight, by half an hour, or at an odd offset. */
const changes = [
  ["Europe/Paris", "2027-03-28"],
  ["America/Havana", "2027-11-07"],
  ["America/Havana", "2027-03-14"],
  ["America/Santiago", "2027-04-04"],
  ["Australia/Lord_Howe", "2027-10-03"],
  ["Australia/Lord_Howe", "2027-04-04"],
  ["Pacific/Chatham", "2027-04-04"],
] as const;

const periods = fc
  .tuple(
    fc.constantFrom(...changes),
    fc.oneof(fc.nat(200), fc.nat(9000)),
    fc.oneof(fc.nat(300), fc.nat(9000)),
  )
  .map(([[zone, day], before, length]) => {
    const from = Date.parse(day) + (100 - before) * quarterMs;
    return { zone, period: { from, to: from + (length + 1) * quarterMs } };
  });

it("covers any period exactly once, with days and months that start where the tallies' do", () => {
  fc.assert(
    fc.property(periods, ({ zone, period }) => {
      const spans = spansOf(period, zone);
      expect([period.from, ...spans.map(({ to }) => to)]).toEqual([
        ...spans.map(({ from }) => from),
        period.to,
      ]);
      for (const { grain, from, to } of spans) {
        if (grain === "quarter") continue;
        expect(startOf(grain, from + quarterMs * 5, zone)).toBe(from);
        expect(startOf(grain, to, zone)).toBe(to);
        expect(startOf(grain, to - 1, zone)).toBeLessThan(to);
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});

it.each(changes)("steps through every hour and day in %s around %s", (zone, day) => {
  const period = { from: Date.parse(day) - 2 * 86_400_000, to: Date.parse(day) + 2 * 86_400_000 };
  const hours = boundsOf(period, "hour", zone);
  const gaps = hours.slice(1).map((at, index) => (at - hours[index]!) / quarterMs);
  expect(gaps.filter((gap) => gap < 1 || gap > 6 || !Number.isInteger(gap))).toEqual([]);
  const dates = boundsOf(period, "day", zone)
    .slice(0, -1)
    .map((at) => new Date(at).toLocaleDateString("sv", { timeZone: zone }));
  expect(new Set(dates).size).toBe(5);
  expect(dates).toHaveLength(5);
});

it("sets a chosen period beside the one before, cut at the same time of day", () => {
  const now = Date.parse("2027-03-30T08:20:00Z");
  const minute = (at: number): string => new Date(at).toISOString().slice(0, 16);
  const chosen = (choice: Partial<Parameters<typeof chosenPeriods>[0]>): string => {
    const { previous, current } = chosenPeriods({ range: "7d", ...choice }, now, "Europe/Paris");
    return [previous, current].map(({ from, to }) => `${minute(from)}/${minute(to)}`).join(" ");
  };
  const oneDay = { from: "2027-03-28", to: "2027-03-28" };
  expect(chosen({})).toBe("2027-03-16T23:00/2027-03-23T09:30 2027-03-23T23:00/2027-03-30T22:00");
  expect(chosen({ range: "24h" })).toBe(
    "2027-03-28T09:00/2027-03-29T08:30 2027-03-29T09:00/2027-03-30T09:00",
  );
  expect(chosen(oneDay)).toBe("2027-03-26T23:00/2027-03-27T23:00 2027-03-27T23:00/2027-03-28T22:00");
  expect(() => chosen({ ...oneDay, from: "2027-03-29" })).toThrow(
    "The first day must not be after the last.",
  );
});
