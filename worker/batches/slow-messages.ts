import { LRUCache } from "lru-cache";
import type { Rendering } from "#server/content/definition/version.ts";
import { type Waiting, waitingEntry } from "#server/ledger/backlog/backlog.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { guessMs, renderApart } from "#server/content/rendering/worker-rendering.ts";
import type { Slow } from "./batch.ts";

// A claim renders only what is quick, and moves the rest to a stream of their own. That stream's claim reserves a few,
// renders them in another process, and decides them again with the result at hand.

const turnMs = 1000;

/** By delivery and what it was rendered from. Each is kept for a while, in case no provider has room for it at once. */
export const slowRenderings = perContext(
  () =>
    new LRUCache<string, { rendering: Rendering; at: number }>({
      maxSize: 20_000_000,
      sizeCalculation: ({ rendering }) => JSON.stringify(rendering).length,
      ttl: minuteMs,
      ttlAutopurge: true,
    }),
);

/** A message moves ahead by one step for each of these times that it is likely to stay under. */
const ranksMs = [300, 100, 30];

/**
 * The stream is taken in the order of its due times. An earlier one lets a receipt that needs a few milliseconds pass
 * statements that need a second each. Campaigns get none, since all lanes of a worker share one rendering process.
 */
function headStartMs({ candidate, wanted }: Slow): number {
  if (!wanted || candidate.delivery.lane === "promotional") return 0;
  const guess = guessMs(wanted.job);
  return ranksMs.filter((ms) => guess < ms).length * hourMs;
}

/** Its place in the slow stream. */
export function slowEntry(slow: Slow): Waiting {
  const { delivery, row } = slow.candidate;
  const waitingSince = row.waitingSince.getTime();
  return waitingEntry(delivery, {
    slow: true,
    repeatKey: row.repeatKey,
    dueAt: waitingSince - headStartMs(slow),
    reviewAt: delivery.expiresAt,
    waitingSince,
  });
}

/** Renders for about a second, and returns how many that was. */
export async function renderSlow(ctx: Ctx, slow: Slow[]): Promise<number> {
  const deadline = performance.now() + turnMs;
  let count = 0;
  for (const { key, job } of slow.flatMap(({ wanted }) => wanted ?? [])) {
    slowRenderings(ctx).set(key, { rendering: await renderApart(job), at: job.scope.now.getTime() });
    count += 1;
    if (performance.now() > deadline) break;
  }
  return count;
}
