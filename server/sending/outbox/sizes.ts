// Rows of like size are moved in order by a loop of their own, so that a code waits for no attachment.
import { kilobyte, megabyte } from "#server/platform/http/body-limit.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Database, raw, type Sql, sql } from "#server/platform/db/sql.ts";

export const sizes = {
  small: { above: -1, upTo: 128 * kilobyte },
  medium: { above: 128 * kilobyte, upTo: megabyte },
  large: { above: megabyte, upTo: Number.MAX_SAFE_INTEGER },
};
export type Size = keyof typeof sizes;

export interface Outbox {
  db: Database;
  table: Sql;
  /** The column that orders its rows. */
  age: Sql;
}

/** Postgres tells these without reading the value. One that it compressed counts as if it had shrunk by `ratio`. */
function storedBytes(column: string, ratio: number): string {
  return `coalesce(pg_column_size(${column})::bigint * case when pg_column_compression(${column}) is null then 1 else ${ratio} end, 0)`;
}

/** A generous guess at a row's size. An attachment of one repeated byte shrinks a hundredfold. */
export const rowBytes = raw(`(${storedBytes("options", 100)} + ${storedBytes("data", 8)})`);

/** Sizes are compared only among these, so that a long backlog is not read through before each batch. */
export function oldestRows({ table, age }: Outbox): Sql {
  return sql`select id, ${age} as age, ${rowBytes} as bytes from ${table} order by ${age} limit 2000`;
}

/** The recipient that a row creates or updates. */
type Person = { id: string } | null;

/** By row id, what a smaller row must know before it passes. `isSaved`: the row will not change the recipient. */
export type LargerRows = Record<string, { to: Person; isSaved: boolean }>;

/** Reading a row's recipient means reading its attachments too, so that is done once. */
const knownPeople = perContext(() => new WeakMap<Database, Partial<Record<Size, Map<string, Person>>>>());

async function peopleOf(
  ctx: Ctx,
  { db, table }: Outbox,
  size: Size,
  ids: string[],
): Promise<Map<string, Person>> {
  const known = knownPeople(ctx).get(db) ?? {};
  const people = new Map<string, Person>();
  for (const id of ids) {
    let person = known[size]?.get(id);
    if (person === undefined) {
      const [row] = await db.query<{ person: Person }>(sql`
        select person from (select options -> 'to' as person from ${table} where id = ${id} and recipient is null offset 0) r
        where person ->> 'id' is not null and pg_column_size(person) <= ${sizes.small.upTo}::int`);
      person = row?.person ?? null;
    }
    people.set(id, person);
  }
  knownPeople(ctx).set(db, { ...knownPeople(ctx).get(db), [size]: people });
  return people;
}

/** The rows that are larger than `size`. Undefined if it is clear that there is none of that size to move. */
export async function lookAhead(ctx: Ctx, outbox: Outbox, size: Size): Promise<LargerRows | undefined> {
  const { above, upTo } = sizes[size];
  const rows = await outbox.db.query<{ id: string; bytes: number }>(sql`
    select id::text, bytes from (${oldestRows(outbox)}) r where bytes > ${Math.max(above, sizes.small.upTo)}`);
  const larger = rows.filter(({ bytes }) => bytes > upTo).map(({ id }) => id);
  if (size !== "small" && larger.length === rows.length) return undefined;
  const people = await peopleOf(ctx, outbox, size, larger);
  if (people.size === 0) return {};

  const saved = await ctx.db.query<{ id: string }>(sql`
    select given.key as id
    from jsonb_each(${JSON.stringify(Object.fromEntries(people))}::jsonb) given
    join belfry.recipients r on r.external_id = given.value ->> 'id'
    where given.value <@ jsonb_build_object('id', external_id, 'email', email, 'phone', phone, 'name', name,
      'locale', locale, 'timeZone', time_zone, 'attributes', attributes)`);
  const savedIds = new Set(saved.map(({ id }) => id));
  return Object.fromEntries([...people].map(([id, to]) => [id, { to, isSaved: savedIds.has(id) }]));
}
