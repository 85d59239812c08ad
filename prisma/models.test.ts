import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";

// Prisma's own comparison needs its schema engine, which is a download. The schema's syntax is regular enough.
const schema = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".prisma"))
  .map((name) => readFileSync(join(import.meta.dirname, name), "utf8"))
  .join("\n")
  .replaceAll(/\/\/.*/g, "");

interface Block {
  name: string;
  sqlName: string;
  members: string[];
}

function blocks(kind: "model" | "enum"): Block[] {
  return [...schema.matchAll(new RegExp(String.raw`^${kind} (\w+) \{([^]*?)^\}`, "gm"))].map(
    ([, name, body]) => ({
      name: name!,
      sqlName: /@@map\("(\w+)"\)/.exec(body!)?.[1] ?? name!,
      members: body!.match(/(?<=^\s*)\w.*/gm) ?? [],
    }),
  );
}

const sqlTypes: Record<string, string | undefined> = {
  BigInt: "int8",
  Boolean: "bool",
  Bytes: "bytea",
  DateTime: "timestamp",
  Decimal: "numeric",
  Float: "float8",
  Int: "int4",
  Json: "jsonb",
  String: "text",
  ...Object.fromEntries(blocks("enum").map(({ name, sqlName }) => [name, sqlName])),
};

/** The other `@db` types are named as in Postgres. */
const nativeTypes: Record<string, string | undefined> = {
  DoublePrecision: "float8",
  Real: "float4",
  SmallInt: "int2",
};

function sqlNameOf(member: string): string {
  return /@map\("(\w+)"\)/.exec(member)?.[1] ?? member.split(/\s/)[0]!;
}

/** Nothing for a relation. Prisma cannot say whether a list may be null. */
function describeField(table: string, member: string): string[] {
  const [, unsupported, type = "", modifier] = /^\w+\s+(?:Unsupported\("(\w+)"\)|(\w+))(\?|\[\])?/.exec(
    member,
  )!;
  const native = /@db\.(\w+)/.exec(member)?.[1];
  const sqlType = unsupported ?? (native ? (nativeTypes[native] ?? native.toLowerCase()) : sqlTypes[type]);
  return sqlType ? [`${table}.${sqlNameOf(member)} ${sqlType}${modifier ?? ""}`] : [];
}

it("has a model for every table, with the same columns, types and nullability", async () => {
  const ctx = await testContext();
  const columns = await ctx.db.query<{ column: string }>(sql`
    select format('%s.%s %s', c.relname, a.attname, case
      when t.typcategory = 'A' then substr(t.typname, 2) || '[]'
      when a.attnotnull then t.typname else t.typname || '?' end) as column
    from pg_class c join pg_attribute a on a.attrelid = c.oid join pg_type t on t.oid = a.atttypid
    where c.relnamespace = 'belfry'::regnamespace and c.relkind in ('r', 'p') and not c.relispartition
      and c.relname <> 'migrations' and a.attnum > 0 and not a.attisdropped`);
  const inDatabase = columns.map(({ column }) => column);
  const inModels = blocks("model").flatMap(({ sqlName, members }) =>
    members.flatMap((member) => describeField(sqlName, member)),
  );

  expect(inDatabase).toContain("installation.settings jsonb");
  expect({
    onlyInDatabase: inDatabase.filter((column) => !inModels.includes(column)),
    onlyInModels: inModels.filter((column) => !inDatabase.includes(column)),
  }).toEqual({ onlyInDatabase: [], onlyInModels: [] });
});

it("has the database's enums, with the same values", async () => {
  const ctx = await testContext();
  const enums = await ctx.db.query<{ name: string; values: string[] }>(sql`
    select t.typname as name, array_agg(e.enumlabel::text order by e.enumsortorder) as values
    from pg_type t join pg_enum e on e.enumtypid = t.oid
    where t.typnamespace = 'belfry'::regnamespace group by 1`);

  expect(
    Object.fromEntries(blocks("enum").map(({ sqlName, members }) => [sqlName, members.map(sqlNameOf)])),
  ).toEqual(Object.fromEntries(enums.map(({ name, values }) => [name, values])));
});
