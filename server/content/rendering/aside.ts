// The web process also accepts codes. So it works on a template only for a moment, and hands longer work to another process.
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { Subprocess } from "#server/platform/base/subprocess.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { CompiledContent } from "./compiled.ts";
import type { Rendering, Scope } from "../definition/version.ts";
import { Budget } from "../links/budget.ts";
import {
  type Input,
  type Job,
  type Outcome,
  type Output,
  renderInput,
  runTask,
  type TaskName,
} from "./tasks.ts";

const queue = pLimit(1);
/** After a turn shorter than this, one round of the event loop is enough for everyone else. */
const briefMs = 20;

/**
 * Runs work that keeps the processor, one piece at a time. After a long piece the next waits as long again, so
 * however many are asked for at once, other requests are answered in between.
 */
export function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  return new Promise((resolve) => {
    void queue(async () => {
      const startedAt = performance.now();
      const done = (async () => work())();
      resolve(done);
      await done.catch(() => {});
      const tookMs = performance.now() - startedAt;
      await (tookMs < briefMs ? setImmediate() : sleep(Math.min(tookMs, 1000)));
    });
  });
}

const momentMs = { task: 300, rendering: 100 };
/** Larger than this, a definition is not even tried here. React's part of a build cannot be interrupted. */
const smallCharacters = 100_000;
const smallBlocks = 400;
const mostWaiting = 20;

/** Not the one that a worker has, so that no preview delays a message. */
const authoring = new Subprocess("render-process", { longestMs: 30_000, heapMegabytes: 384 });

async function elsewhere<Name extends TaskName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  if (authoring.waiting >= mostWaiting) {
    const message = "Many large or slow templates are waiting. Try again shortly.";
    throw Object.assign(new BelfryError("rate_limited", message), { retryAfterSeconds: 10 });
  }
  const reply = await authoring.ask<Outcome<Output<Name>>>({ name, input });
  if ("failure" in reply)
    throw invalidField("content", `It takes too much ${reply.failure}. Make it smaller or simpler.`);
  const outcome = reply.answer;
  if ("fault" in outcome) throw outcome.fault;
  if ("result" in outcome) return outcome.result;
  throw new BelfryError(outcome.refusal.code, outcome.refusal.message, outcome.refusal.details);
}

function isSmall(input: unknown): boolean {
  const json = JSON.stringify(input);
  return json.length < smallCharacters && json.split('"type":').length < smallBlocks;
}

/** Checks, builds or reads a definition without holding up other requests. */
export async function aside<Name extends Exclude<TaskName, "render">>(
  name: Name,
  ...input: Input<Name>
): Promise<Output<Name>> {
  const budget = new Budget(momentMs.task);
  try {
    if (isSmall(input)) return await inTurn(() => runTask(name, (work) => budget.interruptible(work), input));
  } catch (error) {
    if (!budget.ranOut) throw error;
  }
  return elsewhere(name, input);
}

/** Renders a message without holding up other requests. */
export async function renderAside<C extends Channel>(
  content: CompiledContent,
  channel: C,
  locale: string,
  scope: Scope,
): Promise<Rendering<C>> {
  const quick = await inTurn(() =>
    content.render(channel, locale, { ...scope, cpuLimitMs: momentMs.rendering }),
  );
  if (!("tooSlow" in quick)) return quick;
  const input = renderInput({ version: content, channel, locale, scope });
  return (await elsewhere("render", input)) as Rendering<C>;
}

/** For synchronous code that renders one message: it is run once to learn which, and again with the rendering. */
export async function withRenderingAside<Result>(
  make: (render: (job: Job) => Rendering) => Result,
): Promise<Result> {
  const asked: Job[] = [];
  const without = make((job) => {
    asked.push(job);
    return { error: "It has not been rendered yet." };
  });
  const [job] = asked;
  if (!job) return without;
  const rendering = await renderAside(job.version, job.channel, job.locale, job.scope);
  return make(() => rendering);
}
