import { once } from "node:events";
import { parentPort } from "node:worker_threads";
import { BelfryError } from "#server/platform/base/errors.ts";
import { outageOf, outageSentences } from "#server/platform/db/outage.ts";
import { printAsLog, say, sayUnexpected } from "./output.ts";

export interface Lifetime {
  /** Adds a step to take when the command ends, however it ends. The last added is taken first. */
  defer: (step: () => Promise<void>) => void;
  /** Fires on Ctrl-C or SIGTERM, and when the parent process has gone. */
  stopping: AbortSignal;
}

/** The time allowed for stopping: enough for a provider's call to be answered or given up. */
const stopDeadlineMs = 45_000;
/** npm passes on the Ctrl-C that the terminal has already sent to us both. */
const echoMs = 1000;

function endInTime(): void {
  setTimeout(() => {
    say(`Belfry did not stop within ${stopDeadlineMs / 1000} seconds, and is ending now.`, "error");
    process.exit(1);
  }, stopDeadlineMs).unref();
}

function listenForStop(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    if (controller.signal.aborted) return;
    controller.abort();
    setTimeout(() => process.once("SIGINT", () => process.exit(130)), echoMs).unref();
    endInTime();
  };
  for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(event, stop);
  // A thread gets no signals, and is told by the one that started it.
  parentPort?.once("message", stop);
  if (process.send && !process.connected) stop();
  // Whoever read our output may have gone with the parent. That must not cut the stopping short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  return controller.signal;
}

function report(error: unknown): void {
  const outage = outageOf(error);
  if (outage === "unreachable") say("Belfry lost its connection to the database: try again.", "error");
  else if (outage) say(`${outageSentences[outage]} It said: ${(error as Error).message}`, "error");
  else if (error instanceof BelfryError) say(error.message, "error");
  else sayUnexpected(error);
  process.exitCode = 1;
}

/** Runs a command, takes its deferred steps and ends the process. A `BelfryError` is printed as its sentence. */
export async function runCommand(command: (lifetime: Lifetime) => Promise<void>): Promise<never> {
  const steps: (() => Promise<void>)[] = [];
  await command({ defer: (step) => void steps.unshift(step), stopping: listenForStop() }).catch(report);
  // A worker that has failed is replaced only once it has ended.
  if (process.exitCode) endInTime();
  for (const step of steps) await step().catch(report);
  await Promise.all(
    [process.stdout, process.stderr].map((out) => new Promise((done) => out.write("", done))),
  );
  process.exit();
}

/** As `runCommand`, for a process that serves or sends until it is stopped. */
export function runService(start: (lifetime: Lifetime) => Promise<void>): Promise<never> {
  printAsLog();
  return runCommand(async (lifetime) => {
    await start(lifetime);
    await untilStopped(lifetime);
  });
}

export async function untilStopped({ stopping }: Lifetime): Promise<void> {
  if (!stopping.aborted) await once(stopping, "abort");
}
