import { setTimeout as sleep } from "node:timers/promises";
import { slowStreamOf, type Step, type Stream, taskName, wake } from "#server/ledger/backlog/backlog.ts";
import { backgrounds } from "#server/background.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Task } from "#server/platform/runtime/queue.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import { channels } from "#server/channels/registry.ts";
import { fanOut, fanOutSize } from "./fan-out.ts";
import { recheckMs } from "./routing.ts";
import { createSender, type Sender, type SenderHost } from "./sender.ts";
import { createWindows } from "./window.ts";

const maxLongTasks = 2;
const longestGatherMs = 100;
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

/**
 * How long a lane's next batch may gather, given the size of its last. A batch of 200 costs far less than ten of 20,
 * so a busy lane waits a moment. A quiet one, one that is behind, and the critical one do not.
 */
function gatherMs(lane: Lane, lastSize: number): number {
  return lane === "critical" || lastSize >= fanOutSize ? 0 : Math.min(lastSize, longestGatherMs);
}

export function createTasks(ctx: Ctx, lanes: Lane[], host: SenderHost): Tasks {
  const byName = new Map<string, Task>();
  const senders = new Map<string, Sender>();
  const gathering = new Set<string>();
  const slowSenders = new Map<string, Sender>();
  let slowRunning = 0;
  const windowFor = createWindows(lanes.length * channels.length, () => ctx.clock.now().getTime());

  /** A worker with room sends what it has just fanned out, which spares a single message a second job. */
  async function fanOutAndSend(lane: Lane): Promise<void> {
    const startedAt = performance.now();
    const { taken, streams } = await fanOut(ctx, lane);
    await Promise.all(streams.flatMap((stream) => senders.get(taskName(stream))?.sendNext() ?? []));
    const restMs = startedAt + gatherMs(lane, taken) - performance.now();
    if (restMs > 0) await sleep(restMs);
  }

  for (const lane of lanes) {
    const fanOutName = taskName({ lane, step: "fan-out" });
    byName.set(fanOutName, () => {
      if (lane !== "critical") gathering.add(fanOutName);
      return fanOutAndSend(lane).finally(() => gathering.delete(fanOutName));
    });
    for (const step of channels) {
      const sender = createSender(ctx, { lane, step }, windowFor(lane), host);
      senders.set(taskName({ lane, step }), sender);
      byName.set(taskName({ lane, step }), () => sender.sendBatch());
      const slowName = taskName(slowStreamOf({ lane, step }));
      slowSenders.set(slowName, sender);
      byName.set(slowName, () => {
        slowRunning += 1;
        return sender.sendSlow().finally(() => (slowRunning -= 1));
      });
    }
  }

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
      ...gathering,
      ...[...senders].flatMap(([name, sender]) => (sender.canClaim() ? [] : [name])),
      // One process renders them all, so a second job would only hold a slot.
      ...[...slowSenders].flatMap(([name, sender]) => (slowRunning === 0 && sender.hasRoom() ? [] : [name])),
      ...(longRunning >= maxLongTasks ? longNames : []),
    ],
  };
}

/** The streams that have work and no job waiting, as after a failed job or a crash. */
export function forgottenStreams(lanes: Lane[], now: Date): Sql {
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

export async function wakeForgottenStreams(ctx: Ctx, lanes: Lane[]): Promise<void> {
  const streams = await ctx.db.query<Stream>(forgottenStreams(lanes, ctx.clock.now()));
  for (const stream of streams) await wake(ctx, ctx.db, stream);
}
