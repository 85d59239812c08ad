import { record } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { AllowList } from "./allow-list.ts";

export async function storedAllowList(db: Queryable): Promise<AllowList | undefined> {
  const rows = await db.query<{ allowTo: AllowList | null }>(sql`select allow_to from belfry.installation`);
  return only(rows).allowTo ?? undefined;
}

/** Null lifts the list. Returns whether that changed anything. */
export function storeAllowList(ctx: Ctx, allowTo: AllowList | null): Promise<boolean> {
  return ctx.db.transaction(async (tx) => {
    const changed = await tx.query(sql`
      update belfry.installation set allow_to = ${allowTo}::text[]
      where allow_to is distinct from ${allowTo}::text[] returning id`);
    if (changed.length === 0) return false;
    await record({ ...ctx, actor: operator }, tx, {
      action: allowTo ? "allow_list.set" : "allow_list.lifted",
    });
    return true;
  });
}

/**
 * The installation's list. A process that has BELFRY_ALLOW_TO puts a missing one back, since its database may have
 * been replaced by a copy of production's while it ran.
 */
export async function readAllowList(ctx: Ctx): Promise<AllowList | undefined> {
  const stored = await storedAllowList(ctx.db);
  if (!stored && ctx.config.allowTo) await storeAllowList(ctx, ctx.config.allowTo);
  return stored ?? ctx.config.allowTo;
}
