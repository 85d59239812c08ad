import { LRUCache } from "lru-cache";
import { type Limit, takeAttempt } from "#server/platform/runtime/attempts.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { Grant } from "./tokens.ts";

/** For all of one person's tokens and tabs. Archiving as fast as one can click stays below it. */
export const perHolder: Limit = { name: "inbox requests", max: 600, minutes: 1 };

/** Until when this process refuses someone by itself, so that a flood does not reach the database. */
const refusedUntil = perContext(() => new LRUCache<number, number>({ max: 10_000 }));

/** Counts one request against its person's limit, or throws if there is no room for it. */
export async function admitHolder(ctx: Ctx, { recipientId }: Grant): Promise<void> {
  const now = ctx.clock.now().getTime();
  let until = refusedUntil(ctx).get(recipientId) ?? 0;
  if (until <= now) {
    const minutes = await takeAttempt(ctx, ctx.db, perHolder, String(recipientId));
    if (minutes === 0) return;
    until = now + minutes * minuteMs;
    refusedUntil(ctx).set(recipientId, until);
  }
  const refusal = new BelfryError(
    "rate_limited",
    "This inbox has had too many requests. Try again in a minute.",
  );
  refusal.retryAfterSeconds = Math.ceil((until - now) / 1000);
  throw refusal;
}
