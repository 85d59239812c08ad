import type { Decision } from "#server/ledger/rules/decision.ts";
import { decide, type Question } from "#server/ledger/rules/evaluate.ts";
import type { Person } from "#server/ledger/rules/people.ts";
import { withSlot } from "#server/ledger/rules/frequency.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { campaignLane } from "../plan/vocabulary.ts";

/** One campaign's turn to send to a person. */
export type Turn = Pick<Question, "now" | "channel" | "category" | "window">;

/** How a turn ends, as far as the rules go. */
export interface Ending {
  /** The last decision, after any waits. */
  decision: Decision;
  waitedFor?: string;
  at: number;
  /** With the places that earlier turns have used. */
  person: Person;
}

/** Quiet hours may end in a full cap, and that in quiet hours again. */
const mostWaits = 4;

/** An intent that does not exist yet is asked about as 0, and leaves its slot under an id that none has. */
function followWaits({ now, channel, category, window }: Turn, person: Person, settings: Settings): Ending {
  let ending: Ending = { decision: { kind: "send" }, at: now, person };
  for (let waits = 0; waits < mostWaits; waits++) {
    const question = {
      now: ending.at,
      notificationId: 0,
      lane: campaignLane,
      channel,
      category,
      window,
    } as const;
    const decision = decide(question, person, settings);
    if (decision.kind !== "wait") return { ...ending, decision };
    ending = {
      decision: ending.decision,
      waitedFor: ending.waitedFor ?? decision.reason,
      at: decision.until,
      person,
    };
  }
  return ending;
}

/** Decides several campaigns for one person in order of time, each send using up a place under the caps. */
export function playTurns(turns: Turn[], person: Person, settings: Settings): Map<Turn, Ending> {
  const endings = new Map<Turn, Ending>();
  let current = person;
  for (const turn of turns.toSorted((a, b) => a.now - b.now)) {
    const ending = followWaits(turn, current, settings);
    endings.set(turn, ending);
    if (ending.decision.kind !== "send" || endings.size === turns.length) continue;
    const send = {
      notificationId: -endings.size,
      lane: campaignLane,
      channel: turn.channel,
      marketing: turn.category.kind === "marketing",
      now: ending.at,
    } as const;
    current = { ...current, slots: withSlot(send, current.slots ?? [], settings.caps) };
  }
  return endings;
}

export function isCapped(ending: Ending | undefined): boolean {
  const reason = ending?.decision.kind === "suppress" ? ending.decision.reason : ending?.waitedFor;
  return reason === "frequency_cap";
}
