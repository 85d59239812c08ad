import type { Lane } from "#server/channels/registry.ts";
import { nextProbeAt } from "../health/breaker.ts";
import { limitsOf, messagesPerUnit, type WatchedProvider } from "../health/health.ts";
import { allowance } from "../health/limiter.ts";

export interface Share {
  provider: WatchedProvider;
  /** About how many deliveries it can take now. */
  capacity: number;
}

export interface Route {
  /** The providers that share the load. Empty while none can be used. */
  shares: Share[];
  capacity: number;
  /** When it is worth asking again. */
  nextAt: number;
}

/** A change of providers or pauses wakes every stream. This is for one that misses that by a moment. */
export const recheckMs = 15_000;
/** A message that has a working provider to go to is seldom risked on a broken one. */
const sparedProbeDelayMs = 30_000;

/**
 * Those of `providers` that are up and have the best priority, or the one that is due a probe. One that is merely at
 * its rate limit is waited for, not passed over.
 */
export function chooseRoute(
  providers: WatchedProvider[],
  lane: Lane,
  now: number,
  priorityOf = (provider: WatchedProvider): number => provider.priority,
): Route {
  const route: Route = { shares: [], capacity: 0, nextAt: now + recheckMs };
  for (const provider of providers.toSorted((a, b) => priorityOf(a) - priorityOf(b))) {
    if (route.shares[0] && priorityOf(provider) > priorityOf(route.shares[0].provider)) break;
    const { breaker, limiter, quotaSpentUntil = 0 } = provider.health;
    const allowed = allowance(limiter, limitsOf(provider), lane, now);
    if (allowed.messages === 0 || quotaSpentUntil > now) continue;
    // A code does not sit out a provider's "come back later" while there is another.
    if (lane === "critical" && (limiter.blockedUntil?.critical ?? 0) > now && providers.length > 1) {
      route.nextAt = Math.min(route.nextAt, allowed.nextAt);
      continue;
    }
    if (breaker.open) {
      const probesOften = lane === "critical" || breaker.open.cause === "recipients";
      const spared = probesOften && providers.some((other) => !other.health.breaker.open);
      const probeAt = nextProbeAt(breaker.open, lane) + (spared ? sparedProbeDelayMs : 0);
      if (probeAt <= now && allowed.units > 0)
        return { shares: [{ provider, capacity: 1 }], capacity: 1, nextAt: now };
      route.nextAt = Math.min(route.nextAt, Math.max(probeAt, allowed.nextAt));
      continue;
    }
    const capacity = Math.min(allowed.units * messagesPerUnit(provider), allowed.messages);
    route.shares.push({ provider, capacity });
    route.capacity += capacity;
    route.nextAt = Math.min(route.nextAt, allowed.nextAt);
  }
  return route;
}
