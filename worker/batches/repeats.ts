import type { Candidate, Plan, Ready, Request, Slow } from "./batch.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { compose } from "#server/ledger/rules/compose.ts";
import { evaluate, type Sendable } from "#server/ledger/rules/evaluate.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import type { Dispatcher } from "#server/providers/routing/dispatcher.ts";
import { makeMessage } from "./messages.ts";
import { hasRequestKey } from "./requests.ts";

/** The request that is in doubt, exactly as it was, if its provider still knows the key and all may still be sent. */
function repeatOf(
  ctx: Ctx,
  conditions: Conditions,
  dispatcher: Dispatcher,
  key: string,
  candidates: Candidate[],
): Request<Ready> | Slow[] | undefined {
  const { providers, settings, now } = conditions;
  const provider = providers.find(({ id }) => id === candidates[0]?.delivery.providerId);
  if (!provider) return;
  const rememberedMs = adapterFor(provider.type).deduplicates?.forMs ?? 0;
  const members: (Ready | Slow)[] = [];
  for (const candidate of candidates) {
    const { delivery, person, version, category, intent, failures } = candidate;
    const { state, address: to, locale, claimedAt, recipientId, channel } = delivery;
    if (to === null || locale === null || claimedAt === null || now - claimedAt >= rememberedMs) return;
    if (person?.address && conditions.diverts(person)) return;
    const verdict = state === "queued" && evaluate(conditions, candidate, now);
    if (verdict && (verdict.kind !== "send" || verdict.to !== to)) return;

    const variables = delivery.variables ?? {};
    const draft = { locale, variables, recipientId, channel, version, category, intent, now: claimedAt };
    const render: Sendable["render"] = (_, deliveryId, options) => {
      const composed = compose(ctx, { deliveryId, ...draft }, options);
      return "error" in composed ? composed : { ...draft, ...composed };
    };
    const fallback = dispatcher.fallbackFor(provider, candidate.traffic, failures);
    const member = makeMessage(ctx, { settings, now: claimedAt }, candidate, { to, render }, fallback);
    if ("error" in member) return;
    members.push(member);
  }
  if (!members.every((member) => "message" in member))
    return members.map((member) => ("message" in member ? { candidate: member.candidate } : member));
  return hasRequestKey(members, key) ? { provider, members, key, repeat: true } : undefined;
}

/** Plans the candidates whose last call is in doubt at a provider that deduplicates, and leaves the rest `afresh`. */
export function planRepeats(
  ctx: Ctx,
  conditions: Conditions,
  dispatcher: Dispatcher,
  candidates: Candidate[],
): Pick<Plan, "requests" | "ended" | "slow"> & { afresh: Candidate[] } {
  const plan: ReturnType<typeof planRepeats> = { requests: [], ended: [], slow: [], afresh: [] };
  for (const [key, group] of groupBy(candidates, (candidate) => candidate.row.repeatKey)) {
    const queued = group.filter((candidate) => candidate.delivery.state === "queued");
    if (queued.length === 0) continue;
    const repeat = key === null ? undefined : repeatOf(ctx, conditions, dispatcher, key, group);
    if (Array.isArray(repeat)) plan.slow.push(...repeat);
    else if (repeat) plan.requests.push(repeat);
    else if (key === null) plan.afresh.push(...queued);
    else if (conditions.settings.inDoubt[conditions.stream.lane] === "send_again")
      plan.afresh.push(...queued.map((one) => ({ ...one, row: { ...one.row, repeatKey: null } })));
    else
      for (const candidate of queued)
        plan.ended.push({ candidate, transition: "abandon", reason: "in_doubt" });
  }
  return plan;
}
