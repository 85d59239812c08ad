import type { Trouble } from "./vocabulary.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { sql } from "#server/platform/db/sql.ts";
import { keptDays } from "../webhooks/vocabulary.ts";

/** Longer than a deployment takes. */
const alertAfterMs = 15 * minuteMs;

export async function webhookTroubles(ctx: Ctx): Promise<Trouble[]> {
  const failing = await ctx.db.query<{ id: number; key: string; lastFailure: string }>(sql`
    select id, key, last_failure from belfry.webhook_endpoints
    where not paused and failing_since < ${new Date(ctx.clock.now().getTime() - alertAfterMs)}`);
  return failing.map(({ id, key, lastFailure }) => ({
    key: `webhook:${id}`,
    kind: "webhook_failing",
    message: `The webhook "${key}" is failing. Its events are kept for ${keptDays} days. ${lastFailure}`,
  }));
}
