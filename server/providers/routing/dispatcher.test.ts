import fc from "fast-check";
import { expect, it } from "vitest";
import { type Lane, lanes } from "#server/channels/registry.ts";
import { settingsSchema } from "#server/workspace/settings/schema.ts";
import type { WatchedProvider } from "../health/health.ts";
import { formatTraffic } from "../accounts/traffic.ts";
import { createDispatcher, type Dispatcher } from "./dispatcher.ts";

const now = 1_800_000_000_000;
const categories = ["security", "transactional", "marketing"];
const seeded = { seed: 9, numRuns: 300 };

function providerOf(id: number, { down = false, ...fields }): WatchedProvider {
  const open = { since: now, cause: "failing", probeAt: {} } as const;
  return {
    id,
    key: `p${id}`,
    type: "smtp",
    channel: "email",
    ratePerSecond: null,
    dailyQuota: null,
    priority: 0,
    weight: 1,
    lanes: null,
    categories: null,
    updatedAt: new Date(0),
    sealedConfig: null,
    ...fields,
    health: { configuredAt: 0, limiter: {}, breaker: down ? { open } : {} },
    healthVersion: 0,
  };
}

const providersArb = fc
  .array(
    fc.record({
      priority: fc.nat(2),
      weight: fc.integer({ min: 1, max: 100 }),
      lanes: fc.option(fc.subarray([...lanes], { minLength: 1 }), { freq: 2 }),
      categories: fc.option(fc.subarray(categories, { minLength: 1 }), { freq: 2 }),
      ratePerSecond: fc.option(fc.integer({ min: 1, max: 100 })),
      dailyQuota: fc.option(fc.integer({ min: 1, max: 30 }), { freq: 2 }),
      down: fc.boolean(),
    }),
    { maxLength: 5 },
  )
  .map((all) => all.toSorted((a, b) => a.priority - b.priority).map((one, id) => providerOf(id, one)));

const settings = settingsSchema.parse({});
function dispatcherAmong(usable: WatchedProvider[], lane: Lane, at = now): Dispatcher {
  return createDispatcher({
    usable,
    settings,
    now: at,
    stream: { lane, step: "email" },
    senderDomains: undefined,
  });
}

it("gives a delivery to the best working provider that may take it, within its capacity, or to none", () => {
  const sends = fc.array(fc.constantFrom(...categories), { maxLength: 80, size: "max" });
  fc.assert(
    fc.property(providersArb, fc.constantFrom(...lanes), sends, (providers, lane, sent) => {
      const dispatcher = dispatcherAmong(providers, lane);
      const given = new Map<WatchedProvider, number>();
      for (const [id, category] of sent.entries()) {
        const traffic = formatTraffic({ category });
        const working = providers.filter(
          (one) =>
            (one.lanes ?? lanes).includes(lane) &&
            (one.categories ?? categories).includes(category) &&
            !one.health.breaker.open,
        );
        const best = working.filter((one) => one.priority === working[0]?.priority);
        const { shares } = dispatcher.routeOf(traffic);
        expect(shares.map((share) => share.provider)).toEqual(best);
        const free = shares.filter(({ provider, capacity }) => (given.get(provider) ?? 0) < capacity);

        const assigned = dispatcher.assign({ id, attempts: 0, providerId: null, dueAt: 0 }, traffic);
        if (assigned.provider) {
          expect(free.map((share) => share.provider)).toContain(assigned.provider);
          dispatcher.reserve(assigned.provider);
          given.set(assigned.provider, (given.get(assigned.provider) ?? 0) + 1);
        } else expect({ free, assigned }).toEqual({ free: [], assigned: {} });
      }
    }),
    seeded,
  );
});

it("shares load by weight, however the ids are spaced, and keeps each delivery's choice", () => {
  const weights = fc.array(fc.integer({ min: 1, max: 100 }), { minLength: 2, maxLength: 4 });
  const ids = fc.record({
    first: fc.integer({ min: 1, max: 2 ** 45 }),
    step: fc.integer({ min: 1, max: 4 }),
  });
  fc.assert(
    fc.property(weights, ids, (given, { first, step }) => {
      const providers = given.map((weight, id) => providerOf(id, { weight }));
      const choose = (at: number): number[] => {
        const dispatcher = dispatcherAmong(providers, "standard", at);
        return Array.from({ length: 1000 }, (_, index) => {
          const delivery = { id: first + index * step, attempts: 0, providerId: null, dueAt: now };
          return dispatcher.assign(delivery, "marketing ").provider?.id ?? -1;
        });
      };
      const chosen = choose(now);
      const total = given.reduce((sum, weight) => sum + weight);
      for (const [id, weight] of given.entries()) {
        const count = chosen.filter((one) => one === id).length;
        expect(Math.abs(count - (1000 * weight) / total)).toBeLessThan(10);
      }
      expect(choose(now + 5000)).toEqual(chosen);
    }),
    { ...seeded, numRuns: 50 },
  );
});

it("waits a moment for the provider that was drawn, except in the critical lane", () => {
  const providers = [providerOf(0, { weight: 1000, ratePerSecond: 1 }), providerOf(1, {})];
  const next = (lane: (typeof lanes)[number], waitedMs: number): unknown => {
    const dispatcher = dispatcherAmong(providers, lane);
    for (let count = 0; count < 5; count++) dispatcher.reserve(providers[0] as WatchedProvider);
    const delivery = { id: 1, attempts: 0, providerId: null, dueAt: now - waitedMs };
    const assigned = dispatcher.assign(delivery, "marketing ");
    return assigned.provider?.key ?? assigned;
  };
  expect(next("critical", 0)).toBe("p1");
  expect(next("standard", 0)).toEqual({ retryAt: now + 250 });
  expect(next("standard", 500)).toBe("p1");
});
