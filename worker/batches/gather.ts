import { setTimeout as sleep } from "node:timers/promises";
import { maxBatch } from "#server/ledger/backlog/backlog.ts";
import type { Outlet } from "./outlet.ts";

// How long a lane rests between two fan-outs. The critical lane never does.

const longestGatherMs = 100;
/** Sends that have waited this long get their deliveries at once, so that one channel's flood does not hold up another. */
const patienceMs = 3000;
const mostMsPerSend = 2;
const lookEveryMs = 4;

export interface FanOut {
  size: number;
  /** By `performance.now`. */
  startedAt: number;
  /** How long its newest send had been due by then. */
  lateMs: number;
}

/**
 * A batch of 200 costs far less than ten of 20, so a busy lane waits for more to gather. It also waits for a channel
 * that is about to have room, since a delivery that finds none is written three times instead of twice.
 */
export async function gather(outlets: Outlet[], { size, startedAt, lateMs }: FanOut): Promise<void> {
  const restMs = startedAt + (size < maxBatch ? Math.min(size, longestGatherMs) : 0) - performance.now();
  if (restMs > 0) await sleep(restMs);
  const deadline = startedAt + Math.min(patienceMs - lateMs, size * mostMsPerSend);
  while (performance.now() < deadline && outlets.some((outlet) => outlet.isCatchingUp()))
    await sleep(lookEveryMs);
}
