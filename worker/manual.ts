import { randomUUID } from "node:crypto";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { lanes } from "#server/channels/registry.ts";
import { createTasks } from "./tasks.ts";

/** The real tasks, run by hand on the context's clock instead of by a pool on the wall's. */
export interface ManualWorker {
  id: string;
  /** Runs the job that has been due longest, without waiting for the calls it starts. False if none is due. */
  runNextJob(): Promise<boolean>;
  /** Runs jobs and awaits their calls until nothing is due. */
  drain(): Promise<void>;
  /** As after `kill -9`: it makes no more calls, and records nothing more. */
  kill(): void;
  /** Ends it, and closes its connections to providers. */
  close(): Promise<void>;
}

const maxJobs = 100_000;

export async function manualWorker(ctx: Ctx): Promise<ManualWorker> {
  const id = randomUUID();
  const killed = new AbortController();
  const { signal } = killed;
  const tasks = createTasks(ctx, [...lanes], {
    leaseId: () => id,
    stopping: signal,
    abandon: signal,
    onRoom: () => {},
  });
  await ctx.db.query(sql`
    insert into belfry.workers (id, host, pid, lanes, seen_at) values (${id}, 'by hand', 0, ${lanes}, now())`);

  async function runNextJob(): Promise<boolean> {
    // The view of jobs leaves out the payload, which `complete_jobs` returns unless another worker was quicker.
    const [job] = await ctx.db.query<{ task: string; payload: never; isOurs: boolean }>(sql`
      select next.task_identifier as task, taken.payload, taken.id is not null as is_ours from (
        select id, task_identifier from belfry_queue.jobs
        where run_at <= ${ctx.clock.now()} and locked_at is null and task_identifier <> all(${tasks.unavailable()})
        order by run_at, id limit 1
      ) next left join belfry_queue.complete_jobs(array[next.id]) taken on true`);
    if (!job) return false;
    if (!job.isOurs) return runNextJob();
    const task = tasks.byName.get(job.task);
    if (!task) throw new Error(`No task is named "${job.task}".`);
    await task(ctx, job.payload, signal);
    return true;
  }

  async function drain(): Promise<void> {
    for (let count = 0; count < maxJobs; count++) {
      if (await runNextJob()) continue;
      await Promise.all(tasks.senders.map((sender) => sender.idle()));
      if (!(await runNextJob())) return;
    }
    throw new Error("The jobs never ended.");
  }

  async function close(): Promise<void> {
    killed.abort();
    await Promise.all(tasks.senders.map((sender) => sender.close()));
  }

  return { id, runNextJob, drain, kill: () => killed.abort(), close };
}
