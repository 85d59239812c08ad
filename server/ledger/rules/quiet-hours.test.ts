import fc from "fast-check";
import { expect, it } from "vitest";
import { quietUntil } from "./quiet-hours.ts";

const minute = 60_000;
const changes = [
  ["Europe/Berlin", "2027-03-28T01:00Z"],
  ["Europe/Berlin", "2027-10-31T01:00Z"],
  ["America/New_York", "2027-03-14T07:00Z"],
  ["America/Santiago", "2027-04-04T03:00Z"],
  ["Australia/Lord_Howe", "2027-10-02T15:30Z"],
  ["Asia/Kathmandu", "2027-06-01T00:00Z"],
] as const;

const times = fc.nat(95).map((quarter) => new Date(quarter * 15 * minute).toISOString().slice(11, 16));

it("ends when the wall clock first leaves the quiet hours, whatever the clocks do that night", () => {
  const property = fc.property(
    fc.constantFrom(...changes),
    times,
    times,
    fc.integer({ min: -96, max: 24 }),
    ([timeZone, at], from, to, quarters) => {
      const wall = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
      const isQuiet = (time: number): boolean => {
        const now = wall.format(time);
        return from <= to ? from <= now && now < to : from <= now || now < to;
      };
      const start = Date.parse(at) + quarters * 15 * minute;
      let end = start;
      while (isQuiet(end)) end += 15 * minute;
      expect(quietUntil({ from, to }, timeZone, start + 1234)).toBe(end === start ? undefined : end);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 400 });
});

it("ends at the jump when its end is a time that does not exist", () => {
  const end = quietUntil({ from: "22:00", to: "02:30" }, "Europe/Berlin", Date.parse("2027-03-27T22:00Z"));
  expect(end).toBe(Date.parse("2027-03-28T01:00Z"));
});
