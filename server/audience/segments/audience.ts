import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { join, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { compileFilter, compileOpposite, readSurroundings } from "./compile.ts";
import type { Filter } from "./filter.ts";

const maxParts = 20;

const partSchema = z.union([z.strictObject({ list: keySchema }), z.strictObject({ segment: keySchema })], {
  error: "Use {list: KEY} or {segment: KEY}.",
});
export type Part = z.output<typeof partSchema>;

export const audienceSchema = z.union(
  [
    ...partSchema.options,
    z.strictObject({
      include: z.array(partSchema).min(1, "Include at least one list or segment.").max(maxParts),
      exclude: z.array(partSchema).max(maxParts).default([]),
    }),
  ],
  { error: "Use {list: KEY}, {segment: KEY}, or {include: […], exclude: […]} of those." },
);
export type Audience = z.output<typeof audienceSchema>;

export async function readFilter(db: Queryable, segmentKey: string): Promise<Filter> {
  const [row] = await db.query<{ filter: Filter }>(
    sql`select filter from belfry.segments where key = ${segmentKey}`,
  );
  if (!row) throw notFound("segment", segmentKey);
  return row.filter;
}

export function partsOf(audience: Audience): { include: Part[]; exclude: Part[] } {
  return "include" in audience ? audience : { include: [audience], exclude: [] };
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
