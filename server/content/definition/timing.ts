// A template's digest and escalation. This file is pure, so the console may use it too.
import { z } from "zod";
import { channelSchema } from "#server/channels/schemas.ts";
import { type Channel, channels } from "#server/channels/registry.ts";

const longestWaitSeconds = 30 * 86_400;
/** One message lists no more than this. Further sends of the same window go in another. */
export const maxDigestItems = 500;
export const sampleDigestSize = 3;

function seconds(least: number): z.ZodInt {
  const message = "Use whole seconds, up to 30 days.";
  return z.int(message).min(least, `Use at least ${least}.`).max(longestWaitSeconds, message);
}

export const digestSchema = z.strictObject({
  windowSeconds: seconds(1).describe("Counted from the first send."),
  key: z
    .string()
    .max(200)
    .optional()
    .describe("A value in `data`, such as `projectId`. Sends that differ in it go in different digests."),
});
export type DigestRule = z.output<typeof digestSchema>;

export const escalationSchema = z
  .array(
    z.strictObject({
      channel: channelSchema,
      afterSeconds: seconds(0).describe("Counted from the send, not from the step before."),
    }),
  )
  .max(channels.length, "Name each channel once.");
export type Step = z.output<typeof escalationSchema>[number];

/** `project.id`, `data.project.id` and `{{ data.project.id }}` are the same key. Undefined if it is none of these. */
export function pathOfKey(key: string): string[] | undefined {
  const name = key
    .trim()
    .replace(/^\{\{(.*)\}\}$/, "$1")
    .trim();
  if (!/^[\p{L}\w-]+(\.[\p{L}\w-]+)*$/u.test(name) || /^(recipient|digest|links)\./.test(name))
    return undefined;
  return name.replace(/^data\./, "").split(".");
}

/** When each of a template's channels goes, earliest first. One that the escalation does not name goes at once. */
export function timetableOf(escalation: Step[] | undefined, written: Channel[]): Step[] {
  return written
    .map((channel) => escalation?.find((step) => step.channel === channel) ?? { channel, afterSeconds: 0 })
    .toSorted((a, b) => a.afterSeconds - b.afterSeconds);
}

/** The timetable of a send that chose some channels. If it leaves out the first step, the next takes its place. */
export function stepsFor(escalation: Step[] | undefined, written: Channel[], chosen: Channel[]): Step[] {
  const steps = timetableOf(escalation, chosen);
  const start = timetableOf(escalation, written)[0]?.afterSeconds ?? 0;
  return steps.map((step) =>
    step.afterSeconds === steps[0]?.afterSeconds
      ? { ...step, afterSeconds: Math.min(start, step.afterSeconds) }
      : step,
  );
}

export function hasWaits(steps: Step[]): boolean {
  return steps.some((step) => step.afterSeconds > 0);
}
