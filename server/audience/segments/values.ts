import { containing, join, type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Operator } from "./filter.ts";

/** A name with dots is a path into nested objects, unless a spreadsheet's column had just that name. */
function attribute(name: string, step: string, path: string): Sql {
  const direct = sql`(r.attributes ${raw(step)} ${name}::text)`;
  if (!name.includes(".")) return direct;
  return sql`coalesce(${direct}, r.attributes ${raw(path)} ${name.split(".")}::text[])`;
}

export function attributeText(name: string): Sql {
  return attribute(name, "->>", "#>>");
}

export function attributeJson(name: string): Sql {
  return attribute(name, "->", "#>");
}

export function isAscii(texts: string[]): boolean {
  return texts.every((text) => /^[ -~]*$/.test(text));
}

/** Folding the case of ASCII alone is much quicker, and is enough when all that is sought is ASCII. */
function caseFolding(text: Sql, sought: string[]): Sql {
  return isAscii(sought) ? sql`(${text} collate "C")` : text;
}

/** Whether `text` is one of `sought`, in any letter case. */
export function isOneOf(text: Sql, sought: string[]): Sql {
  // Postgres folds both sides, since JavaScript folds a few letters differently.
  const lowered = sql`lower(${JSON.stringify(sought)})`;
  const choices = sql`array(select jsonb_array_elements_text(${lowered}::jsonb))`;
  return sql`lower(${caseFolding(text, sought)}) = any(${choices})`;
}

/** Whether `text` contains, starts with or ends with `sought`, in any letter case. */
export function hasPart(text: Sql, op: Operator, sought: string): Sql {
  const pattern = containing(sought).slice(op === "startsWith" ? 1 : 0, op === "endsWith" ? -1 : undefined);
  return sql`${caseFolding(text, [sought])} ilike ${pattern}`;
}

const spreadSize = 1000;
const newestSize = 100;

/** Rows as `r`: everyone in a small workspace, else an even spread and the newest. It is not random. */
export const sampleOfRecipients: Sql = sql`(
  select spread.* from (select min(id) as first, max(id) as last from belfry.recipients) ends,
    lateral (select (last - first) / ${spreadSize} + 1 as step) steps,
    generate_series(first, last, step) as start,
    lateral (
      select id, attributes from belfry.recipients where id >= start and id < start + step order by id limit 1
    ) spread
  union all
  (select id, attributes from belfry.recipients order by id desc limit ${newestSize})
) r`;

/** The different values of each attribute in the sample, in order. It is empty while there is nobody. */
export async function sampleValues(db: Queryable, names: string[]): Promise<Map<string, string[]>> {
  if (names.length === 0) return new Map();
  const columns = names.map((name) => sql`json_agg(distinct left(${attributeText(name)}, 100) collate "C")`);
  const [row] = await db.query<{ sampled: (string | null)[][] }>(
    sql`select array[${join(columns)}] as sampled from ${sampleOfRecipients} having count(*) > 0`,
  );
  const filled = row?.sampled.map((values) => values.filter((value): value is string => Boolean(value)));
  return new Map(filled?.map((values, index) => [names[index] as string, values]));
}

/** Lets values that can only mean one thing vote on how to read those that could mean two. */
export function vote(values: string[], yes: RegExp, no: RegExp): boolean | undefined {
  const count = (pattern: RegExp): number => values.filter((value) => pattern.test(value)).length;
  return count(yes) === count(no) ? undefined : count(yes) > count(no);
}
