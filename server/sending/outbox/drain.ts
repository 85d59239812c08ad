import type { Ctx } from "#server/platform/runtime/context.ts";
import { raw } from "#server/platform/db/sql.ts";
import { acceptRows } from "./rows.ts";
import type { Size } from "./sizes.ts";
import { type Move, moveAll } from "./take.ts";

/** Turns the committed rows of one size into notifications. */
export async function drainOutbox(ctx: Ctx, size: Size = "small", stopping?: AbortSignal): Promise<void> {
  const move: Move = (take) => ctx.db.transaction(async (tx) => acceptRows(ctx, tx, await take(tx)));
  await moveAll(ctx, { db: ctx.db, table: raw("belfry.outbox"), age: raw("id") }, size, move, stopping);
}
