import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, notFound } from "#server/platform/base/errors.ts";
import { join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { compileFilter, compileOpposite, readSurroundings } from "./compile.ts";
import { type Filter, listsIn } from "./filter.ts";
import { type Audience, type Part, partsOf } from "./parts.ts";

export async function readFilter(db: Queryable, segmentKey: string): Promise<Filter> {
  const [row] = await db.query<{ filter: Filter }>(
    sql`select filter from belfry.segments where key = ${segmentKey}`,
  );
  if (!row) throw notFound("segment", segmentKey);
  return row.filter;
}

async function filtersOf(db: Queryable, parts: Part[]): Promise<Filter[]> {
  const lists = parts.flatMap((part) => ("list" in part ? part.list : []));
  const filters: Filter[] = lists.length > 0 ? [{ field: "list", op: "in", value: lists }] : [];
  for (const part of parts) if ("segment" in part) filters.push(await readFilter(db, part.segment));
  return filters;
}

/**
 * A condition on `belfry.recipients r` that holds for the audience: subscribed members of its lists and
 * matches of its segments, and no guests. It throws if one of them does not exist.
 */
export async function audienceCondition(ctx: Ctx, db: Queryable, audience: Audience): Promise<Sql> {
  const { include, exclude } = partsOf(audience);
  const included = { any: await filtersOf(db, include) };
  const excluded = await filtersOf(db, exclude);
  const surroundings = await readSurroundings(ctx, db, { all: [included, ...excluded] });
  const conditions = [
    sql`not r.guest`,
    sql`(${compileFilter(included, surroundings)})`,
    ...excluded.map((filter) => compileOpposite(filter, surroundings)),
  ];
  return join(conditions, " and ", "(", ")");
}

/** The audience's own parts, and the lists that its segments name. */
async function partsBehind(db: Queryable, audience: Audience): Promise<Part[]> {
  const { include, exclude } = partsOf(audience);
  const parts = [...include, ...exclude];
  const keys = parts.flatMap((part) => ("segment" in part ? part.segment : []));
  const segments = await db.query<{ filter: Filter }>(
    sql`select filter from belfry.segments where key = any(${keys}::text[])`,
  );
  return [...parts, ...segments.flatMap(({ filter }) => listsIn(filter)).map((list) => ({ list }))];
}

type Kind = "list" | "segment";

/** The name of a started campaign that has yet to take its audience from this. One that has taken it needs it no more. */
export async function campaignNeeding(db: Queryable, kind: Kind, key: string): Promise<string | undefined> {
  const campaigns = await db.query<{ name: string; audience: Audience }>(sql`
    select name, plan -> 'audience' as audience from belfry.campaigns
    where state in ('scheduled', 'sending', 'paused') and streams is null order by id`);
  for (const { name, audience } of campaigns) {
    const parts: Partial<Record<Kind, string>>[] = await partsBehind(db, audience);
    if (parts.some((part) => part[kind] === key)) return name;
  }
  return undefined;
}

export async function requireUnused(db: Queryable, kind: Kind, key: string): Promise<void> {
  const name = await campaignNeeding(db, kind, key);
  if (name === undefined) return;
  throw conflict(`The campaign "${name}" is due to use this ${kind}. Change or cancel it first.`);
}
