import { EventEmitter } from "node:events";
import { runTaskList, type TaskList, type WorkerEvents, type WorkerPool } from "graphile-worker";
import pg from "pg";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { lookAheadMs } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Chore, queueOptions } from "#server/platform/runtime/queue.ts";
import { unlockJobs } from "./recover.ts";
import type { Tasks } from "./tasks.ts";

/** The graphile-worker pool that runs a worker's jobs. */
export interface JobPool {
  /** Of the current pool, and of earlier ones that may still hold a job. */
  ids(): string[];
  /** Has one free slot look for a job. */
  nudge(): void;
  /** How long ago a job last ended. */
  idleMs(): number;
  /** Finds the jobs that were set for later, or whose announcement was missed. */
  findJobs: Chore;
  /** Starts a new pool if there is none or it has ended, or if `stale` says not to trust its connections. */
  ensureRunning(stale: boolean): void;
  stop(): Promise<void>;
}

const concurrency = 8;

export function createJobPool(ctx: Ctx, tasks: Tasks): JobPool {
  const pools = new Map<string, Promise<void>>();
  /** Pools that have ended, and whose jobs could not be freed then. */
  const unfreed = new Set<string>();
  const names = [...tasks.byName.keys()];
  let mayHaveLostJob = false;
  let lastJobAt = -Infinity;
  let current: { pool: WorkerPool; stopping: AbortController; freeSlots: (() => void)[] } | undefined;
  /** A nudge came while no slot was free, so the next to be free looks at once. */
  let missedNudge = false;

  function nudge(): void {
    const wakeSlot = current?.freeSlots.pop();
    if (wakeSlot) wakeSlot();
    else missedNudge = true;
  }

  function nudgeWhenDue(task: string, runAt: number): void {
    const waitMs = runAt - ctx.clock.now().getTime();
    // Timers round down, and a job that is a millisecond early would wait for `findJobs`.
    if (waitMs > 0 && waitMs <= lookAheadMs) setTimeout(nudge, waitMs + 2).unref();
    else if (waitMs <= 0 && !tasks.unavailable().includes(task)) nudge();
  }

  /** `belfry.add_job` announces each job, and its time, on a channel that is named for its task. */
  function listenByTask(client: pg.PoolClient): void {
    const channels = new Map(names.map((name) => [`belfry:${name}`, name]));
    client.on("notification", ({ channel, payload }) => {
      const name = channels.get(channel);
      if (name !== undefined) nudgeWhenDue(name, Number(payload));
    });
    const listens = [...channels.keys()].map((channel) => `listen ${pg.escapeIdentifier(channel)};`);
    // graphile-worker listens on this connection too, and replaces it if it fails.
    client.query(listens.join("")).then(nudge, () => {});
  }

  function dueSoon(now: Date): Sql {
    const unavailable = tasks.unavailable();
    return sql`
      select task_identifier as task, run_at from belfry_queue.jobs
      where run_at <= ${new Date(now.getTime() + lookAheadMs)} and locked_at is null and attempts < max_attempts
        and task_identifier = any(${names.filter((name) => !unavailable.includes(name))})
      order by run_at limit ${concurrency}`;
  }

  /** Until this works the id stays on the lease, so that whoever ends the lease frees its jobs. */
  async function freeJobsOf(poolId: string): Promise<void> {
    unfreed.delete(poolId);
    await unlockJobs(ctx.db, [poolId]).then(
      () => {
        pools.delete(poolId);
        nudge();
      },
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
    const { signal } = stopping;
    const freeSlots: (() => void)[] = [];
    signal.addEventListener("abort", () => freeSlots.splice(0).forEach((wakeSlot) => wakeSlot()));

    /**
     * graphile-worker awaits this before each look for a job. Left to itself, it would look in every slot at each
     * poll, and in every process for each job that is added, whoever can run it. So a slot waits here for a nudge.
     */
    async function forbiddenFlags(): Promise<string[]> {
      if (!signal.aborted) {
        if (missedNudge) missedNudge = false;
        else await new Promise<void>((resolve) => freeSlots.push(resolve));
      }
      return signal.aborted ? names : tasks.unavailable();
    }

    const events: WorkerEvents = new EventEmitter();
    events.on("pool:listen:success", ({ client }) => listenByTask(client));
    events.on("pool:listen:release", ({ client }) => void client.query("unlisten *").catch(() => {}));
    events.on("pool:gracefulShutdown", () => stopping.abort());
    // The job may have been locked for this pool although the answer never came.
    events.on("worker:getJob:error", () => void (mayHaveLostJob ||= !signal.aborted));

    const taskList: TaskList = {};
    for (const [name, task] of tasks.byName) {
      taskList[name] = (payload) =>
        task(ctx, payload as never, signal).finally(() => {
          lastJobAt = performance.now();
          nudge();
        });
    }
    const pool = runTaskList(
      {
        ...queueOptions(ctx),
        concurrency,
        events,
        // A slot that found nothing goes straight back to `forbiddenFlags`.
        pollInterval: 1,
        noHandleSignals: true,
        forbiddenFlags,
        // Unbatched, a failure to complete a job is an unhandled rejection. Batched, it is retried.
        preset: { worker: { completeJobBatchDelay: 250, failJobBatchDelay: 20 } },
      },
      taskList,
      ctx.pool,
    );
    current = { pool, stopping, freeSlots };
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
    idleMs: () => performance.now() - lastJobAt,
    findJobs: {
      everyMs: 1000,
      due: (now) => sql`exists (${dueSoon(now)})`,
      async run() {
        const jobs = await ctx.db.query<{ task: string; runAt: Date }>(dueSoon(ctx.clock.now()));
        for (const { task, runAt } of jobs) nudgeWhenDue(task, runAt.getTime());
      },
    },
    ensureRunning(stale) {
      if (stale || mayHaveLostJob) retire();
      mayHaveLostJob = false;
      for (const poolId of unfreed) pools.set(poolId, freeJobsOf(poolId));
      if (!current) start();
    },
    async stop() {
      retire();
      await Promise.all(pools.values());
    },
  };
}
