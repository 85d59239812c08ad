import { Duration, type DurationLike } from "luxon";
import { onTestFinished } from "vitest";
import { choresFor } from "#server/background.ts";
import { ensurePartitions } from "#server/ledger/deliveries/partitions.ts";
import { runChores } from "#server/platform/runtime/chores.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { lanes } from "#server/channels/registry.ts";
import { type ManualWorker, manualWorker } from "./manual.ts";
import { wakeForgottenStreams } from "./tasks.ts";

export async function testWorker(ctx: Ctx): Promise<ManualWorker> {
  const worker = await manualWorker(ctx);
  onTestFinished(() => worker.close());
  return worker;
}

const ownWorker = perContext(testWorker);

/** Runs every due job, send and chore, until nothing is left to do at this time. */
export async function runUntilIdle(ctx: Ctx): Promise<void> {
  const worker = await ownWorker(ctx);
  await ensurePartitions(ctx);
  await worker.drain();
  await ctx.db.query(sql`update belfry.workers set seen_at = now() where id = ${worker.id}`);
  await runChores(ctx, choresFor("worker"));
  await wakeForgottenStreams([...lanes]).run(ctx);
  await worker.drain();
}

/** Moves the clock from each due job to the next, running it, until `duration` has passed. Chores run `chores` times, a second apart or more. */
export async function runFor(ctx: TestCtx, duration: DurationLike, { chores = 20 } = {}): Promise<void> {
  const millis = Duration.fromDurationLike(duration).toMillis();
  const end = ctx.clock.now().getTime() + millis;
  const worker = await ownWorker(ctx);
  const choreEveryMs = Math.max(1000, millis / chores);
  for (let choresAt = 0; ;) {
    const now = ctx.clock.now().getTime();
    if (now >= choresAt || now === end) {
      await runUntilIdle(ctx);
      choresAt = now + choreEveryMs;
    } else await worker.drain();
    if (now === end) return;
    const { dueAt } = await ctx.db.one<{ dueAt: Date | null }>(
      sql`select min(run_at) as due_at from belfry_queue.jobs`,
    );
    ctx.clock.set(new Date(Math.max(now + 1, Math.min(end, choresAt, dueAt?.getTime() ?? end))));
    if (ctx.clock.now().getUTCDate() !== new Date(now).getUTCDate()) await ensurePartitions(ctx);
  }
}
