import { join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { attributeText } from "./values.ts";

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
