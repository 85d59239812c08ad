import { createHash } from "node:crypto";
import type { Lane } from "#server/channels/registry.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";

// A provider's circuit breaker, as pure functions over state that all workers share. Times are milliseconds.

/** "refused": our key or account. "recipients": several in a row, for a reason that could be theirs or ours. */
type Cause = "failing" | "refused" | "recipients" | "quota";

export interface Breaker {
  open?: { since: number; cause: Cause; probeAt: Partial<Record<Lane, number>> };
  /** The calls of the last 30 s, in slices. */
  slices?: { start: number; accepted: number; failed: number }[];
  /** The last few different deliveries whose calls failed. */
  failing?: { deliveryId: number; at: number }[];
  failuresInARow?: number;
  /** The latest refusals since the last success, each for another recipient or in other words. */
  refusals?: { recipientId: number; words: string }[];
  /** When the latest accepted call began. */
  lastSuccessAt?: number;
}

/** One request to a provider. */
export interface Call {
  /** Of a batch: "accepted" if any member was. */
  outcome: Outcome;
  startedAt: number;
  /** Of a batch: its first member's. */
  deliveryId: number;
  recipientId: number;
  /** When that delivery first failed, if it has before. */
  firstFailureAt: number | null;
}

const windowMs = 30_000;
const sliceMs = 5000;
const minFailingDeliveries = 3;
const refusalsOfAnOutage = 5;
const refusalsKept = 25;
/** A busy provider that dies has thousands of successes in its window, and must not wait to outnumber them. */
export const maxFailuresInARow = 50;

/** Whether the provider has accepted something that was sent after this time. */
export function succeededSince(breaker: Breaker, time: number | null): boolean {
  return time !== null && (breaker.lastSuccessAt ?? 0) > time;
}

/**
 * What makes two refusals the same one. Those that could be about our sender or account are all alike, and those that
 * blame the message must agree in their words. Undefined for an answer that says nothing against the provider.
 */
export function wordsOfRefusal(outcome: Outcome): string | undefined {
  if (outcome.kind === "misconfigured") return "";
  if (outcome.kind !== "rejected" || outcome.fault === "certain") return undefined;
  if (!outcome.fault) return "";
  // Addresses and ids differ from one message to the next, and the hash keeps names out of the provider's row.
  const words = outcome.detail.split(" ").filter((word) => !/[\d@]/.test(word));
  return createHash("sha256").update(words.join(" ")).digest("base64url").slice(0, 8);
}

/** How many different recipients the provider has refused in these words since its last success. */
export function refusedAlike({ refusals = [] }: Breaker, words: string | undefined): number {
  return refusals.filter((refusal) => refusal.words === words).length;
}

/** A quota with no time of renewal often counts the last 24 hours, so it may have room again at any moment. */
export function isOpenEndedQuota(outcome: Outcome): boolean {
  return outcome.kind === "throttled" && outcome.quota === true && outcome.afterMs === undefined;
}

/** The calls of the last 30 s. */
export function recentCalls({ slices = [] }: Breaker, now: number): { accepted: number; failed: number } {
  const recent = slices.filter((slice) => slice.start > now - windowMs);
  return {
    accepted: recent.reduce((sum, slice) => sum + slice.accepted, 0),
    failed: recent.reduce((sum, slice) => sum + slice.failed, 0),
  };
}

function counted(breaker: Breaker, now: number, accepted: number, failed: number): Breaker["slices"] {
  const start = now - (now % sliceMs);
  const recent = (breaker.slices ?? []).filter((slice) => slice.start > now - windowMs);
  const current = recent.find((slice) => slice.start === start) ?? { start, accepted: 0, failed: 0 };
  return [
    ...recent.filter((slice) => slice !== current),
    { start, accepted: current.accepted + accepted, failed: current.failed + failed },
  ];
}

function probeGapMs(cause: Cause, lane: Lane, openForMs: number): number {
  // The provider answers, and the next recipient may well be one that it takes.
  if (cause === "recipients") return lane === "promotional" ? 250 : 0;
  return lane === "critical" ? Math.min(2000, 500 + openForMs / 10) : Math.min(15_000, 1000 + openForMs / 10);
}

function opened(breaker: Breaker, cause: Cause, now: number): Breaker {
  return { ...breaker, open: breaker.open ? { ...breaker.open, cause } : { since: now, cause, probeAt: {} } };
}

/** Takes in the calls that have just been answered. A rate limit, dead addresses and messages that are too large do not count. */
export function observe(before: Breaker, calls: Call[], now: number): Breaker {
  const successes = calls.filter((call) => call.outcome.kind === "accepted");
  const failures = calls.filter(({ outcome }) => outcome.kind === "transient" || outcome.kind === "in_doubt");

  let breaker = before;
  if (successes.length > 0) {
    // The clock may have been set back during a call.
    const startedAt = Math.min(now, Math.max(...successes.map((call) => call.startedAt)));
    const lastSuccessAt = Math.max(before.lastSuccessAt ?? 0, startedAt);
    // A call that began before the breaker opened says nothing of how the provider is now.
    const recovered = before.open !== undefined && lastSuccessAt > before.open.since;
    breaker = recovered ? { lastSuccessAt } : { ...before, lastSuccessAt, failuresInARow: 0, refusals: [] };
  }

  const failing = new Map((breaker.failing ?? []).map(({ deliveryId, at }) => [deliveryId, at]));
  for (const { deliveryId } of failures) failing.set(deliveryId, now);
  const suspects = (successes.length > 0 ? [] : calls).flatMap(({ outcome, recipientId, firstFailureAt }) => {
    const words = wordsOfRefusal(outcome);
    return words === undefined || succeededSince(breaker, firstFailureAt) ? [] : [{ recipientId, words }];
  });
  const refusals = new Map(
    [...(breaker.refusals ?? []), ...suspects].map((one) => [`${one.recipientId} ${one.words}`, one]),
  );
  breaker = {
    ...breaker,
    slices: counted(breaker, now, successes.length, failures.length),
    failing: [...failing]
      .map(([deliveryId, at]) => ({ deliveryId, at }))
      .filter(({ at }) => at > now - windowMs)
      .toSorted((a, b) => b.at - a.at)
      .slice(0, minFailingDeliveries),
    failuresInARow: successes.length > 0 ? 0 : (breaker.failuresInARow ?? 0) + failures.length,
    refusals: [...refusals.values()].slice(-refusalsKept),
  };

  const refusedAcross = suspects.some(({ words }) => refusedAlike(breaker, words) >= refusalsOfAnOutage);
  if (calls.some(({ outcome }) => outcome.kind === "misconfigured" && outcome.scope === "provider"))
    return opened(breaker, "refused", now);
  if (calls.some(({ outcome }) => isOpenEndedQuota(outcome))) return opened(breaker, "quota", now);
  if (failures.length > 0 && breaker.open?.cause === "recipients") return opened(breaker, "failing", now);
  if (refusedAcross) return opened(breaker, "recipients", now);
  const { accepted, failed } = recentCalls(breaker, now);
  const mostFail = failed > accepted || (breaker.failuresInARow ?? 0) >= maxFailuresInARow;
  const tripped = failures.length > 0 && mostFail && breaker.failing?.length === minFailingDeliveries;
  return tripped ? opened(breaker, "failing", now) : breaker;
}

/** When this lane may next try one delivery on an open breaker. */
export function nextProbeAt(open: NonNullable<Breaker["open"]>, lane: Lane): number {
  return open.probeAt[lane] ?? open.since + probeGapMs(open.cause, lane, 0);
}

export function noteProbe(breaker: Breaker, lane: Lane, now: number): Breaker {
  if (!breaker.open) return breaker;
  const probeAt = {
    ...breaker.open.probeAt,
    [lane]: now + Math.ceil(probeGapMs(breaker.open.cause, lane, now - breaker.open.since)),
  };
  return { ...breaker, open: { ...breaker.open, probeAt } };
}
