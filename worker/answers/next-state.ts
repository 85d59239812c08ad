import type { Failures } from "#server/ledger/backlog/failures.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import {
  type Breaker,
  isOpenEndedQuota,
  refusedAlike,
  succeededSince,
  wordsOfRefusal,
} from "#server/providers/health/breaker.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import type { Fallback } from "#server/providers/routing/dispatcher.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";

/** Why a call has no answer of its own: it was never made, or its worker died. */
export type Silence = { kind: "not_called" } | { kind: "crashed" };

export type NextState =
  | { kind: "sent" }
  | { kind: "bounced"; reason: "hard_bounce" | "sms_stop" }
  | { kind: "failed"; reason: DeliveryReason }
  | { kind: "unknown" }
  /** A `free` retry spends no attempt. */
  | { kind: "retry"; reason: DeliveryReason | null; afterMs: number; free: boolean };

export interface Circumstances {
  now: number;
  settings: Settings;
  /** With this answer already counted. */
  breaker: Breaker;
  /** The same request can be made again without a second message. */
  deduplicated: boolean;
  probe: boolean;
  fallback: Fallback;
  /** What went wrong for this delivery at this provider before. */
  earlier: Failures | undefined;
  /** From 0 to 1, and the same for a whole request. */
  jitter: number;
}

const recipientThrottleMs = 60_000;
const longestHoldMs = 15 * minuteMs;
const crashesOfACulprit = 5;
const spreadAfterCrashMs = 30_000;

const rejected: NextState = { kind: "failed", reason: "rejected" };

function retry(reason: DeliveryReason | null, afterMs: number, free = false): NextState {
  return { kind: "retry", reason, afterMs: Math.round(afterMs), free };
}

/** A permanent refusal that may be of this one message, or of every message. */
export function isDoubtfulRefusal(outcome: Outcome | Silence): boolean {
  if (outcome.kind === "rejected") return outcome.fault !== "certain";
  return outcome.kind === "misconfigured" && outcome.scope === "recipient";
}

/** A code goes to the next provider at once, the first time that this one fails it. */
function movesOn({ lane }: Delivery, { fallback, earlier }: Circumstances): boolean {
  return lane === "critical" && fallback === "untried" && !earlier?.calls;
}

function afterFailure(delivery: Delivery, reason: DeliveryReason, around: Circumstances): NextState {
  const { maxAttempts, firstDelaySeconds, maxDelaySeconds } = around.settings.retry;
  if (around.breaker.open || around.probe) return retry("provider_down", 0, true);
  if (movesOn(delivery, around)) return retry(reason, 0);
  const attempts = delivery.attempts + 1;
  if (attempts < maxAttempts) {
    const seconds = firstDelaySeconds * 2 ** (attempts - 1) * (0.85 + 0.3 * around.jitter);
    return retry(reason, Math.min(maxDelaySeconds, seconds) * 1000);
  }
  // Only a provider that accepts other messages shows that the fault is this one's.
  if (succeededSince(around.breaker, delivery.firstFailureAt))
    return { kind: "failed", reason: "attempts_exhausted" };
  const failsOver = attempts === maxAttempts && around.fallback !== "none";
  return retry("provider_down", failsOver ? 0 : maxDelaySeconds * 1000);
}

/** The wait doubles like a retry's. Where nothing else is being sent, it goes on growing, to spare the provider. */
function holdMs({ now, settings, breaker, earlier }: Circumstances): number {
  const { firstDelaySeconds, maxDelaySeconds } = settings.retry;
  // A power of two, so that deliveries that are held together share a few backlog rows.
  const seconds = 2 ** Math.round(Math.log2(1 + Math.max(0, now - (earlier?.refusedAt ?? now)) / 1000));
  const longest = Math.max(maxDelaySeconds, breaker.open ? 0 : Math.min(seconds / 8, longestHoldMs / 1000));
  return Math.min(longest, Math.max(firstDelaySeconds, seconds)) * 1000;
}

/**
 * A provider that has stopped our account refuses each message in words that we may never have seen. So a message is
 * given up only when the provider accepts another after refusing it, and then refuses it again.
 */
function afterRefusal(delivery: Delivery, outcome: Outcome, around: Circumstances): NextState {
  const { breaker, earlier, settings } = around;
  const refusedAt = earlier?.refusedAt ?? null;
  const outage = breaker.open !== undefined;
  const blamesMessage = outcome.kind === "rejected" && outcome.fault === "likely";
  const stands = blamesMessage && refusedAt === null && refusedAlike(breaker, wordsOfRefusal(outcome)) < 2;
  if (stands && !outage && !movesOn(delivery, around)) return rejected;

  const reason = outage ? "provider_down" : "rejected";
  if (around.fallback === "untried" && refusedAt === null) return retry(reason, 0, outage);
  // No success may follow the last messages of a campaign, so there one that came just before will do in the end.
  const lastChance = delivery.lane === "promotional" && delivery.attempts + 1 >= settings.retry.maxAttempts;
  const proven = refusedAt !== null && succeededSince(breaker, refusedAt - (lastChance ? minuteMs : 0));
  return proven && !outage ? rejected : retry(reason, holdMs(around), outage);
}

/** Whatever was in flight dies with the worker. Spreading those out shows which of them, if any, is the cause. */
function afterCrash({ earlier, jitter }: Circumstances): NextState {
  const crashes = (earlier?.crashes ?? 0) + 1;
  if (crashes >= crashesOfACulprit) return { kind: "failed", reason: "internal_error" };
  return retry("in_doubt", crashes > 2 ? jitter * spreadAfterCrashMs : 0, true);
}

function plainNextState(delivery: Delivery, outcome: Outcome | Silence, around: Circumstances): NextState {
  const maySendAgain = around.deduplicated || around.settings.inDoubt[delivery.lane] === "send_again";
  switch (outcome.kind) {
    case "accepted":
      return { kind: "sent" };
    case "dead_address":
      return { kind: "bounced", reason: outcome.stopped ? "sms_stop" : "hard_bounce" };
    case "rejected":
      return isDoubtfulRefusal(outcome) ? afterRefusal(delivery, outcome, around) : rejected;
    case "misconfigured":
      return isDoubtfulRefusal(outcome)
        ? afterRefusal(delivery, outcome, around)
        : retry("provider_down", 0, true);
    case "not_called":
      return retry(null, 0, true);
    case "throttled": {
      if (isOpenEndedQuota(outcome)) return retry("provider_down", 0, true);
      const waits = outcome.scope === "recipient" && !movesOn(delivery, around);
      return retry("throttled", waits ? (outcome.afterMs ?? recipientThrottleMs) : 0, true);
    }
    case "transient":
      return afterFailure(delivery, "retrying", around);
    case "in_doubt":
      return maySendAgain ? afterFailure(delivery, "in_doubt", around) : { kind: "unknown" };
    case "crashed":
      return maySendAgain ? afterCrash(around) : { kind: "unknown" };
  }
}

/** What becomes of a delivery, given its provider's answer. */
export function nextStateOf(
  delivery: Delivery,
  outcome: Outcome | Silence,
  around: Circumstances,
): NextState {
  const next = plainNextState(delivery, outcome, around);
  // Dead letters are replayed in bulk. One that may have arrived, in a lane that never sends twice, is not among them.
  const mayHaveArrived = delivery.inDoubt || outcome.kind === "in_doubt";
  const neverTwice = around.settings.inDoubt[delivery.lane] === "unknown";
  return next.kind === "failed" && mayHaveArrived && neverTwice ? { kind: "unknown" } : next;
}
