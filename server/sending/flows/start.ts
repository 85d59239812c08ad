import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { gather, mayWait } from "./gather.ts";
import { dispatchSends, lockSends } from "./sends.ts";

/** Fans out the intents that are not plain: each joins a digest, or gets its deliveries. */
export async function startFlows(ctx: Ctx, tx: Queryable, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const sends = await lockSends(ctx, tx, ids);
  const now = ctx.clock.now().getTime();
  const waiting = sends.filter((send) => mayWait(send, now));
  const due = sends.filter((send) => !mayWait(send, now));
  await gather(ctx, tx, waiting);
  await dispatchSends(ctx, tx, due);
}
