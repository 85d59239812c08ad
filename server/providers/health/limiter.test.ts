import fc from "fast-check";
import { expect, it } from "vitest";
import { type Lane, lanes } from "#server/channels/registry.ts";
import { allowance, type Limiter, slowedRate, spend, throttle } from "./limiter.ts";

const rates = fc.constantFrom(0.5, 1, 2, 10, 100, 5000);
const seeded = { seed: 20_270_301, numRuns: 200 };

/** Each lane in `order` takes all it may, every `stepMs`, for a minute. */
function flatOut(
  perSecond: number,
  order: Lane[],
  stepMs: number,
): { sent: Record<string, number>; limiter: Limiter } {
  const limits = { perSecond, dailyQuota: null };
  const sent: Record<string, number> = {};
  let limiter: Limiter = {};
  for (let now = 0; now < 60_000; now += stepMs) {
    for (const lane of order) {
      const { units } = allowance(limiter, limits, lane, now);
      limiter = spend(limiter, limits, lane, { units, messages: units }, now);
      sent[lane] = (sent[lane] ?? 0) + units;
    }
  }
  return { sent, limiter };
}

it("never lets out more than the rate and a small burst, however the lanes ask", () => {
  const asks = fc.array(fc.tuple(fc.nat(400), fc.constantFrom(...lanes), fc.integer({ min: 1, max: 2000 })), {
    maxLength: 80,
    size: "max",
  });
  const property = fc.property(rates, asks, (perSecond, steps) => {
    const limits = { perSecond, dailyQuota: null };
    const sends: { at: number; units: number }[] = [];
    let limiter: Limiter = {};
    let now = 0;
    for (const [gap, lane, wanted] of steps) {
      now += gap;
      const units = Math.min(wanted, allowance(limiter, limits, lane, now).units);
      limiter = spend(limiter, limits, lane, { units, messages: units }, now);
      sends.push({ at: now, units });
      let total = 0;
      const worst = Math.max(
        ...sends.toReversed().map(({ at, units: n }) => (total += n) - ((now - at) * perSecond) / 1000),
      );
      expect(worst).toBeLessThanOrEqual(3.5 + 0.35 * perSecond);
    }
  });
  fc.assert(property, seeded);
});

it("has something to give at the time it names", () => {
  const property = fc.property(rates, fc.constantFrom(...lanes), fc.nat(20_000), (perSecond, lane, units) => {
    const limits = { perSecond, dailyQuota: null };
    const limiter = spend({}, limits, "standard", { units, messages: units }, 0);
    expect(
      allowance(limiter, limits, lane, allowance(limiter, limits, lane, 0).nextAt).units,
    ).toBeGreaterThan(0);
  });
  fc.assert(property, seeded);
});

it.each([1, 10, 1000])(
  "keeps a campaign short of the reserve at %d a second, with room for an OTP",
  (perSecond) => {
    const { sent, limiter } = flatOut(perSecond, ["promotional"], 10);
    expect(sent.promotional! / 60 / perSecond).toBeCloseTo(0.9, 1);
    expect(allowance(limiter, { perSecond, dailyQuota: null }, "critical", 59_990).units).toBeGreaterThan(0);
  },
);

it("gives a busy higher lane everything, even when the lower one asks first", () => {
  const { sent } = flatOut(100, ["promotional", "standard"], 10);
  expect(sent.standard).toBeGreaterThan(5900);
  expect(sent.promotional).toBeLessThan(20);
});

it("halves the rate once for one burst of 429s, and recovers gradually", () => {
  const limits = { perSecond: 100, dailyQuota: null };
  const limiter = [0, 5, 10].reduce(
    (state: Limiter, now) => throttle(state, limits, "standard", 1000, now),
    {},
  );
  expect(allowance(limiter, limits, "standard", 500)).toMatchObject({ units: 0, nextAt: 1010 });
  expect(allowance(limiter, limits, "critical", 500).units).toBeGreaterThan(0);
  expect([1010, 6010, 11_010].map((now) => Math.round(slowedRate(limiter, "promotional", now)!))).toEqual([
    50, 71, 100,
  ]);
  expect(slowedRate(limiter, "critical", 1010)).toBeUndefined();
  expect(slowedRate(throttle(limiter, limits, "promotional", 1000, 1010), "standard", 2010)).toBe(25);
});
