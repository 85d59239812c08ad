import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ctx } from "./context.ts";
import { isDatabaseOutage, logLevelOf } from "../db/outage.ts";
import type { Chore } from "./queue.ts";

export interface Running {
  stop(): Promise<void>;
}

/** Each failure costs a connection, which a database in trouble can ill afford twenty times a second. */
const restInOutageMs = 500;

/** Repeats each chore until stopped. One that fails is simply run again when its time comes. */
export function startChores(ctx: Ctx, chores: [name: string, chore: Chore][]): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const loops = chores.map(async ([name, chore]) => {
    while (!signal.aborted) {
      let restMs = chore.everyMs;
      await chore.run(ctx, signal).catch((err: unknown) => {
        ctx.log[logLevelOf(err)]({ err, chore: name }, "A chore failed");
        if (isDatabaseOutage(err)) restMs = Math.max(restMs, restInOutageMs);
      });
      await sleep(restMs, undefined, { signal }).catch(() => {});
    }
    await chore.stop?.(ctx);
  });
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}
