import { expect, it, onTestFinished } from "vitest";
import { type Sql, sql } from "../db/sql.ts";
import { startChores } from "./chores.ts";
import type { Chore } from "./queue.ts";
import { testContext } from "./testing.ts";

async function runsOf(conditions: Record<string, Sql>): Promise<string[]> {
  const ctx = await testContext();
  ctx.log.level = "silent";
  const runs: string[] = [];
  const chores = Object.entries(conditions).map(([name, condition]): [string, Chore] => [
    name,
    { everyMs: 20, due: () => condition, run: async () => void runs.push(name) },
  ]);
  const running = startChores(ctx, chores);
  onTestFinished(() => running.stop());
  await expect.poll(() => runs.length).toBeGreaterThan(5);
  return runs;
}

it("runs only the chores that are due, and asks about them in one statement", async () => {
  const shared = sql`current_query() ~ '[u]nexpected'`;
  const runs = await runsOf({ idle: sql`false`, unused: sql`null /* unexpected */`, due: sql`true`, shared });
  expect(new Set(runs)).toEqual(new Set(["due", "shared"]));
});

it("goes on with the others when one chore's condition fails", async () => {
  expect(await runsOf({ broken: sql`1 / 0 = 1`, due: sql`true` })).toContain("due");
});
