import { isSlow, type Step, type Stream, taskName, wake } from "#server/ledger/backlog/backlog.ts";
import { backgrounds } from "#server/background.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Chore, Task } from "#server/platform/runtime/queue.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { channels, type Lane } from "#server/channels/registry.ts";
import { recheckMs } from "#server/providers/routing/route.ts";
import { shareInFlight } from "./batches/in-flight.ts";
import { createSender, type Sender, type SenderHost } from "./pipeline/sender.ts";

const maxLongTasks = 2;
const steps: Step[] = ["fan-out", ...channels, ...channels.map((channel) => `${channel}:slow` as const)];

/** Everything that one worker can be asked to do. */
export interface Tasks {
  byName: Map<string, Task>;
  /** The tasks whose jobs it must leave in the queue for now, or to another worker. */
  unavailable(): string[];
  senders: Sender[];
}

/** A worker for the critical lane alone does nothing else, so that nothing can be ahead of an OTP. */
export function isCriticalOnly(lanes: Lane[]): boolean {
  return lanes.every((lane) => lane === "critical");
}

export function createTasks(ctx: Ctx, lanes: Lane[], host: SenderHost): Tasks {
  const byName = new Map<string, Task>();
  const inFlightFor = shareInFlight(lanes.length * channels.length, () => ctx.clock.now().getTime());
  const senders = new Map(lanes.map((lane) => [lane, createSender(ctx, lane, inFlightFor, host)]));
  const streams = [...senders].flatMap(([lane, sender]) => steps.map((step) => ({ lane, step, sender })));
  /** The fan-outs that are gathering, and the slow streams at work. */
  const busy = new Set<Stream>();

  for (const stream of streams) {
    const { lane, step, sender } = stream;
    const isGathering = step === "fan-out" && lane !== "critical";
    byName.set(taskName(stream), () => {
      if (isGathering || isSlow(stream)) busy.add(stream);
      return sender.send(step).finally(() => busy.delete(stream));
    });
  }

  // One process renders all slow messages, so a second job would only hold a slot.
  const isUnavailable = (stream: (typeof streams)[number]): boolean =>
    (isSlow(stream) ? [...busy].some(isSlow) : busy.has(stream)) || !stream.sender.wantsJob(stream.step);

  const longNames: string[] = [];
  let longRunning = 0;
  for (const { tasks = {}, longTasks = {} } of isCriticalOnly(lanes) ? [] : backgrounds) {
    for (const [name, task] of Object.entries(tasks)) byName.set(name, task);
    for (const [name, task] of Object.entries(longTasks)) {
      longNames.push(name);
      byName.set(name, (...given) => {
        longRunning += 1;
        return task(...given).finally(() => (longRunning -= 1));
      });
    }
  }

  return {
    byName,
    senders: [...senders.values()],
    unavailable: () => [
      ...streams.filter(isUnavailable).map(taskName),
      ...(longRunning >= maxLongTasks ? longNames : []),
    ],
  };
}

function forgottenStreams(lanes: Lane[], now: Date): Sql {
  // A job set for later than this was meant for another row, while the due one was in a claim that then failed.
  const longestWait = new Date(now.getTime() + recheckMs);
  return sql`
    select s.lane, s.step
    from (select * from unnest(${lanes}::belfry.lane[]) lane, unnest(${steps}::text[]) step) s
    where exists (
        select from belfry.waiting_backlog b where b.lane = s.lane and b.step = s.step and due_at <= ${now}
        offset 0)
      and not exists (
        select from belfry_queue.jobs where key = s.lane || ':' || s.step and attempts = 0
          and run_at <= case s.step when 'fan-out' then ${now}::timestamptz else ${longestWait}::timestamptz end)`;
}

/** Wakes the streams that have work and no job waiting, as after a failed job or a crash. */
export function wakeForgottenStreams(lanes: Lane[]): Chore {
  return {
    everyMs: 1000,
    due: (now) => sql`exists (${forgottenStreams(lanes, now)})`,
    async run({ db, clock }) {
      for (const stream of await db.query<Stream>(forgottenStreams(lanes, clock.now())))
        await wake(db, stream);
    },
  };
}
