import { Subprocess } from "#server/platform/base/subprocess.ts";
import type { CompiledVersion, Rendering, Scope } from "../definition/version.ts";
import { type Job, type Outcome, renderInput } from "./tasks.ts";
import { tooSlowMessage } from "../links/budget.ts";

/** Everything that one message is rendered from. */
export type RenderJob = Job & { version: CompiledVersion };

/** Ample for a first rendering, which also loads code and locales. */
const usualLimitMs = 150;
/** What a message may take while its version has lately been slow. One with little data still fits. */
const briefLimitMs = 2;
const rememberedMs = 10_000;
/** A process that was kept from the processor during one rendering has not met a slow version. */
const mostDebtAtOnceMs = 40;
/** What a rendering that was cut off is supposed to need. */
const cutOffMs = 500;

const paces = new WeakMap<CompiledVersion, { debtMs: number; slowUntil: number }>();
/** Of the rendering that last showed each version to be slow. */
const samples = new WeakMap<CompiledVersion, { ms: number; size: number }>();

function sizeOf({ data, digest, recipient }: Scope): number {
  return JSON.stringify([digest ?? data, recipient]).length;
}

/** A rough guess at the time of a message that `renderQuickly` has turned down. It is good only for ranking them. */
export function guessMs({ version, scope }: RenderJob): number {
  const sample = samples.get(version);
  return sample ? (sample.ms * sizeOf(scope)) / sample.size : cutOffMs;
}

/**
 * Renders a message only if that takes a moment, and otherwise says `tooSlow`. Many that each take several milliseconds
 * count as slow too. It is for a process that has other messages to send: see `renderApart` for the rest.
 */
export function renderQuickly({ version, channel, locale, scope }: RenderJob): Rendering {
  const pace = paces.get(version) ?? { debtMs: 0, slowUntil: 0 };
  const startedAt = performance.now();
  const lately = startedAt < pace.slowUntil;
  scope.cpuLimitMs = lately ? briefLimitMs : usualLimitMs;
  const rendering = version.render(channel, locale, scope);
  if (lately) return rendering;

  const endedAt = performance.now();
  const tookMs = Math.min(endedAt - startedAt, mostDebtAtOnceMs);
  pace.debtMs = Math.max(0, pace.debtMs + tookMs - briefLimitMs);
  if ("tooSlow" in rendering || pace.debtMs > usualLimitMs) {
    paces.set(version, { debtMs: 0, slowUntil: endedAt + rememberedMs });
    samples.set(version, { ms: "tooSlow" in rendering ? cutOffMs : tookMs, size: sizeOf(scope) });
  } else if (pace.debtMs > 0) paces.set(version, pace);
  return rendering;
}

/** Its time is on the wall, so far above the limit on processor time. */
const renderer = new Subprocess("render-process", { longestMs: 20_000, heapMegabytes: 256 });

async function ask(job: RenderJob): Promise<Rendering> {
  const reply = await renderer.ask<Outcome<Rendering>>({ name: "render", input: renderInput(job) });
  if ("failure" in reply)
    return reply.failure === "time"
      ? { error: tooSlowMessage, tooSlow: true }
      : { error: "The template needs too much memory." };
  if ("result" in reply.answer) return reply.answer.result;
  throw new Error("A slow message could not be rendered.", { cause: reply.answer });
}

/**
 * Renders a message in a process of its own, where it may use all of its processor time and hold up nothing. That
 * process is started when it is first needed, and ends when it is idle.
 */
export async function renderApart(job: RenderJob): Promise<Rendering> {
  const rendering = await ask(job);
  // Code that is not yet optimised, or a busy machine, can push a message that fits over the limit.
  return "tooSlow" in rendering ? ask(job) : rendering;
}
