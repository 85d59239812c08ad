import { Subprocess } from "#server/platform/base/subprocess.ts";
import { type Outcome, renderInput } from "./tasks.ts";
import type { Rendering } from "../definition/version.ts";
import { tooSlowMessage } from "../links/budget.ts";
import type { RenderJob } from "./quick-rendering.ts";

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
