import { noteBlockProbes } from "#server/providers/health/blocks.ts";
import { nextProbeAt, noteProbe } from "#server/providers/health/breaker.ts";
import {
  limitsOf,
  messagesPerUnit,
  updateHealth,
  type WatchedProvider,
} from "#server/providers/health/health.ts";
import { allowance, spend } from "#server/providers/health/limiter.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import { unitsOf } from "./requests.ts";
import type { Request } from "./batch.ts";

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

/** Spends from the provider's limiter for as many of the requests as it lets out now, and returns those. */
export async function takePermits<R extends Request>(
  ctx: Ctx,
  known: WatchedProvider,
  lane: Lane,
  requests: R[],
): Promise<{ provider: WatchedProvider; permitted: R[] }> {
  let permitted: R[] = [];
  const provider = await updateHealth(ctx.db, known, (current) => {
    const now = ctx.clock.now().getTime();
    const { health } = current;
    const limits = limitsOf(current);
    const allowed = allowance(health.limiter, limits, lane, now);
    const { open } = health.breaker;
    const mostRequests = open ? Number(nextProbeAt(open, lane) <= now) : Infinity;
    const spent = { units: 0, messages: 0 };
    permitted = [];
    for (const request of requests) {
      if (
        permitted.length >= mostRequests ||
        spent.units >= allowed.units ||
        spent.messages + (request.repeat ? 1 : request.members.length) > allowed.messages
      )
        break;
      spent.units += allowed.units === Infinity ? 1 : unitsOf(request);
      spent.messages += request.members.length;
      permitted.push(open ? { ...request, probe: true } : request);
    }
    if (permitted.length === 0) return health;
    const limiter = spend(health.limiter, limits, lane, spent, now);
    const breaker = noteProbe(health.breaker, lane, now);
    const addresses = (): string[] =>
      permitted.flatMap(({ members }) => members.map(({ message }) => message.to));
    const blocks = health.blocks && noteBlockProbes(health.blocks, addresses(), now);
    return limiter === health.limiter && breaker === health.breaker && blocks === health.blocks
      ? health
      : { ...health, limiter, breaker, blocks };
  });
  return { provider, permitted };
}
