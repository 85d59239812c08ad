import { choresFor } from "#server/background.ts";
import { runChores } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { manualWorker } from "#worker/manual.ts";
import { reportDelayMs } from "./readers.ts";
import type { Shop } from "./shop.ts";

/** Those whose results carry a time. The others can wait for the present. */
const timelyChores = /^(finishCampaigns|watchCampaigns|updateAlerts|writeRefusals|drainOutbox)$/;
/** Work that is due this soon is part of the same moment. */
const momentMs = 300;
/** Otherwise a drip or an outage would take thousands of steps. */
const shortestStepMs = 120_000;

/** When Belfry next has something to do. A sender's job only looks at the backlog, so that is asked instead. */
async function nextWork(ctx: Ctx): Promise<number> {
  const { at } = await ctx.db.one<{ at: Date | null }>(sql`
    select least((select min(due_at) from belfry.waiting_backlog),
      -- An alert ends when it is next looked at.
      (select ${ctx.clock.now()}::timestamptz + interval '16 minutes' from belfry.alerts where resolved_at is null limit 1),
      (select min(run_at) from belfry_queue.jobs where task_identifier ^@ 'campaign')) as at`);
  const now = ctx.clock.now().getTime();
  const due = at?.getTime() ?? Infinity;
  return due > now && due < now + momentMs ? due : Math.max(due, now + shortestStepMs);
}

function runNamed(ctx: Ctx, names: RegExp): Promise<void> {
  const chores = choresFor("worker").filter(([name]) => names.test(name));
  return runChores(ctx, chores);
}

/**
 * Lives through the agenda up to the present, with the real pipeline, winding the clock from each thing that happens
 * to the next. It ends once `alongside` has too.
 */
export async function playHistory(
  { ctx, agenda }: Shop,
  alongside: Promise<void>,
  stopping: AbortSignal,
): Promise<void> {
  const worker = await manualWorker(ctx);
  async function live(time: number): Promise<void> {
    agenda.windTo(time);
    await agenda.runDue();
    await worker.drain();
  }
  async function play(): Promise<void> {
    let time = agenda.nextTime();
    while (time < Date.now() && !stopping.aborted) {
      await live(time);
      await live(ctx.clock.now().getTime() + reportDelayMs);
      await ctx.db.query(sql`update belfry.workers set seen_at = now()`);
      await runNamed(ctx, timelyChores);
      time = Math.min(agenda.nextTime(), await nextWork(ctx));
    }
  }
  await Promise.all([play(), alongside]).finally(() => worker.close());
  await ctx.db.query(sql`delete from belfry.workers`);
  agenda.windTo(Date.now());
  await runNamed(ctx, /^(foldCounts|refreshSearchIndex|sortMessageIds|purgeSecrets)$/);
  await ctx.db.query(sql`analyze`);
}
