import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

const queue = pLimit(1);
/** After a turn shorter than this, one round of the event loop is enough for everyone else. */
const briefMs = 20;

/**
 * Runs work that keeps the processor, one piece at a time. After a long piece the next waits as long again, so
 * however many are asked for at once, other requests are answered in between.
 */
export function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  return new Promise((resolve) => {
    void queue(async () => {
      const startedAt = performance.now();
      const done = (async () => work())();
      resolve(done);
      await done.catch(() => {});
      const tookMs = performance.now() - startedAt;
      await (tookMs < briefMs ? setImmediate() : sleep(Math.min(tookMs, 1000)));
    });
  });
}
