import fc from "fast-check";
import { expect, it } from "vitest";
import {
  type Bucket,
  type Drip,
  firstTokens,
  paceOf,
  refilledBy,
  spend,
  tokensAt,
  wholeTokens,
} from "./drip.ts";

const seed = 6;
const rates = fc.double({ min: 0.01, max: 5000, noNaN: true });
const drips = fc.record({
  ratePerSecond: rates,
  burst: fc.option(fc.integer({ min: 1, max: 3000 }), { nil: undefined }),
});

it("lets out at most the burst plus the rate in any period, whenever and however often it is asked", () => {
  // A negative gap is another host, whose clock is behind.
  const calls = fc.array(fc.record({ gapMs: fc.integer({ min: -300, max: 4000 }), room: fc.nat(3000) }), {
    maxLength: 40,
  });
  fc.assert(
    fc.property(drips, calls, (drip, steps) => {
      const pace = paceOf(drip, 0);
      let bucket: Bucket = { tokens: firstTokens(drip), refilledAt: new Date(0) };
      let now = 0;
      const takes = steps.map(({ gapMs, room }) => {
        now += gapMs;
        const count = Math.min(room, wholeTokens(tokensAt(bucket, pace, new Date(now))));
        bucket = spend(bucket, pace, new Date(now), count);
        return { at: bucket.refilledAt.getTime(), count };
      });
      for (const [index, first] of takes.entries()) {
        let total = 0;
        for (const { at, count } of takes.slice(index)) {
          total += count;
          expect(total).toBeLessThanOrEqual(pace.burst + (pace.rate * (at - first.at)) / 1000 + 1e-6);
        }
      }
    }),
    { seed },
  );
});

function secondsToSend(drip: Drip, people: number, lateMs: number): number {
  let bucket: Bucket = { tokens: firstTokens(drip), refilledAt: new Date(0) };
  for (let now = 0, produced = 0; ;) {
    const pace = paceOf(drip, produced);
    const count = Math.min(people - produced, wholeTokens(tokensAt(bucket, pace, new Date(now))));
    expect(count).toBeGreaterThan(0);
    produced += count;
    if (produced === people) return now / 1000;
    bucket = spend(bucket, pace, new Date(now), count);
    now = Math.max(now, refilledBy(bucket, pace, people - produced)) + lateMs;
  }
}

it("keeps to its rate although it wakes late, and never wakes for nothing", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 3000 }), fc.nat(50), (ratePerSecond, lateMs) => {
      const seconds = secondsToSend({ ratePerSecond }, ratePerSecond * 10, lateMs);
      expect(seconds).toBeGreaterThanOrEqual(9.5);
      expect(seconds).toBeLessThan(10.1);
    }),
    { seed, numRuns: 40 },
  );
});

it("doubles a warm-up's rate in each period, up to the drip's own rate", () => {
  const drip = { warmUp: { startPerHour: 100, doublingHours: 2 } };
  const sentInFourHours = (100 * 2 * (2 ** 2 - 1)) / Math.LN2;
  expect(secondsToSend(drip, Math.round(sentInFourHours), 0) / 3600).toBeCloseTo(4, 1);
  expect(paceOf(drip, sentInFourHours).rate * 3600).toBeCloseTo(400);
  expect(paceOf({ ...drip, ratePerSecond: 0.05 }, sentInFourHours).rate).toBe(0.05);
});
