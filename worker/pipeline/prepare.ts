import type { Decision } from "#server/ledger/rules/decision.ts";
import { evaluate } from "#server/ledger/rules/evaluate.ts";
import { withSlot } from "#server/ledger/rules/frequency.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import { toDetail } from "#server/channels/adapter/outcomes.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import { type Assignment, createDispatcher, type Dispatcher } from "#server/providers/routing/dispatcher.ts";
import {
  type Candidate,
  type Claim,
  type Ending,
  type Part,
  type Plan,
  type Ready,
  sendOf,
} from "../batches/batch.ts";
import { makeMessage } from "../batches/messages.ts";
import { planRepeats } from "../batches/repeats.ts";
import { groupIntoRequests } from "../batches/requests.ts";
import { lengthOf, maxCharacters } from "../batches/in-flight.ts";

// Evaluates each candidate, gives it a provider and renders it. No transaction is open.

/** The process does nothing else while it plans. */
const longestPlanMs = 1000;

function unsent(candidate: Candidate, reason: Ending["reason"], detail?: string): Ending {
  return { candidate, transition: "failUnsent", reason, detail };
}

function endingOf(
  candidate: Candidate,
  decision: Extract<Decision, { kind: "cancel" | "expire" | "suppress" }>,
): Ending {
  const { intent, delivery } = candidate;
  if (decision.kind === "cancel")
    return { candidate, transition: "cancel", reason: intent.cancelled ? null : "already_seen" };
  // A step whose time comes after the caller's deadline was never meant to go, so it is no dead letter.
  if (decision.kind === "expire" && delivery.reason === "escalation" && delivery.dueAt >= delivery.expiresAt)
    return { candidate, transition: "cancel", reason: "expired" };
  // One that was held until the end is best explained by the provider's own words.
  const refusal = candidate.failures.find((failures) => failures.providerId === delivery.providerId)?.refusal;
  if (decision.kind === "expire" && delivery.reason === "rejected" && refusal)
    return unsent(candidate, "rejected", refusal);
  if (decision.kind === "expire") return unsent(candidate, "expired");
  return { candidate, transition: "suppress", reason: decision.reason, detail: decision.detail };
}

/** What is diverted needs no room at a provider, and goes even while every one of them is down. */
function assign(
  conditions: Conditions,
  dispatcher: Dispatcher,
  candidate: Candidate,
  room: number,
): Assignment {
  const { delivery, failures, person } = candidate;
  if (person?.address && conditions.diverts(person))
    return conditions.sandbox ? { provider: conditions.sandbox } : {};
  return room > 0 ? dispatcher.assign(delivery, candidate.traffic, failures, person?.address ?? "") : {};
}

/** The candidate, with the slot that its person's `last` send in the same batch has taken. */
function afterSend(
  { now, settings }: Conditions,
  candidate: Candidate,
  last: Candidate | undefined,
): Candidate {
  if (!last || !candidate.person) return candidate;
  const slots = withSlot(sendOf(last, now), last.person?.slots ?? [], settings.caps);
  return { ...candidate, person: { ...candidate.person, slots } };
}

function planPart(ctx: Ctx, part: Part): Plan {
  const { conditions } = part;
  const { now } = conditions;
  const dispatcher = createDispatcher(conditions);
  const { afresh, requests, ended, slow } = planRepeats(ctx, conditions, dispatcher, part.candidates);
  // One person can be in a batch many times, and each send counts against the next.
  const lastSends = new Map<number, Candidate>();
  const plan: Plan = { part, requests, ended, slow, deferred: [], waiting: [], usable: conditions.usable };
  const deadline = performance.now() + longestPlanMs;
  const readyFor = new Map<WatchedProvider, Ready[]>();
  let { room } = part;
  let characters = 0;
  for (const candidate of afresh) {
    const facts = afterSend(conditions, candidate, lastSends.get(candidate.delivery.recipientId));
    const verdict = evaluate(conditions, facts, now);
    const assigned = assign(conditions, dispatcher, candidate, room);
    const { provider } = assigned;
    // A cap is judged when the message could really go: by then there may be room. While any are going, though, a
    // flood is given its turns at once, to get it out of the way.
    const takesTurn = verdict.kind === "wait" && part.room > 0;
    const capped = "reason" in verdict && verdict.reason === "frequency_cap" && !takesTurn;
    if (!provider && (verdict.kind === "send" || capped))
      plan.waiting.push({ candidate, retryAt: assigned.retryAt });
    else if (verdict.kind === "wait")
      plan.deferred.push({ candidate, reason: verdict.reason, until: verdict.until });
    else if (verdict.kind !== "send") plan.ended.push(endingOf(candidate, verdict));
    else if (provider) {
      const fallback = dispatcher.fallbackFor(provider, candidate.traffic, candidate.failures);
      const made = makeMessage(ctx, conditions, candidate, verdict, fallback);
      if ("error" in made) plan.ended.push(unsent(candidate, "render_error", toDetail(made.error)));
      else if ("message" in made) {
        dispatcher.reserve(provider);
        room -= 1;
        characters += lengthOf(made.message);
        if (!readyFor.get(provider)?.push(made)) readyFor.set(provider, [made]);
        lastSends.set(made.delivery.recipientId, facts);
      } else plan.slow.push(made);
      if (characters > maxCharacters || performance.now() > deadline) room = 0;
    }
  }
  for (const [provider, members] of readyFor) plan.requests.push(...groupIntoRequests(provider, members));
  return plan;
}

/** Decides and renders each candidate on its own. It writes nothing. */
export function planClaim(ctx: Ctx, { parts }: Claim): Plan[] {
  return parts.map((part) => planPart(ctx, part));
}
