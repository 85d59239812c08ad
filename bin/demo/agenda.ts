import { Duration, type DurationLike } from "luxon";
import pLimit from "p-limit";
import type { Clock } from "#server/platform/time/clock.ts";

export const historyDays = 29;
const concurrency = 200;

type Happening = () => unknown;

/** What the world around Belfry will do, and a clock that starts a month ago and can be wound on to the present. */
export interface Agenda {
  /** It runs at the usual speed, so that latencies are real ones. */
  clock: Clock;
  /** So long before the demo was started. */
  ago(duration: DurationLike): number;
  at(time: number, happening: Happening): void;
  after(duration: DurationLike, happening: Happening): void;
  /** Infinity if nothing is left. */
  nextTime(): number;
  /** Never backwards, and never past the present. */
  windTo(time: number): void;
  runDue(): Promise<void>;
}

export const millis = (duration: DurationLike): number => Duration.fromDurationLike(duration).toMillis();

export function createAgenda(): Agenda {
  const startedAt = Date.now();
  let behindMs = millis({ days: historyDays, hours: 1 });
  let waiting: { time: number; happening: Happening }[] = [];
  const now = (): number => Date.now() - behindMs;

  return {
    clock: { now: () => new Date(now()) },
    ago: (duration) => startedAt - millis(duration),
    at: (time, happening) => void waiting.push({ time, happening }),
    after: (duration, happening) => void waiting.push({ time: now() + millis(duration), happening }),
    nextTime: () => waiting.reduce((first, { time }) => Math.min(first, time), Infinity),
    windTo: (time) => void (behindMs = Math.max(0, Math.min(behindMs, Date.now() - time))),
    async runDue() {
      const until = now();
      const due = waiting.filter(({ time }) => time <= until);
      waiting = waiting.filter(({ time }) => time > until);
      await pLimit(concurrency).map(due, ({ happening }) => happening());
    },
  };
}
