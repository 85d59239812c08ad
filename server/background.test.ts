import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { choresFor } from "./background.ts";
import { runChores } from "./platform/runtime/chores.ts";
import { testContext } from "./platform/runtime/testing.ts";

it("leaves an idle database alone in every frequent chore, but for the statement that they share", async () => {
  const ctx = await testContext();
  await runUntilIdle(ctx);
  await runUntilIdle(ctx);
  let statements = 0;
  ctx.pool.on("acquire", () => (statements += 1));
  const noisy: string[] = [];
  for (const [name, chore] of (["worker", "critical", "web"] as const).flatMap(choresFor)) {
    statements = 0;
    if (chore.everyMs < 3000 || chore.due) await runChores(ctx, [[name, chore]]);
    if (statements > (chore.due ? 1 : 0)) noisy.push(name);
  }
  expect(noisy).toEqual([]);
});
