import type { Lane } from "#server/channels/registry.ts";
import { type Call, isOpenEndedQuota, observe } from "#server/providers/health/breaker.ts";
import {
  type Health,
  limitsOf,
  rateOf,
  updateHealth,
  type WatchedProvider,
} from "#server/providers/health/health.ts";
import { noteAccepted, refund, throttle } from "#server/providers/health/limiter.ts";
import { groupBy, sum } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import { type Answer, sizeOf } from "../batches/batch.ts";
import { isDoubtfulRefusal } from "./next-state.ts";
import { refundUnsentSms } from "../batches/permits.ts";

const defaultWaitMs = 1000;

function callsOf(answers: Answer[]): Call[] {
  const calls: Call[] = [];
  for (const { request, outcomes = [], startedAt } of answers) {
    const accepted = outcomes.find(({ kind }) => kind === "accepted");
    // A request is one call, but each member that it refuses is another recipient refused.
    for (const [index, outcome] of (accepted ? [accepted] : outcomes).entries()) {
      const delivery = request.members[index]?.delivery;
      if (!delivery || (index > 0 && !isDoubtfulRefusal(outcome))) continue;
      const { id: deliveryId, recipientId, firstFailureAt } = delivery;
      calls.push({ outcome, startedAt, deliveryId, recipientId, firstFailureAt });
    }
  }
  return calls;
}

const notNow = new Set<Outcome["kind"]>(["transient", "throttled", "misconfigured", "rejected"]);

function untaken({ request, outcomes }: Answer): number {
  return outcomes?.reduce((count, { kind }) => count + Number(notNow.has(kind)), 0) ?? request.members.length;
}

function healthAfter(provider: WatchedProvider, lane: Lane, answers: Answer[], now: number): Health {
  const calls = callsOf(answers);
  const limiter = refund(provider.health.limiter, sum(answers.map(untaken)));
  if (calls.length === 0)
    return limiter === provider.health.limiter ? provider.health : { ...provider.health, limiter };
  const accepted =
    rateOf(provider)?.unit === "requests" ? calls.length : sizeOf(answers.map(({ request }) => request));
  const health: Health = {
    ...provider.health,
    breaker: observe(provider.health.breaker, calls, now),
    limiter: noteAccepted(limiter, accepted, now),
    announcedRate:
      answers.findLast((answer) => answer.announcedRate)?.announcedRate ?? provider.health.announcedRate,
  };
  for (const { outcome } of calls) {
    if (outcome.kind === "accepted" || outcome.kind === "dead_address") continue;
    // A refusal is the provider's error only once it has made an outage.
    if (outcome.kind === "rejected" && !(health.breaker.open && isDoubtfulRefusal(outcome))) continue;
    health.lastError = { at: now, detail: outcome.detail };
    if (outcome.kind !== "throttled" || outcome.scope === "recipient") continue;
    if (isOpenEndedQuota(outcome)) continue;
    if (outcome.quota) health.quotaSpentUntil = now + (outcome.afterMs ?? 0);
    else {
      const waitMs = Math.max(outcome.afterMs ?? defaultWaitMs, 100);
      health.limiter = throttle(health.limiter, limitsOf(provider), lane, waitMs, now);
    }
  }
  return health;
}

/** Feeds the answers to each provider's breaker and limiter and to the SMS budget, and returns the providers as they then are. */
export async function updateProviders(
  ctx: Ctx,
  lane: Lane,
  answers: Answer[],
): Promise<Map<number, WatchedProvider>> {
  const providers = new Map<number, WatchedProvider>();
  for (const [id, own] of groupBy(answers, (answer) => answer.request.provider.id)) {
    const known = own[0].request.provider;
    const updated = await updateHealth(ctx.db, known, (provider) =>
      // Answers to the old settings must not open the breaker of the new ones.
      provider.health.configuredAt > known.health.configuredAt
        ? provider.health
        : healthAfter(provider, lane, own, ctx.clock.now().getTime()),
    );
    providers.set(id, updated);
  }
  await refundUnsentSms(ctx.db, answers);
  return providers;
}
