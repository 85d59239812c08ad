import type { Lane } from "#server/channels/registry.ts";
import { blockOn, blockProbeAt, holds } from "../health/blocks.ts";
import type { WatchedProvider } from "../health/health.ts";

/** Within one claim, keeps deliveries from the providers that would accept them and then not deliver them. */
export interface BlockFilter {
  /** Those of `providers` that the delivery may go to: the same array, unless one of them is blocked. */
  allowed(providers: WatchedProvider[], address: string, attempts: number): WatchedProvider[];
  /** The delivery goes to this provider, and so is its one probe if it is blocked. */
  noteAssigned(provider: WatchedProvider, address: string): void;
  /** When to look again at a delivery that none of `providers` may have. */
  retryAt(providers: WatchedProvider[], address: string): number;
}

/** A block can be lifted before its next probe is due. */
const longestHoldMs = 60_000;

export function createBlockFilter(lane: Lane, now: number): BlockFilter {
  const probed = new Set<WatchedProvider>();
  const blockAt = ({ health }: WatchedProvider, address: string): ReturnType<typeof blockOn> =>
    blockOn(health.blocks, address, now);

  return {
    allowed(providers, address, attempts) {
      if (!providers.some((provider) => blockAt(provider, address))) return providers;
      const spared = providers.some((provider) => !blockAt(provider, address));
      return providers.filter((provider) => {
        const block = blockAt(provider, address);
        if (!block || (!spared && !holds(block, lane))) return true;
        // One that has been refused is not risked again while it has somewhere else to go.
        return !probed.has(provider) && blockProbeAt(block, lane, spared) <= now && !(spared && attempts > 0);
      });
    },
    noteAssigned(provider, address) {
      if (blockAt(provider, address)) probed.add(provider);
    },
    retryAt(providers, address) {
      const probes = providers.flatMap((provider) => blockAt(provider, address)?.probeAt ?? []);
      return Math.max(now + 1000, Math.min(now + longestHoldMs, ...probes));
    },
  };
}
