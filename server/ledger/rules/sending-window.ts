import { LRUCache } from "lru-cache";
import type { Person } from "./candidates.ts";
import { type Decision, decide, type Question } from "./decide.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import {
  type SendingWindow,
  type Span,
  windowSpan,
  type ZonedWindow,
} from "#server/platform/time/schedule.ts";
import { recipientZone } from "#server/channels/messages/timing.ts";

/** Two weeks of openings. Quiet hours that cover all of those cover every one. */
const mostOpenings = 14;

/** A batch asks the same question for hundreds of people, and zone look-ups are slow. */
const knownSpans = new LRUCache<string, Span>({ max: 5000 });

/** The first moment, from `at` on, at which the window is open. */
function openFrom(window: SendingWindow, zone: string, at: number): number {
  const { from, to, weekdays } = window;
  const spanAt = (time: number): Span => {
    const key = `${from} ${to} ${weekdays?.join("") ?? ""} ${zone} ${time}`;
    if (!knownSpans.has(key)) knownSpans.set(key, windowSpan(window, zone, time));
    return knownSpans.get(key) as Span;
  };
  const span = spanAt(at - (at % hourMs));
  return Math.max(at, (span.closes > at ? span : spanAt(span.closes)).opens);
}

/**
 * `decide`, for a campaign's delivery. The producer makes them only while the window is open, but an outage, a
 * pause, a quota or quiet hours can keep one until it has closed.
 */
export function decideInWindow(
  window: ZonedWindow | null | undefined,
  question: Question,
  person: Person | undefined,
  settings: Settings,
): Decision {
  const first = decide(question, person, settings);
  if (!window || !person || first.kind === "cancel" || first.kind === "expire") return first;
  const zone = window.timeZone === recipientZone ? (person.timeZone ?? settings.timeZone) : window.timeZone;

  let until = openFrom(window, zone, question.now);
  if (until === question.now && first.kind !== "wait") return first;
  const reason = first.kind === "wait" && until === question.now ? first.reason : "sending_window";
  for (let openings = 0; openings < mostOpenings; openings++) {
    const then = decide({ ...question, now: until, expiresAt: undefined }, person, settings);
    // Whoever is refused both now and then need not wait to be told so.
    if (then.kind === "suppress" && first.kind === "suppress") return first;
    if (then.kind !== "wait") return { kind: "wait", reason, until };
    until = openFrom(window, zone, then.until);
  }
  return { kind: "suppress", reason: "quiet_hours" };
}
