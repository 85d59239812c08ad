import { bisect } from "../db/bisect.ts";
import { isDatabaseOutage } from "../db/outage.ts";
import { type Queryable, type Sql, sql } from "../db/sql.ts";
import { lookAheadMs } from "./chores.ts";
import type { Ctx } from "./context.ts";
import { addJob, type Background } from "./queue.ts";

/** Work that waits as rows with a due time. One job points at the next row, so a million cost no more than one. */
export interface Timer {
  /** Names its job. It is stored data. */
  task: string;
  /** Selects the `id` and `due_at` of each row that waits, from one table. An index should give them in order. */
  waiting: Sql;
  batchSize: number;
  /** Does the work of these due rows, which are locked. It must remove them, or give them a later time. */
  fire: (ctx: Ctx, tx: Queryable, ids: number[]) => Promise<void>;
  /** Removes a row on which `fire` fails, since it would stay ahead of all the others. */
  giveUp: (ctx: Ctx, id: number, error: unknown) => Promise<void>;
}

function hasNoJobBy(task: string, time: Sql): Sql {
  return sql`not exists (select from belfry_queue.jobs where key = ${task} and attempts = 0 and run_at <= ${time})`;
}

/** Call it in the transaction that adds a row. It costs one look-up while an earlier row is waiting. */
export function setTimer(ctx: Ctx, tx: Queryable, task: string, dueAt: Date): Promise<void> {
  const onlyIf = hasNoJobBy(task, sql`greatest(${dueAt}::timestamptz, ${ctx.clock.now()})`);
  return addJob(ctx, tx, { task, key: task, runAt: dueAt, onlyIf });
}

async function setForNextRow(ctx: Ctx, { task, waiting }: Timer, among = sql`true`): Promise<void> {
  const [next] = await ctx.db.query<{ dueAt: Date }>(
    sql`select due_at from (${waiting}) w where ${among} order by due_at limit 1`,
  );
  if (next) await setTimer(ctx, ctx.db, task, next.dueAt);
}

/** Fires one batch of due rows, and sets the job for the next. Several may run at once. */
export async function runTimer(ctx: Ctx, timer: Timer): Promise<void> {
  const now = ctx.clock.now();
  let taken: number[] = [];
  const fire = (chosen?: number[]): Promise<void> =>
    ctx.db.transaction(async (tx) => {
      const rows = await tx.query<{ id: number }>(sql`
        select id from (${timer.waiting}) w
        where due_at <= ${now} and ${chosen ? sql`id = any(${chosen}::bigint[])` : sql`true`}
        order by due_at limit ${timer.batchSize} for no key update skip locked`);
      const ids = [...new Set(rows.map(({ id }) => id))];
      if (!chosen) taken = ids;
      if (ids.length > 0) await timer.fire(ctx, tx, ids);
    });
  await fire().catch((error: unknown) => {
    if (taken.length === 0 || isDatabaseOutage(error)) throw error;
    // The rows are given back, and the next batch would be the same one.
    return bisect(taken, fire, (id, err) => {
      ctx.log.error({ err, timer: timer.task, id }, "Belfry failed on something that was due");
      return timer.giveUp(ctx, id, err);
    });
  });
  // If it took none, any that are due are locked, and a job for them would spin. The chore comes back to them.
  await setForNextRow(ctx, timer, taken.length > 0 ? undefined : sql`due_at > ${now}`);
}

/**
 * Adds each timer's task, and a chore that sets the job if a row is nearly due without one. So `setTimer` needs no
 * lock, and neither a race, a failed job nor a queue that was not restored leaves a row waiting.
 */
export function withTimers(timers: Timer[], background: Background = {}): Background {
  const [tasks, chores] = [{ ...background.tasks }, { ...background.chores }];
  for (const timer of timers) {
    tasks[timer.task] = (ctx) => runTimer(ctx, timer);
    chores[timer.task] = {
      everyMs: 1000,
      due: (now) => sql`exists (
        select from (select due_at from (${timer.waiting}) w order by due_at limit 1) next
        where due_at <= ${new Date(now.getTime() + lookAheadMs)}
          and ${hasNoJobBy(timer.task, sql`greatest(next.due_at, ${now})`)})`,
      run: (ctx) => setForNextRow(ctx, timer),
    };
  }
  return { ...background, tasks, chores };
}
