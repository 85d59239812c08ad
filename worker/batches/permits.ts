import { channelDefinitions, type Lane } from "#server/channels/registry.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { noteBlockProbes } from "#server/providers/health/blocks.ts";
import { nextProbeAt, noteProbe } from "#server/providers/health/breaker.ts";
import { limitsOf, updateHealth, type WatchedProvider } from "#server/providers/health/health.ts";
import { allowance, refund, spend } from "#server/providers/health/limiter.ts";
import { createDispatcher } from "#server/providers/routing/dispatcher.ts";
import { chooseRoute } from "#server/providers/routing/route.ts";
import { budgetRenewsAt, refundSegments, spendSegments } from "#server/providers/sms-budget/budget.ts";
import { waitsForBudget } from "#server/providers/sms-budget/shares.ts";
import { type Answer, type Plan, type Request, membersIn, sizeOf } from "./batch.ts";
import { segmentsOf, unitsOf } from "./requests.ts";

// What a plan's requests cost is spent in commits of its own, so that a campaign never holds a lock that a code needs.

/** Spends from the provider's limiter for as many of the requests as it lets out now, and returns those. */
async function takePermits<R extends Request>(
  ctx: Ctx,
  known: WatchedProvider,
  lane: Lane,
  requests: R[],
): Promise<{ provider: WatchedProvider; permitted: R[] }> {
  let permitted: R[] = [];
  const provider = await updateHealth(ctx.db, known, (current) => {
    const now = ctx.clock.now().getTime();
    const { health } = current;
    const limits = limitsOf(current);
    const allowed = allowance(health.limiter, limits, lane, now);
    const { open } = health.breaker;
    const mostRequests = open ? Number(nextProbeAt(open, lane) <= now) : Infinity;
    const spent = { units: 0, messages: 0 };
    permitted = [];
    for (const request of requests) {
      if (permitted.length >= mostRequests || spent.units >= allowed.units) break;
      if (spent.messages + (request.repeat ? 1 : request.members.length) > allowed.messages) break;
      spent.units += allowed.units === Infinity ? 1 : unitsOf(request);
      spent.messages += request.members.length;
      permitted.push(open ? { ...request, probe: true } : request);
    }
    if (permitted.length === 0) return health;
    const limiter = spend(health.limiter, limits, lane, spent, now);
    const breaker = noteProbe(health.breaker, lane, now);
    const addresses = (): string[] => membersIn(permitted).map(({ message }) => message.to);
    const blocks = health.blocks && noteBlockProbes(health.blocks, addresses(), now);
    return limiter === health.limiter && breaker === health.breaker && blocks === health.blocks
      ? health
      : { ...health, limiter, breaker, blocks };
  });
  return { provider, permitted };
}

/** Keeps the requests that their provider's limiter lets out. The others wait. */
async function withinRates(ctx: Ctx, plan: Plan): Promise<Plan> {
  const { conditions } = plan.part;
  const { stream, sandbox, now } = conditions;
  const dispatcher = createDispatcher(conditions);
  const kept: Plan = { ...plan, requests: [], waiting: [...plan.waiting] };
  for (const [known, wanted] of groupBy(plan.requests, (request) => request.provider)) {
    const isUsable = plan.usable.includes(known);
    const { provider, permitted } = isUsable
      ? await takePermits(ctx, known, stream.lane, wanted)
      : { provider: known, permitted: known === sandbox ? wanted : [] };
    kept.usable = kept.usable.map((one) => (one === known ? provider : one));
    // A refund must start from the health that has this spending in it.
    for (const request of permitted) kept.requests.push(Object.assign(request, { provider }));
    const { nextAt } = chooseRoute(isUsable ? [provider] : [], stream.lane, now);
    for (const { members } of wanted.slice(permitted.length)) {
      // Where its kind of traffic has another provider to go to, a request waits for this one out of the way.
      const inLine = members.every(({ candidate }) => {
        const { shares } = dispatcher.routeOf(candidate.traffic);
        return shares.length === 1 && shares[0]?.provider === known;
      });
      const retryAt = inLine ? undefined : nextAt;
      kept.waiting.push(...members.map(({ candidate }) => ({ candidate, retryAt })));
    }
  }
  return kept;
}

const mayBeCharged = new Set<Outcome["kind"] | undefined>(["accepted", "in_doubt"]);

/** The sandbox costs nothing, and a repeat under the same key was counted the first time. */
function costsMoney({ provider, repeat }: Request): boolean {
  return (
    channelDefinitions[provider.channel].billedBySegment === true && provider.type !== "sandbox" && !repeat
  );
}

/** Keeps the requests that fit today's SMS budget. The others wait for tomorrow's, or end. */
async function withinBudget(ctx: Ctx, plan: Plan): Promise<Plan> {
  const { stream, settings, now } = plan.part.conditions;
  const { lane } = stream;
  const paid = plan.requests.filter(costsMoney);
  if (paid.length === 0) return plan;
  const costs = paid.map((request) => segmentsOf(request.members));
  const fitting = await spendSegments(ctx, { lane, dailyBudget: settings.sms.dailyBudget, now }, costs);
  const until = budgetRenewsAt(now);
  const refused = new Set(paid.slice(fitting));
  for (const [provider, requests] of groupBy(refused, (request) => request.provider))
    await updateHealth(ctx.db, provider, ({ health }) => ({
      ...health,
      limiter: refund(health.limiter, sizeOf(requests)),
    }));
  const [deferred, ended] = [[...plan.deferred], [...plan.ended]];
  for (const { candidate, delivery } of [...refused].flatMap((request) => request.members)) {
    if (waitsForBudget(lane, delivery.campaignId !== null, delivery.expiresAt, until))
      deferred.push({ candidate, reason: "sms_budget", until });
    else ended.push({ candidate, transition: "suppress", reason: "sms_budget" });
  }
  return { ...plan, deferred, ended, requests: plan.requests.filter((request) => !refused.has(request)) };
}

/** The plan with only those requests that the providers' rates and quotas, and the SMS budget, let out now. */
export async function payFor(ctx: Ctx, plan: Plan): Promise<Plan> {
  return withinBudget(ctx, await withinRates(ctx, plan));
}

/** Without this, the retries of an outage would use the budget up. */
export async function refundUnsentSms(db: Queryable, answers: Answer[]): Promise<void> {
  const unsent = answers
    .filter(({ request }) => costsMoney(request))
    .flatMap(({ request, outcomes }) =>
      request.members.filter((_, index) => !mayBeCharged.has(outcomes?.[index]?.kind)),
    );
  if (answers[0] && unsent.length > 0) await refundSegments(db, segmentsOf(unsent), answers[0].startedAt);
}
