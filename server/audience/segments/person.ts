import type { Ctx } from "#server/platform/runtime/context.ts";
import { join, sql } from "#server/platform/db/sql.ts";
import { compileFilter, readSurroundings } from "./compile.ts";
import { conditionsOf, type Filter } from "./filter.ts";

/** Runs each of a filter's conditions on one person. `meets` then takes the filter, or any part of it. */
export async function testPerson(
  ctx: Ctx,
  recipientId: number,
  filter: Filter,
): Promise<{ guest: boolean; meets: (part: Filter) => boolean }> {
  const conditions = conditionsOf(filter);
  const surroundings = await readSurroundings(ctx, ctx.db, filter);
  const tests = conditions.map((condition) => sql`(${compileFilter(condition, surroundings)}) is true`);
  // The last item is there because a filter may have no conditions.
  const { guest, results } = await ctx.db.one<{ guest: boolean; results: boolean[] }>(sql`
    select guest, array[${join([...tests, sql`true`])}] as results
    from belfry.recipients r where id = ${recipientId}`);
  const meets = (part: Filter): boolean => {
    if ("field" in part) return results[conditions.indexOf(part)] === true;
    return "all" in part ? part.all.every(meets) : part.any.some(meets);
  };
  return { guest, meets };
}
