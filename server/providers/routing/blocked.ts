import type { Lane } from "#server/channels/registry.ts";
import { blockOn, blockProbeAt, holds } from "../health/blocks.ts";
import type { WatchedProvider } from "../health/health.ts";

// Keeps deliveries from the providers that would accept them and then not deliver them.

/** A block can be lifted before its next probe is due. */
const longestHoldMs = 60_000;

/** Those of `providers` that a delivery may go to: the same array, unless one of them is blocked. */
export function allowedProviders(
  providers: WatchedProvider[],
  probed: Set<WatchedProvider>,
  { lane, address, attempts }: { lane: Lane; address: string; attempts: number },
  now: number,
): WatchedProvider[] {
  if (!providers.some(({ health }) => blockOn(health.blocks, address, now))) return providers;
  const spared = providers.some(({ health }) => !blockOn(health.blocks, address, now));
  return providers.filter((provider) => {
    const block = blockOn(provider.health.blocks, address, now);
    if (!block || (!spared && !holds(block, lane))) return true;
    // One that has been refused is not risked again while it has somewhere else to go.
    return !probed.has(provider) && blockProbeAt(block, lane, spared) <= now && !(spared && attempts > 0);
  });
}

/** When to look again at a delivery that none of `providers` may have. */
export function heldUntil(providers: WatchedProvider[], address: string, now: number): number {
  const probes = providers.flatMap(({ health }) => blockOn(health.blocks, address, now)?.probeAt ?? []);
  return Math.max(now + 1000, Math.min(now + longestHoldMs, ...probes));
}
