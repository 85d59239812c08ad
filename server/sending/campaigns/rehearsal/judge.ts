import type { Person } from "#server/ledger/rules/candidates.ts";
import { compose, personalise } from "#server/ledger/rules/compose.ts";
import type { Decision, Question } from "#server/ledger/rules/decide.ts";
import { withSlot } from "#server/ledger/rules/frequency.ts";
import { countSegments } from "#server/channels/sms/segments.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { CompiledVersion, Rendering } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { RenderJob } from "#server/content/rendering/quick-rendering.ts";
import type { Plan } from "../plan/plan.ts";
import { campaignLane } from "../plan/vocabulary.ts";
import { decideInWindow } from "#server/ledger/rules/sending-window.ts";

/** What the real rules and the real rendering need, apart from the person. */
export interface Rules {
  settings: Settings;
  category: Category;
  data: Record<string, unknown>;
  /** Stands in for a real one in the person's links. Its length matters to a count of segments. */
  deliveryId?: string;
  /** Stands in for the version's own rendering. */
  render?: (job: RenderJob) => Rendering;
}

/** One campaign's turn to send to a person. */
export type Turn = Pick<Question, "now" | "channel" | "category"> & Pick<Plan, "window">;

export interface Verdict {
  /** The last decision, after any waits. */
  decision: Decision;
  waitedFor?: string;
  at: number;
}

/** Quiet hours may end in a full cap, and that in quiet hours again. */
const mostWaits = 4;

/** An intent that does not exist yet is asked about as 0, and leaves its slot under an id that none has. */
function followWaits({ now, channel, category, window }: Turn, person: Person, settings: Settings): Verdict {
  let verdict: Verdict = { decision: { kind: "send" }, at: now };
  for (let waits = 0; waits < mostWaits; waits++) {
    const question = { now: verdict.at, notificationId: 0, lane: campaignLane, channel, category } as const;
    const decision = decideInWindow(window, question, person, settings);
    if (decision.kind !== "wait") return { ...verdict, decision };
    verdict = {
      decision: verdict.decision,
      waitedFor: verdict.waitedFor ?? decision.reason,
      at: decision.until,
    };
  }
  return verdict;
}

/** Decides several campaigns for one person in order of time, each send using up a place under the caps. */
export function playTurns(turns: Turn[], person: Person, settings: Settings): Map<Turn, Verdict> {
  const verdicts = new Map<Turn, Verdict>();
  let current = person;
  for (const turn of turns.toSorted((a, b) => a.now - b.now)) {
    const verdict = followWaits(turn, current, settings);
    verdicts.set(turn, verdict);
    if (verdict.decision.kind !== "send" || verdicts.size === turns.length) continue;
    const send = {
      notificationId: -verdicts.size,
      lane: campaignLane,
      channel: turn.channel,
      marketing: turn.category.kind === "marketing",
      now: verdict.at,
    } as const;
    current = { ...current, slots: withSlot(send, current.slots ?? [], settings.caps) };
  }
  return verdicts;
}

export function isCapped(verdict: Verdict | undefined): boolean {
  const reason = verdict?.decision.kind === "suppress" ? verdict.decision.reason : verdict?.waitedFor;
  return reason === "frequency_cap";
}

export type Rendered = { locale: string; segments: number } | { error: string };

export function renderFor(
  ctx: Ctx,
  { settings, category, data, render, deliveryId = "dlv_0_0" }: Rules,
  version: CompiledVersion,
  { channel, person, at }: { channel: Channel; person: Person; at: number },
): Rendered {
  const personal = personalise(version, channel, person, settings);
  if (!personal) return { error: `The template has no ${channel} content.` };
  const composition = compose(
    ctx,
    {
      locale: personal.locale,
      variables: personal.variables,
      deliveryId,
      recipientId: person.id,
      channel,
      version,
      category,
      intent: { data, options: null, hasSecrets: false },
      now: new Date(at),
    },
    { render },
  );
  if ("error" in composition) return composition;
  const { content } = composition;
  return {
    locale: personal.locale,
    segments: channel === "sms" ? countSegments(content.body ?? "") : 0,
  };
}
