import { setTimeout as sleep } from "node:timers/promises";
import { choresFor } from "#server/background.ts";
import { type Running, startChores } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/registry.ts";
import { createLease, renewEveryMs, silentWorkers } from "./lease.ts";
import type { Sender } from "./pipeline/sender.ts";
import { createJobPool } from "./pool.ts";
import { createTasks, isCriticalOnly, wakeForgottenStreams } from "./tasks.ts";

/** Longer than any call's deadline. Only a database that stays away uses it up. */
const stopWithinMs = 40_000;
/** After this long without a job, a worker looks less often for work that it does not expect. */
const idleAfterMs = 5000;

export interface Worker extends Running {
  leaseId(): string | undefined;
  /** In the order of its lanes. */
  senders: Sender[];
}

/** Serves these lanes until stopped. Stopping finishes the calls under way and returns the rest, so none is in doubt. */
export async function startWorker(ctx: Ctx, { lanes }: { lanes: Lane[] }): Promise<Worker> {
  const stopping = new AbortController();
  const abandon = new AbortController();
  const lease = createLease(ctx, lanes);
  const tasks = createTasks(ctx, lanes, {
    leaseId: () => lease.id(),
    stopping: stopping.signal,
    abandon: abandon.signal,
    onRoom: () => pool.nudge(),
  });
  const pool = createJobPool(ctx, tasks);

  async function renew(): Promise<void> {
    const poolIds = pool.ids();
    const hadGap = await lease.renew(poolIds);
    // After an outage graphile-worker backs off for up to minutes, and may hold a job that it never received.
    if (!stopping.signal.aborted) pool.ensureRunning(hadGap);
    if (pool.ids().some((id) => !poolIds.includes(id))) await lease.renew(pool.ids());
  }

  // Only this may fail the start. Once the job pool runs, the heartbeat sees to a renewal that is lost.
  await lease.renew([]);
  await renew().catch((err: unknown) => ctx.log.debug({ err }, "Could not renew the lease"));
  // A worker that has no call under way has nothing to lose by a late renewal, so it leaves out every other.
  let mayRest = false;
  async function beat(): Promise<void> {
    const rests = mayRest && pool.idleMs() > stopWithinMs;
    mayRest = false;
    if (rests) return;
    await renew();
    mayRest = true;
  }
  const heartbeat = startChores(ctx, [["renewLease", { everyMs: renewEveryMs, run: beat }]]);
  const chores = startChores(
    ctx,
    [
      ["reap", { everyMs: 1000, due: () => sql`exists (${silentWorkers})`, run: () => lease.reap() }],
      ["findJobs", pool.findJobs],
      ["wakeForgottenStreams", wakeForgottenStreams(lanes)],
      ...new Map([
        ...(isCriticalOnly(lanes) ? [] : choresFor("worker")),
        ...(lanes.includes("critical") ? choresFor("critical") : []),
      ]),
    ],
    () => pool.idleMs() > idleAfterMs,
  );

  async function windDown(): Promise<void> {
    await Promise.all([pool.stop(), chores.stop()]);
    await Promise.all(tasks.senders.map((sender) => sender.idle()));
  }

  return {
    leaseId: () => lease.id(),
    senders: tasks.senders,
    async stop() {
      stopping.abort();
      await Promise.race([windDown(), sleep(stopWithinMs, undefined, { signal: abandon.signal })]);
      abandon.abort();
      await heartbeat.stop();
      await Promise.all(tasks.senders.map((sender) => sender.close()));
      await lease.release().catch((err: unknown) => ctx.log.warn({ err }, "Could not give up the lease"));
    },
  };
}
