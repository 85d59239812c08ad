import { expect, it, onTestFinished } from "vitest";
import { startSilentProxy } from "#e2e/silent-proxy.ts";
import { closeContext, createContext } from "#server/platform/runtime/context.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { createJobPool } from "./pool.ts";

it("runs a job that was handed out over a silent connection, even if freeing it fails at first", async () => {
  const direct = await testContext();
  const proxy = await startSilentProxy(direct.config.databaseUrl);
  const ctx = createContext({ ...direct.config, databaseUrl: `${proxy.url}?sslmode=disable` });
  await addJob(ctx, ctx.db, { task: "import", key: "import" });
  let runs = 0;
  const byName = new Map([["import", async () => void (runs += 1)]]);
  const pool = createJobPool(ctx, { byName, unavailable: () => [], senders: [] });
  onTestFinished(async () => {
    await pool.stop();
    await closeContext(ctx);
    await proxy.close();
  });

  // Each of the pool's slots asks for a job as it starts.
  const cuts = Array.from({ length: 8 }, () => proxy.silenceAt(/skip locked/, "answer"));
  cuts.push(proxy.silenceAt(/force_unlock_workers/));
  await expect
    .poll(() => {
      pool.ensureRunning(false);
      return runs;
    })
    .toBe(1);
  await Promise.all(cuts);
});
