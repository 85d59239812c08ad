import { expect, it } from "vitest";
import { sql } from "../db/sql.ts";
import { testContext, type TestCtx } from "./testing.ts";
import { runTimer, setTimer, type Timer, withTimers } from "./timer.ts";

const bad = 13;

/** Each of `ids` is due that many seconds from now. */
async function waitingRows(
  ids: number[],
): Promise<{ ctx: TestCtx; timer: Timer; jobs: () => Promise<number[]> }> {
  const ctx = await testContext();
  ctx.log.level = "silent";
  const start = ctx.clock.now();
  await ctx.db.query(sql`create table waits (id bigint, due_at timestamptz, outcome text)`);
  await ctx.db.query(sql`
    insert into waits select id, ${start}::timestamptz + id * interval '1 s' from unnest(${ids}::bigint[]) id`);
  const timer: Timer = {
    task: "wait",
    waiting: sql`select id, due_at from waits where outcome is null`,
    batchSize: 4,
    async fire(_ctx, tx, due) {
      await tx.query(
        sql`update waits set outcome = concat(outcome, 'fired') where id = any(${due}::bigint[])`,
      );
      if (due.includes(bad)) throw new Error("Bad");
    },
    async giveUp(_ctx, id) {
      await ctx.db.query(sql`update waits set outcome = 'lost' where id = ${id}`);
    },
  };
  async function jobs(): Promise<number[]> {
    const rows = await ctx.db.query<{ runAt: Date }>(sql`select run_at from belfry_queue.jobs`);
    return rows.map(({ runAt }) => (+runAt - +start) / 1000);
  }
  return { ctx, timer, jobs };
}

it("fires each due row once, past a bad one and in a race, and points one job at the next", async () => {
  const { ctx, timer, jobs } = await waitingRows([10, 11, 12, bad, 14, 15, 600, 700]);
  ctx.clock.advance({ seconds: 15 });
  await Promise.all([runTimer(ctx, timer), runTimer(ctx, timer)]);
  await ctx.db.query(sql`select from belfry_queue.remove_job('wait')`);
  await runTimer(ctx, timer);
  const rows = await ctx.db.query<{ outcome: string | null }>(sql`select outcome from waits order by id`);
  expect(rows.map(({ outcome }) => outcome).join()).toBe("fired,fired,fired,lost,fired,fired,,");
  expect(await jobs()).toEqual([600]);
});

it("moves its job only forward, and does not spin on a row that is locked", async () => {
  const { ctx, timer, jobs } = await waitingRows([0, 60]);
  await ctx.db.transaction(async (tx) => {
    await tx.query(sql`select from waits where id = 0 for update`);
    await runTimer(ctx, timer);
  });
  expect(await jobs()).toEqual([60]);
  for (const seconds of [30, 90])
    await setTimer(ctx, ctx.db, timer.task, new Date(+ctx.clock.now() + seconds * 1000));
  expect(await jobs()).toEqual([30]);
});

it("finds a row that has no job, shortly before it is due", async () => {
  const { ctx, timer, jobs } = await waitingRows([60]);
  const chore = withTimers([timer]).chores!.wait!;
  const isDue = async (): Promise<boolean> =>
    (await ctx.db.query(sql`select where ${chore.due!(ctx.clock.now(), ctx)}`)).length > 0;
  expect(await isDue()).toBe(false);
  ctx.clock.advance({ seconds: 59 });
  expect(await isDue()).toBe(true);
  await chore.run(ctx);
  expect([await jobs(), await isDue()]).toEqual([[60], false]);
});
