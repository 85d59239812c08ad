import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { type PersonalTable, rowsAtOnce } from "./declaration.ts";
import { deleteExpiredRows } from "./retention.ts";
import { retentions } from "./statements.ts";
import { expiringTables, otherTables, personalTables } from "./tables.ts";

type Fact = "partitioned" | "cascades" | "personal";

it("has one declaration for each table, which agrees with the database", async () => {
  const { db } = await testContext();
  const tables = await db.query<{ name: string } & Record<Fact, boolean>>(sql`
    with recursive cascading (oid) as (
      select 'belfry.recipients'::regclass::oid
      union select conrelid from pg_constraint join cascading c on confrelid = c.oid where confdeltype = 'c')
    select relname as name, relkind = 'p' as partitioned, oid in (select oid from cascading) as cascades,
      exists (select from pg_attribute where attrelid = t.oid and attname ~ 'recipient|^address|^phone') as personal
    from pg_class t where relkind in ('r', 'p') and not relispartition and relnamespace = 'belfry'::regnamespace`);
  const having = (fact: Fact): string[] => tables.filter((table) => table[fact]).map(({ name }) => name);
  const personal = Object.keys(personalTables);
  const others = Object.values(otherTables).flatMap((names) => names.split(/\s+/));

  const declared = [...personal, ...Object.keys(expiringTables), ...others];
  expect(declared.toSorted()).toEqual(tables.map(({ name }) => name).toSorted());
  expect(having("personal").filter((name) => !personal.includes(name))).toEqual([]);
  for (const [name, { erase }] of Object.entries<PersonalTable>(personalTables))
    if (typeof erase !== "string" && erase.cascades) expect(having("cascades")).toContain(name);
  const byDay = retentions.filter(([, { partitioned }]) => partitioned).map(([name]) => name);
  expect(byDay.toSorted()).toEqual(having("partitioned").toSorted());
});

it("deletes all that has expired, however much, and nothing younger, though another table fails", async () => {
  const ctx = await testContext();
  await ctx.db.query(sql`
    insert into belfry.relayed_rows
    select gen_random_uuid(), ${ctx.clock.now()}::timestamptz - interval '30 days' - n * interval '1 second'
    from generate_series(0, ${rowsAtOnce + 1}) n`);
  await ctx.db.query(sql`drop table belfry.refused_calls`);
  await expect(deleteExpiredRows(ctx)).rejects.toThrow("refused_calls");
  expect(await ctx.db.query(sql`select from belfry.relayed_rows`)).toHaveLength(1);
});
