import { readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { migrate, migrationsFolder } from "./migrate.ts";
import { sql } from "../db/sql.ts";
import { testContext } from "./testing.ts";

it("migrates once when several processes start together, and refuses a newer database", async () => {
  const ctx = await testContext();
  await ctx.db.query(sql`drop schema belfry, belfry_queue cascade`);
  const runs = await Promise.all([migrate(ctx), migrate(ctx), migrate(ctx)]);
  expect(runs.flat().map((name) => `${name}.sql`)).toEqual(readdirSync(migrationsFolder));

  await ctx.db.query(sql`insert into belfry.migrations (name, run_on) values ('999_from_the_future', now())`);
  await expect(migrate(ctx)).rejects.toThrow("A newer Belfry has upgraded this database");
});
