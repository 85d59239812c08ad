import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import type { PersonalTable } from "./declaration.ts";
import { retentions } from "./statements.ts";
import { expiringTables, otherTables, personalTables } from "./tables.ts";

it("has one declaration for each table, which agrees with the database", async () => {
  const { db } = await testContext();
  const tables = await db.query<{
    name: string;
    partitioned: boolean;
    cascades: boolean;
    personal: boolean;
  }>(sql`
    with recursive cascading (oid) as (
      select 'belfry.recipients'::regclass::oid
      union select conrelid from pg_constraint join cascading c on confrelid = c.oid where confdeltype = 'c')
    select relname as name, relkind = 'p' as partitioned, oid in (select oid from cascading) as cascades,
      exists (select from pg_attribute where attrelid = t.oid and attname ~ 'recipient|^address|^phone') as personal
    from pg_class t where relkind in ('r', 'p') and not relispartition and relnamespace = 'belfry'::regnamespace`);
  const having = (fact: "partitioned" | "cascades" | "personal"): string[] =>
    tables.filter((table) => table[fact]).map(({ name }) => name);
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
