import { holdCampaign } from "#server/ledger/backlog/campaign.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Campaign, Trouble } from "../plan/store.ts";
import { fewestThatCount, type PauseReason } from "../plan/vocabulary.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { sentOf, type Totals } from "./totals.ts";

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

export function troubleOf({ counts, engagement }: Totals): Trouble {
  return {
    attempted: sentOf(counts) + counts.bounced + counts.failed + counts.unknown,
    bounces: counts.bounced,
    complaints: engagement.complained,
    // Not the unknown ones: a crash leaves those, and recovery from a crash must need nobody.
    failures: counts.failed,
  };
}

const kinds = [
  {
    reason: "bounces",
    limit: "bouncePercent",
    happened: "bounced",
    advice: "The list may be old or bought; going on can harm your sender's reputation.",
  },
  {
    reason: "complaints",
    limit: "complaintPercent",
    happened: "were reported as spam",
    advice: "Check that these people expect to hear from you.",
  },
  {
    reason: "failures",
    limit: "failurePercent",
    happened: "failed",
    advice: "Open those deliveries to see the cause.",
  },
] as const;

/** Why the campaign should pause itself, judging only what has happened since a person last let it go on. */
export function causeToPause(
  trouble: Trouble,
  forgiven: Trouble | null,
  limits: Settings["autoPause"],
): { reason: (typeof kinds)[number]["reason"]; message: string } | undefined {
  const attempted = trouble.attempted - (forgiven?.attempted ?? 0);
  if (attempted < limits.minimumAttempts) return undefined;
  for (const { reason, limit, happened, advice } of kinds) {
    const count = trouble[reason] - (forgiven?.[reason] ?? 0);
    if (count < Math.min(fewestThatCount, limits.minimumAttempts) || count * 100 <= limits[limit] * attempted)
      continue;
    const share = `${((count / attempted) * 100).toFixed(1)}%, over the limit of ${limits[limit]}%`;
    const of = `${count.toLocaleString("en")} of ${attempted.toLocaleString("en")} messages`;
    return { reason, message: `${of} ${happened} (${share}). ${advice}` };
  }
  return undefined;
}
