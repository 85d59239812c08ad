import type { Outcome, SendResult } from "./adapter.ts";

type Scope = "provider" | "recipient";

export function misconfigured(scope: Scope, detail: string): Extract<Outcome, { kind: "misconfigured" }> {
  return { kind: "misconfigured", detail, scope };
}

export function throttled(scope: Scope, detail: string, afterMs?: number): Outcome {
  return { kind: "throttled", detail, scope, afterMs };
}

export function quotaSpent(detail: string, afterMs?: number): Outcome {
  return { kind: "throttled", detail, scope: "provider", afterMs, quota: true };
}

/** One answer for a whole request. If one member may be the cause of a refusal, a retry parts them. */
export function forAll(count: number, outcome: Outcome): Outcome[] {
  const ofOne =
    outcome.kind === "rejected" || (outcome.kind === "misconfigured" && outcome.scope === "recipient");
  const shared: Outcome = ofOne && count > 1 ? { kind: "transient", detail: outcome.detail } : outcome;
  return Array.from({ length: count }, () => shared);
}

/** The `send` of a provider that takes one message in a request. */
export function oneAtATime<Message>(
  sendOne: (message: Message) => Promise<Outcome>,
): (messages: Message[]) => Promise<SendResult> {
  return async ([message]) => ({ outcomes: message ? [await sendOne(message)] : [] });
}
