import { Logger, type SharedOptions } from "graphile-worker";
import type { Ctx } from "./context.ts";
import { prepared, type Queryable, type Sql, sql } from "../db/sql.ts";

/** The application may use graphile-worker in the same database, so ours has its own schema. */
export function queueOptions(ctx: Ctx): SharedOptions {
  return {
    pgPool: ctx.pool,
    schema: "belfry_queue",
    useNodeTime: true,
    logger: new Logger(() => (level, message, meta) => {
      if (String(level) !== "error") return;
      // Its message quotes the task's error, so it is not logged as ours.
      ctx.log.warn({ reason: message, err: meta?.error }, "The job queue reported an error");
    }),
  };
}

/**
 * Its payload is whatever `addJob` was given. It may run twice, and is run again after a crash or an error.
 * A long one should return soon after `stopping` fires, having added a job for the rest.
 */
export type Task = (ctx: Ctx, payload: never, stopping: AbortSignal) => Promise<void>;

/** Work that workers repeat for as long as they run. It must be safe in a race. */
export interface Chore {
  everyMs: number;
  /**
   * A cheap condition that holds when it has work. All of a process's conditions share one statement, so a chore that
   * runs more often than every few seconds needs one. Null means that no work is expected, as from a feature that
   * nobody uses: an idle process then asks only once a second.
   */
  due?: (now: Date, ctx: Ctx) => Sql;
  /** One that waits on an outside service gives up once `stopping` is aborted. */
  run: (ctx: Ctx, stopping?: AbortSignal) => Promise<void>;
  /** Ends whatever its runs have left going. */
  stop?: (ctx: Ctx) => Promise<void>;
  /** Where it runs besides ordinary workers: in those that do only critical work, or in web processes. */
  also?: "critical" | "web";
  /** It runs only where `also` says. */
  notInWorkers?: true;
}

/** What a concept does outside any request. */
export interface Background {
  /** Short steps, by task name. */
  tasks?: Record<string, Task>;
  /** Tasks that take seconds or minutes. They have their own slots, so that they delay no short one. */
  longTasks?: Record<string, Task>;
  chores?: Record<string, Chore>;
}

export interface Job {
  task: string;
  payload?: Record<string, unknown>;
  /** At most one job with this key waits: a newer one replaces it. */
  key: string;
  /** On the context's clock. The default is now. */
  runAt?: Date;
  /** A condition that is read at the commit. */
  onlyIf?: Sql;
}

/** Adds a background job, as part of `tx`. */
export function addJob(ctx: Ctx, tx: Queryable, job: Job): Promise<void> {
  return tx.lockAtCommit({ kind: "job", key: job.key }, async () => {
    const now = ctx.clock.now();
    const runAt = job.runAt && job.runAt > now ? job.runAt : now;
    await tx.query(
      prepared(
        sql`select belfry.add_job(${job.task}, ${JSON.stringify(job.payload ?? {})}, ${job.key}, ${runAt}) where ${job.onlyIf ?? sql`true`}`,
      ),
    );
  });
}
