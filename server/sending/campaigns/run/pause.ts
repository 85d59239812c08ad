import { holdCampaign } from "#server/ledger/backlog/campaign.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Campaign } from "../plan/store.ts";
import type { PauseReason } from "../plan/vocabulary.ts";

/** Stops the producer and holds what waits. A campaign that is neither scheduled nor sending is left alone. */
export async function pauseFor(
  ctx: Ctx,
  tx: Queryable,
  { id }: Pick<Campaign, "id">,
  reason: PauseReason,
  message: string,
): Promise<void> {
  const pause: Campaign["pause"] = { reason, message, at: ctx.clock.now().toISOString() };
  const paused = await tx.query(sql`
    update belfry.campaigns set state = 'paused', pause = ${JSON.stringify(pause)}
    where id = ${id} and state in ('scheduled', 'sending') returning id`);
  if (paused.length === 0) return;
  await holdCampaign(ctx, tx, id);
  if (reason !== "by_hand") ctx.log.warn({ campaignId: id, reason }, "A campaign paused itself");
}
