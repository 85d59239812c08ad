import { capsOn } from "#server/ledger/rules/frequency.ts";
import { messagesPerUnit, rateOf } from "#server/providers/health/health.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { SendingStream } from "./batch.ts";
import type { Route } from "./routing.ts";

const windowSeconds = 10;
const leastShare = 5;

/**
 * A provider that sends one message a second would give all of its time to a person who is allowed 60 a minute. So
 * where a person's messages wait for a limit, this adds another: half of what the providers can send in ten seconds.
 */
export function withFairShare(
  settings: Settings,
  { lane, step }: SendingStream,
  { shares }: Route,
): Settings {
  const limits = capsOn(settings.caps, lane, step).filter(({ onExceed }) => onExceed === "defer");
  if (lane !== "standard" || limits.length === 0 || shares.length === 0) return settings;
  const perSecond = shares.reduce(
    (sum, { provider }) => sum + (rateOf(provider)?.perSecond ?? Infinity) * messagesPerUnit(provider),
    0,
  );
  const max = Math.max(leastShare, Math.ceil((perSecond * windowSeconds) / 2));
  if (limits.some((limit) => limit.max <= max)) return settings;
  return { ...settings, caps: [...settings.caps, { lane, max, windowSeconds, onExceed: "defer" }] };
}
