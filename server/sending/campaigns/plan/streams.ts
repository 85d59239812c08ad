import type { Drip } from "./drip.ts";
import type { Plan } from "./plan.ts";
import { localOpening, type Span, windowSpan } from "#server/platform/time/schedule.ts";
import { recipientZone } from "#server/channels/messages/timing.ts";
import { sum } from "#server/platform/base/collections.ts";

/** The people of one time zone in one part of the audience. In an A/B test, `main` gets the winner. */
export interface Stream {
  key: string;
  part: "test" | "main" | "held_out";
  zone: string;
  size: number;
  /** In milliseconds. Missing while it waits for a winner, and for ever if it is held out. */
  opensAt?: number;
}

/** How many of each stream a channel has taken. */
export type Positions = Record<string, number>;

export function sizeOf(streams: Stream[], part?: Stream["part"]): number {
  return sum(streams.filter((stream) => !part || stream.part === part).map((stream) => stream.size));
}

export function leftIn(stream: Stream, positions: Positions): number {
  return stream.part === "held_out" ? 0 : stream.size - (positions[stream.key] ?? 0);
}

export function remaining(streams: Stream[], positions: Positions, part?: Stream["part"]): number {
  return sum(streams.map((stream) => (!part || stream.part === part ? leftIn(stream, positions) : 0)));
}

/** Lets some streams go from `now`, or from each zone's local time. All are kept in order of opening. */
export function openStreams(
  plan: Plan,
  streams: Stream[],
  which: (stream: Stream) => boolean,
  now: number,
): Stream[] {
  const { schedule } = plan;
  const opening = (zone: string): number =>
    schedule.type === "local" ? localOpening(schedule.at, zone, now) : now;
  const order = (stream: Stream): number => stream.opensAt ?? Number.MAX_SAFE_INTEGER;
  return streams
    .map((stream) => (which(stream) ? { ...stream, opensAt: opening(stream.zone) } : stream))
    .toSorted((a, b) => order(a) - order(b));
}

export function openPart(plan: Plan, streams: Stream[], part: Stream["part"], now: number): Stream[] {
  return openStreams(plan, streams, (stream) => stream.part === part, now);
}

/** Gives the period in which a stream may next be sent. `now` must never go back from one call to the next. */
export function timetable(plan: Plan): (stream: Stream, now: number) => Span {
  const { window } = plan;
  const spans = new Map<string, Span>();
  return (stream, now) => {
    const from = Math.max(stream.opensAt ?? Infinity, now);
    if (!window || from === Infinity) return { opens: from, closes: Infinity };
    const zone = window.timeZone === recipientZone ? stream.zone : window.timeZone;
    const key = from === now ? zone : `${zone} ${from}`;
    let span = spans.get(key);
    if (!span || span.closes <= from) {
      span = windowSpan(window, zone, from);
      spans.set(key, span);
    }
    return { opens: Math.max(span.opens, from), closes: span.closes };
  };
}

/** The rate at which `people` take the plan's `spreadHours`. */
export function spreadRateFor(plan: Plan, people: number): number | null {
  return plan.spreadHours ? Math.max(1, people) / (plan.spreadHours * 3600) : null;
}

export function dripOf({ plan, spreadRate }: { plan: Plan; spreadRate: number | null }): Drip {
  return { ratePerSecond: spreadRate ?? plan.ratePerSecond, burst: plan.burst, warmUp: plan.warmUp };
}
