import { setMaxListeners } from "node:events";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Ctx } from "./context.ts";
import { isDatabaseOutage, logLevelOf } from "../db/outage.ts";
import { join, raw, type Sql, sql } from "../db/sql.ts";
import type { Chore } from "./queue.ts";

export interface Running {
  stop(): Promise<void>;
}

/** Each failure costs a connection, which a database in trouble can ill afford twenty times a second. */
const restInOutageMs = 500;
const idleEveryMs = 1000;
/** A chore that runs every second sees what is due this soon in time to be punctual. */
export const lookAheadMs = 2000;
/** A timer may fire this much too soon. */
const earlyMs = 3;
/** Chores this rare are in no hurry. They take turns, or each would open a connection of its own. */
const rareMs = 10_000;

/** A `due` for a chore that empties a table. */
export const hasRows = (table: string) => (): Sql => sql`exists (select from belfry.${raw(table)})`;

/** Runs each chore that is due once, in order, for a caller that moves the clock by hand. */
export async function runChores(ctx: Ctx, chores: [name: string, chore: Chore][]): Promise<void> {
  for (const [, { due, run }] of chores) {
    if (!due || (await ctx.db.query(sql`select where ${due(ctx.clock.now(), ctx)}`)).length > 0)
      await run(ctx);
  }
}

/** Answers the conditions that are asked at the same moment in one statement. */
function sharedQuestion(ctx: Ctx): (condition: Sql) => Promise<boolean | null> {
  let conditions: Sql[] = [];
  let answered: Promise<(boolean | null)[]> | undefined;
  async function ask(): Promise<(boolean | null)[]> {
    await setImmediate();
    const statement = sql`select to_json(array[${join(conditions)}]::boolean[]) as answers`;
    [conditions, answered] = [[], undefined];
    return (await ctx.db.one<{ answers: (boolean | null)[] }>(statement)).answers;
  }
  return async (condition) => {
    const index = conditions.push(condition) - 1;
    try {
      return (await (answered ??= ask()))[index] ?? null;
    } catch (err) {
      if (isDatabaseOutage(err)) throw err;
      // One chore's condition must not stop the others.
      ctx.log.error({ err }, "Could not ask which chores are due");
      return true;
    }
  };
}

/** Repeats each chore until stopped. One that fails is simply run again when its time comes. */
export function startChores(
  ctx: Ctx,
  chores: [name: string, chore: Chore][],
  isIdle = (): boolean => true,
): Running {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const ask = sharedQuestion(ctx);
  const inTurn = pLimit(2);
  const clock = (): number => performance.now() + earlyMs;
  const alarms = new Map<number, Promise<unknown>>();
  function sleepUntil(time: number): Promise<unknown> {
    const ring = (): boolean => alarms.delete(time);
    const alarm = alarms.get(time) ?? sleep(time - performance.now(), undefined, { signal }).then(ring, ring);
    alarms.set(time, alarm);
    return alarm;
  }

  const loops = chores.map(async ([name, { everyMs, due, run, stop }]) => {
    let unexpectedUntil = 0;
    async function runIfDue(): Promise<void> {
      if (signal.aborted || (clock() < unexpectedUntil && isIdle())) return;
      const isDue = due ? await ask(due(ctx.clock.now(), ctx)) : true;
      unexpectedUntil = isDue === null ? Math.ceil(clock() / idleEveryMs) * idleEveryMs : 0;
      if (isDue) await run(ctx, signal);
    }
    while (!signal.aborted) {
      let leastRestMs = 0;
      await (due || everyMs < rareMs ? runIfDue() : inTurn(runIfDue)).catch((err: unknown) => {
        ctx.log[logLevelOf(err)]({ err, chore: name }, "A chore failed");
        if (isDatabaseOutage(err)) leastRestMs = restInOutageMs;
      });
      // Those with a condition wake at whole multiples of their interval, and so together.
      const next = due ? Math.ceil(clock() / everyMs) * everyMs : clock() + everyMs;
      await sleepUntil(Math.max(next, clock() + leastRestMs));
    }
    await stop?.(ctx);
  });
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops);
    },
  };
}
