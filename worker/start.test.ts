import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { startWorker } from "./start.ts";

it("starts although the database fails just after its job pool has begun, and mends its lease", async () => {
  const ctx = await testContext();
  await ctx.db.query(sql`alter table belfry.workers add constraint no_pools check (pool_ids = '{}')`);
  ctx.log.level = "silent";
  const worker = await startWorker(ctx, { lanes: ["critical"] });
  await ctx.db.query(sql`alter table belfry.workers drop constraint no_pools`);
  await expect
    .poll(() => ctx.db.query(sql`select from belfry.workers where pool_ids <> '{}'`))
    .toHaveLength(1);
  await worker.stop();
});
