import { fork } from "node:child_process";
import { once } from "node:events";
import { getPriority, setPriority } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Option } from "commander";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Lifetime } from "./lifetime.ts";
import { say } from "./output.ts";
import { bulkWorkerFlags } from "./tune-v8.ts";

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
}

/** Runs a worker process until `stopping`, and another whenever it dies. It ends by itself if this one is killed. */
async function supervise(ctx: Ctx, lanes: Lane[], stopping: AbortSignal, onReady: () => void): Promise<void> {
  let delayMs = firstRestartDelayMs;
  while (!stopping.aborted) {
    const startedAt = performance.now();
    const bulk = !lanes.includes("critical");
    const execArgv = [...process.execArgv, ...(bulk ? bulkWorkerFlags : [])];
    const child = fork(join(packageRoot, "dist", "worker-process.js"), lanes, { execArgv });
    if (child.pid && bulk) {
      setPriority(child.pid, Math.min(getPriority() + niceness, lowestPriority));
    }
    child.once("message", onReady);
    const stop = (): void => void child.kill("SIGTERM");
    stopping.addEventListener("abort", stop);
    await once(child, "exit").catch((error: unknown) =>
      ctx.log.error({ err: error }, "A worker could not start"),
    );
    stopping.removeEventListener("abort", stop);

    if (performance.now() - startedAt > longestRestartDelayMs) delayMs = firstRestartDelayMs;
    await sleep(delayMs, undefined, { signal: stopping }).then(
      () =>
        ctx.log.warn(
          { lanes, exit: child.signalCode ?? child.exitCode },
          "A worker ended, and is being replaced",
        ),
      () => {},
    );
    delayMs = Math.min(delayMs * 2, longestRestartDelayMs);
  }
}

/** Resolves once each group's process is at work, or the command is stopping. */
export async function runWorkerProcesses(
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
