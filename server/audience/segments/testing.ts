import { expect } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { audienceCondition } from "./audience.ts";
import type { Filter } from "./filter.ts";
import { countSegment } from "./members.ts";
import { putSegment } from "./segments.ts";
import { audienceSchema } from "./parts.ts";

/** The ids of those in an audience, in the order they were made. */
export async function idsIn(ctx: TestCtx, audience: unknown): Promise<string[]> {
  const condition = await audienceCondition(ctx, ctx.db, audienceSchema.parse(audience));
  const rows = await ctx.db.query<{ id: string }>(
    sql`select r.external_id as id from belfry.recipients r where ${condition} order by r.id`,
  );
  return rows.map((row) => row.id);
}

/** Also checks that the count, which has a quicker way with sets, agrees. */
export async function idsMatching(ctx: TestCtx, filter: Filter): Promise<string[]> {
  await putSegment(ctx, { key: "tested", name: "Tested", filter });
  const ids = await idsIn(ctx, { segment: "tested" });
  expect((await countSegment(ctx, { key: "tested" })).count).toBe(ids.length);
  return ids;
}

/** Replaces everyone with one person for each value, which is both their attribute `x` and, as text, their id. */
export async function peopleWith(ctx: TestCtx, values: unknown[]): Promise<void> {
  await ctx.db.query(sql`delete from belfry.recipients`);
  await ctx.db.query(sql`
    insert into belfry.recipients (external_id, attributes, created_at, updated_at)
    select coalesce(value #>> '{}', 'null'), jsonb_build_object('x', value), ${ctx.clock.now()}, ${ctx.clock.now()}
    from jsonb_array_elements(${JSON.stringify(values)}::jsonb) on conflict do nothing`);
}
