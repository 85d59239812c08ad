import { fork } from "node:child_process";
import { type EventEmitter, once } from "node:events";
import { getPriority, setPriority } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Option } from "commander";
import { startChores } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import type { Lane } from "#server/channels/registry.ts";
import type { Lifetime } from "./lifetime.ts";
import { say } from "./output.ts";
import { bulkWorkerEnv, bulkWorkerFlags } from "./tune-v8.ts";

/** Added to the other lanes' `nice` value, so that the API and the critical lane get the processor first. */
const niceness = 10;
const lowestPriority = 19;
const firstRestartDelayMs = 250;
const longestRestartDelayMs = 10_000;

/** The critical lane needs an event loop that no campaign can keep busy. */
export function splitLanes(lanes: readonly Lane[]): Lane[][] {
  return [lanes.filter((lane) => lane === "critical"), lanes.filter((lane) => lane !== "critical")].filter(
    (group) => group.length > 0,
  );
}

export async function runWorkerHere(ctx: Ctx, lanes: Lane[], { defer }: Lifetime): Promise<void> {
  const { startWorker } = await import("#worker/start.ts");
  const worker = await startWorker(ctx, { lanes });
  defer(() => worker.stop());
  if (lanes[0] !== "critical") return;
  const { warmWorker } = await import("./warm-worker.ts");
  const warming = startChores(ctx, [["warmUp", warmWorker(worker)]]);
  defer(() => warming.stop());
}

/** A worker that runs beside this event loop. It emits "message" once it is at work, and "exit". */
interface Launched {
  events: EventEmitter;
  stop: () => void;
}

const entry = join(packageRoot, "dist", "worker-process.js");

/** A thread has an event loop and a heap of its own, and needs no second Node.js. */
function launchThread(lanes: Lane[]): Launched {
  // Codes come few at a time, so a small young generation will do.
  const thread = new Worker(entry, { argv: lanes, resourceLimits: { maxYoungGenerationSizeMb: 12 } });
  return { events: thread, stop: () => thread.postMessage("stop", []) };
}

/** Campaigns get a process, which can have a lower priority and fail alone. It ends by itself if this one is killed. */
function launchProcess(lanes: Lane[]): Launched {
  const child = fork(entry, lanes, {
    execArgv: [...process.execArgv, ...bulkWorkerFlags],
    env: { ...bulkWorkerEnv, ...process.env },
  });
  if (child.pid) setPriority(child.pid, Math.min(getPriority() + niceness, lowestPriority));
  return { events: child, stop: () => void child.kill("SIGTERM") };
}

/** Runs a worker until `stopping`, and another whenever it dies. */
async function supervise(ctx: Ctx, lanes: Lane[], stopping: AbortSignal, onReady: () => void): Promise<void> {
  let delayMs = firstRestartDelayMs;
  while (!stopping.aborted) {
    const startedAt = performance.now();
    const { events, stop } = lanes.includes("critical") ? launchThread(lanes) : launchProcess(lanes);
    events.once("message", onReady);
    stopping.addEventListener("abort", stop);
    const [code, signal] = await once(events, "exit").catch((error: unknown) => {
      ctx.log.error({ err: error }, "A worker failed");
      return [];
    });
    stopping.removeEventListener("abort", stop);

    if (performance.now() - startedAt > longestRestartDelayMs) delayMs = firstRestartDelayMs;
    await sleep(delayMs, undefined, { signal: stopping }).then(
      () => ctx.log.warn({ lanes, exit: signal ?? code }, "A worker ended, and is being replaced"),
      () => {},
    );
    delayMs = Math.min(delayMs * 2, longestRestartDelayMs);
  }
}

/** Resolves once each group's worker is at work, or the command is stopping. */
export async function superviseWorkers(
  ctx: Ctx,
  groups: Lane[][],
  { defer, stopping }: Lifetime,
): Promise<void> {
  if (stopping.aborted) return;
  const controller = new AbortController();
  stopping.addEventListener("abort", () => controller.abort());
  const supervisors: Promise<void>[] = [];
  defer(async () => {
    controller.abort();
    await Promise.all(supervisors);
  });
  await Promise.all(
    groups.map(
      (lanes) =>
        new Promise<void>((ready) => {
          supervisors.push(supervise(ctx, lanes, controller.signal, ready).then(ready));
        }),
    ),
  );
}

export const pausedOption = new Option(
  "--paused",
  "pause all sending before any worker starts, as for a restored backup",
);

export async function pauseAllSending(ctx: Ctx): Promise<void> {
  const { pauseSending } = await import("#server/providers/health/pauses.ts");
  await pauseSending({ ...ctx, actor: operator }, {});
  say("All sending is paused. Resume it on the console's Operations page.");
}
