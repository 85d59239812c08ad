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

  const cuts = [proxy.silenceAt(/skip locked/, "answer"), proxy.silenceAt(/force_unlock_workers/)];
  await expect
    .poll(() => {
      pool.ensureRunning(false);
      return runs;
    })
    .toBe(1);
  await Promise.all(cuts);
});

it("looks for a job only when one of its own is announced or comes due", async () => {
  const direct = await testContext();
  const ctx = createContext(direct.config);
  let [looks, runs] = [0, 0];
  const byName = new Map([["own", async () => void (runs += 1)]]);
  const pool = createJobPool(ctx, { byName, unavailable: () => [], senders: [] });
  ctx.pool.on("acquire", () => (looks += 1));
  onTestFinished(async () => {
    await pool.stop();
    await closeContext(ctx);
  });
  pool.ensureRunning(false);
  await addJob(ctx, direct.db, { task: "own", key: "now" });
  await expect.poll(() => runs).toBe(1);

  const before = looks;
  for (let n = 0; n < 50; n++) await addJob(ctx, direct.db, { task: "another's", key: `${n}` });
  await addJob(ctx, direct.db, { task: "own", key: "later", runAt: new Date(Date.now() + 300) });
  await expect.poll(() => runs).toBe(2);
  // If graphile-worker stopped waiting for `forbiddenFlags`, there would be one for each of the fifty.
  expect(looks - before).toBeLessThan(15);
});
