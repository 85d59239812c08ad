import type { Decision } from "#server/ledger/rules/decision.ts";
import { decide, type Question } from "#server/ledger/rules/evaluate.ts";
import type { Person } from "#server/ledger/rules/people.ts";
import { withSlot } from "#server/ledger/rules/frequency.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { campaignLane } from "../plan/vocabulary.ts";

/** One campaign's message to a person, at the time that it is forecast to go. */
export type PlannedSend = Pick<Question, "now" | "channel" | "category" | "window">;

/** How a planned send ends, as far as the rules go. */
export interface FinalDecision {
  /** The last decision, after any waits. */
  decision: Decision;
  waitedFor?: string;
  at: number;
  /** With the places that earlier sends have used. */
  person: Person;
}

/** Quiet hours may end in a full cap, and that in quiet hours again. */
const mostWaits = 4;

/** An intent that does not exist yet is asked about as 0, and leaves its slot under an id that none has. */
function followWaits(planned: PlannedSend, person: Person, settings: Settings): FinalDecision {
  const { channel, category, window } = planned;
  let final: FinalDecision = { decision: { kind: "send" }, at: planned.now, person };
  for (let waits = 0; waits < mostWaits; waits++) {
    const asked: Question = {
      now: final.at,
      notificationId: 0,
      lane: campaignLane,
      channel,
      category,
      window,
    };
    const decision = decide(asked, person, settings);
    if (decision.kind !== "wait") return { ...final, decision };
    final = { ...final, waitedFor: final.waitedFor ?? decision.reason, at: decision.until };
  }
  return final;
}

/** Decides several campaigns for one person in order of time, each send using up a place under the caps. */
export function decideInOrder(
  planned: PlannedSend[],
  person: Person,
  settings: Settings,
): Map<PlannedSend, FinalDecision> {
  const finals = new Map<PlannedSend, FinalDecision>();
  let current = person;
  for (const next of planned.toSorted((a, b) => a.now - b.now)) {
    const final = followWaits(next, current, settings);
    finals.set(next, final);
    if (final.decision.kind !== "send" || finals.size === planned.length) continue;
    const send = {
      notificationId: -finals.size,
      lane: campaignLane,
      channel: next.channel,
      marketing: next.category.kind === "marketing",
      now: final.at,
    } as const;
    current = { ...current, slots: withSlot(send, current.slots ?? [], settings.caps) };
  }
  return finals;
}

export function isCapped(final: FinalDecision | undefined): boolean {
  const reason = final?.decision.kind === "suppress" ? final.decision.reason : final?.waitedFor;
  return reason === "frequency_cap";
}
