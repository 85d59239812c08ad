import { LRUCache } from "lru-cache";
import { IANAZone } from "luxon";
import { minuteMs } from "#server/platform/time/durations.ts";

const dayMinutes = 1440;

function minutesOf(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
}

/** Follows the wall clock, so an end that a clock change skips or repeats still comes exactly once. */
function findEnd(from: number, to: number, zone: IANAZone, start: number): number {
  const length = (to - from + dayMinutes) % dayMinutes;
  const offsetAt = (minute: number): number => zone.offset(minute * minuteMs);
  let minute = start;
  for (;;) {
    const offset = offsetAt(minute);
    const elapsed = (((minute + offset - from) % dayMinutes) + dayMinutes) % dayMinutes;
    if (elapsed >= length) return minute;
    let next = minute + length - elapsed;
    // If the clocks change first, go to that moment and read the wall clock again.
    if (offsetAt(next) !== offset) {
      while (next - minute > 1) {
        const middle = Math.floor((minute + next) / 2);
        if (offsetAt(middle) === offset) minute = middle;
        else next = middle;
      }
    }
    minute = next;
  }
}

/** A campaign asks the same question for thousands of people within a minute, and zone look-ups are slow. */
const knownEnds = new LRUCache<string, number>({ max: 5000 });

/** When the quiet hours that hold `now` end, or undefined if it is not quiet. Times are milliseconds since 1970. */
export function quietUntil(
  hours: { from: string; to: string },
  timeZone: string,
  now: number,
): number | undefined {
  const minute = Math.floor(now / minuteMs);
  const key = `${hours.from} ${hours.to} ${timeZone} ${minute}`;
  let end = knownEnds.get(key);
  if (end === undefined) {
    end = findEnd(minutesOf(hours.from), minutesOf(hours.to), IANAZone.create(timeZone), minute);
    knownEnds.set(key, end);
  }
  return end === minute ? undefined : end * minuteMs;
}
