import { record } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { AllowList } from "./allow-list.ts";
import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";

export async function storedAllowList(db: Queryable): Promise<AllowList | undefined> {
  const row = await db.one<{ allowTo: AllowList | null }>(sql`select allow_to from belfry.installation`);
  return row.allowTo ?? undefined;
}

/** Null lifts the list. Returns whether that changed anything. */
export function storeAllowList(ctx: Ctx, allowTo: AllowList | null): Promise<boolean> {
  return ctx.db.transaction(async (tx) => {
    const changed = await tx.query(sql`
      update belfry.installation set allow_to = ${allowTo}::text[]
      where allow_to is distinct from ${allowTo}::text[] returning id`);
    if (changed.length === 0) return false;
    const action = allowTo ? "allow_list.set" : "allow_list.lifted";
    await record({ ...ctx, actor: operator }, tx, { action });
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

export const getAllowList = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    allowTo: z
      .array(z.string())
      .nullable()
      .describe("The installation's `BELFRY_ALLOW_TO`: all that is really sent to. Null if it has none."),
    alertsSuspended: z
      .boolean()
      .describe("Earlier destinations for alerts are set aside until the list is lifted."),
  }),
  async run(ctx) {
    const allowTo = (await readAllowList(ctx)) ?? null;
    const { suspendedAlerts } = await ctx.prisma.installation.findFirstOrThrow();
    return { allowTo, alertsSuspended: suspendedAlerts !== null };
  },
});
