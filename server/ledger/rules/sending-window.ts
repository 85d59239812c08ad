import { LRUCache } from "lru-cache";
import { hourMs } from "#server/platform/time/durations.ts";
import { type SendingWindow, type Span, windowSpan } from "#server/platform/time/schedule.ts";
import type { Decision } from "./decision.ts";

/** As a window's zone: each person's own. */
export const recipientZone = "recipient";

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
 * Holds a decision to a campaign's sending window. Its producer hands people over only while that is open, but an
 * outage, a pause, a quota or quiet hours can keep a message until it has closed.
 */
export function withinWindow(
  window: SendingWindow,
  zone: string,
  now: number,
  first: Decision,
  decideAt: (time: number) => Decision,
): Decision {
  if (first.kind === "cancel" || first.kind === "expire") return first;
  let until = openFrom(window, zone, now);
  if (until === now && first.kind !== "wait") return first;
  const reason = first.kind === "wait" && until === now ? first.reason : "sending_window";
  for (let openings = 0; openings < mostOpenings; openings++) {
    const then = decideAt(until);
    // Whoever is refused both now and then need not wait to be told so.
    if (then.kind === "suppress" && first.kind === "suppress") return first;
    if (then.kind !== "wait") return { kind: "wait", reason, until };
    until = openFrom(window, zone, then.until);
  }
  return { kind: "suppress", reason: "quiet_hours" };
}
