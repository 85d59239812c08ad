import { EventEmitter } from "node:events";
import { runTaskList, type TaskList, type WorkerEvents, type WorkerPool } from "graphile-worker";
import pg from "pg";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { jobTimes, queueOptions } from "#server/platform/runtime/queue.ts";
import { unlockJobs } from "./recover.ts";
import type { Tasks } from "./tasks.ts";

/** The graphile-worker pool that runs a worker's jobs. */
export interface JobPool {
  /** Of the current pool, and of earlier ones that may still hold a job. */
  ids(): string[];
  nudge(): void;
  /** Starts a new pool if there is none or it has ended, or if `stale` says not to trust its connections. */
  ensureRunning(stale: boolean): void;
  stop(): Promise<void>;
}

const concurrency = 8;
/** Jobs are announced by NOTIFY and by timers. Polling finds only those that another process set for later. */
const pollInterval = 1000;
const longestTimerMs = 120_000;

export function createJobPool(ctx: Ctx, tasks: Tasks): JobPool {
  const pools = new Map<string, Promise<void>>();
  const timers = new Map<string, NodeJS.Timeout>();
  /** Pools that have ended, and whose jobs could not be freed then. */
  const unfreed = new Set<string>();
  let mayHaveLostJob = false;
  let current: { pool: WorkerPool; stopping: AbortController } | undefined;

  const nudge = (): void => current?.pool.nudge(1);

  function nudgeWhenDue(key: string, runAt: Date): void {
    const waitMs = runAt.getTime() - ctx.clock.now().getTime();
    clearTimeout(timers.get(key));
    timers.delete(key);
    if (waitMs <= 0 || waitMs > longestTimerMs) return;
    const due = (): void => {
      timers.delete(key);
      nudge();
    };
    // Timers round down, and a job that is a millisecond early would wait for the next poll.
    timers.set(key, setTimeout(due, waitMs + 2));
  }
  jobTimes(ctx).on("due", nudgeWhenDue);

  /** In place of every job's announcement, hears those of the tasks that it can run now. */
  function listenByTask(client: pg.PoolClient): void {
    const channels = new Map([...tasks.byName.keys()].map((name) => [`belfry:${name}`, name]));
    client.on("notification", ({ channel }) => {
      const name = channels.get(channel);
      if (name !== undefined && !tasks.unavailable().includes(name)) nudge();
    });
    const listens = [...channels.keys()].map((channel) => `listen ${pg.escapeIdentifier(channel)};`);
    // After graphile-worker's own `listen`, which also deals with a connection that fails.
    queueMicrotask(
      () => void client.query(`${listens.join("")} unlisten "jobs:insert"`).then(nudge, () => {}),
    );
  }
  const events: WorkerEvents = new EventEmitter();
  events.on("pool:listen:success", ({ client }) => listenByTask(client));
  events.on("pool:listen:release", ({ client }) => void client.query("unlisten *").catch(() => {}));
  // The job may have been locked for this pool although the answer never came.
  events.on("worker:getJob:error", ({ worker }) => {
    if (worker.workerPool === current?.pool) mayHaveLostJob = true;
  });

  /** Until this works the id stays on the lease, so that whoever ends the lease frees its jobs. */
  async function freeJobsOf(poolId: string): Promise<void> {
    unfreed.delete(poolId);
    await unlockJobs(ctx.db, [poolId]).then(
      () => pools.delete(poolId),
      () => unfreed.add(poolId),
    );
  }

  function retire(): void {
    const retiring = current;
    current = undefined;
    retiring?.stopping.abort();
    void Promise.resolve(retiring?.pool.gracefulShutdown()).catch(() => {});
  }

  function start(): void {
    const stopping = new AbortController();
    const taskList: TaskList = {};
    for (const [name, task] of tasks.byName)
      taskList[name] = (payload) => task(ctx, payload as never, stopping.signal);
    const pool = runTaskList(
      {
        ...queueOptions(ctx),
        concurrency,
        events,
        pollInterval,
        noHandleSignals: true,
        forbiddenFlags: () => tasks.unavailable(),
        // Unbatched, a failure to complete a job is an unhandled rejection. Batched, it is retried.
        preset: { worker: { completeJobBatchDelay: 250, failJobBatchDelay: 20 } },
      },
      taskList,
      ctx.pool,
    );
    current = { pool, stopping };
    const ended = async (): Promise<void> => {
      await pool.promise.catch((err: unknown) => ctx.log.warn({ err }, "The job pool ended"));
      if (current?.pool === pool) current = undefined;
      await freeJobsOf(pool.id);
    };
    pools.set(pool.id, ended());
  }

  return {
    ids: () => [...pools.keys()],
    nudge,
    ensureRunning(stale) {
      if (stale || mayHaveLostJob) retire();
      mayHaveLostJob = false;
      for (const poolId of unfreed) pools.set(poolId, freeJobsOf(poolId));
      if (!current) start();
    },
    async stop() {
      jobTimes(ctx).off("due", nudgeWhenDue);
      for (const timer of timers.values()) clearTimeout(timer);
      retire();
      await Promise.all(pools.values());
    },
  };
}
