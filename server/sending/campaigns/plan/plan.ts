import { DateTime } from "luxon";
import { z } from "zod";
import { invalidField } from "#server/platform/base/errors.ts";
import { normalizeTimeZone, normalizing, timeZoneSchema } from "#server/platform/text/locale.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import { trackingChoiceSchema } from "#server/content/tracking/options.ts";
import { frequencies, instantOf, type Recurrence, type ZonedWindow } from "#server/platform/time/schedule.ts";
import { recipientZone } from "#server/ledger/rules/sending-window.ts";
import { audienceSchema } from "#server/audience/segments/parts.ts";

export const campaignIdSchema = z.coerce
  .number<number | string>("Use a campaign's id, such as 12.")
  .int()
  .min(1)
  .max(2 ** 31 - 1);
export const byId = z.strictObject({ id: campaignIdSchema });

const clockTime = normalizing((text) => {
  const [, hour = "", minute] = /^\s*(\d{1,2})[:.]([0-5]\d)(?::00)?\s*$/.exec(text) ?? [];
  return minute && Number(hour) < 24 ? `${hour.padStart(2, "0")}:${minute}` : undefined;
}, "Use a 24-hour time, such as 09:00.");

const dateAndTime = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/;

function dateTimeSchema(offset: "allowed" | "refused", message: string): z.ZodType<string, string> {
  return normalizing((given) => {
    const match = dateAndTime.exec(given.trim().toUpperCase());
    if (!match || (match[1] && offset === "refused")) return undefined;
    const text = match[0].replace(" ", "T");
    return DateTime.fromISO(text).isValid ? text : undefined;
  }, message);
}

/** A date alone means the end of that day. */
const lastMoment = z
  .string()
  .transform((text) => (/^\d{4}-\d\d-\d\d$/.test(text.trim()) ? `${text.trim()}T23:59:59` : text))
  .pipe(dateTimeSchema("allowed", "Use a date, such as 2027-06-30, or a date and time."));

const weekdays = z.array(z.int().min(1).max(7, "Use 1 (Monday) to 7 (Sunday).")).min(1).max(7);

export const scheduleSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("now") }),
  z.strictObject({
    type: z.literal("at"),
    at: dateTimeSchema("allowed", "Use a date and time, such as 2027-03-01T09:00."),
    timeZone: timeZoneSchema.optional(),
  }),
  z.strictObject({
    type: z.literal("local"),
    at: dateTimeSchema("refused", "Use a date and time with no offset, such as 2027-03-01T09:00."),
  }),
  z.strictObject({
    type: z.literal("recurring"),
    every: z.enum(frequencies),
    time: clockTime.default("09:00"),
    weekdays: weekdays.default([1]),
    /** A shorter month uses its last day. */
    dayOfMonth: z.int().min(1).max(31).default(1),
    timeZone: timeZoneSchema.optional(),
    until: lastMoment.optional(),
    oncePerPerson: z.boolean().default(false),
  }),
]);

export const windowSchema = z
  .strictObject({
    from: clockTime,
    to: clockTime,
    weekdays: weekdays.optional(),
    timeZone: normalizing(
      (text) => (text === recipientZone ? text : normalizeTimeZone(text)),
      `Use a time zone's name, such as Europe/Paris, or "${recipientZone}".`,
    ).optional(),
  })
  .refine(({ from, to }) => from !== to, { path: ["to"], error: "Must differ from the window's start." });

const hours = z.number().gt(0).max(2160);

/** What may still be changed while a campaign runs. */
export const steeringFields = {
  /** People a second, on each channel. */
  ratePerSecond: z
    .number()
    .min(0.0001, "Use a rate of at least 0.0001 a second, or no limit.")
    .max(1_000_000)
    .optional(),
  burst: z.int().min(1).max(1_000_000).optional(),
  spreadHours: hours.optional(),
  warmUp: z.strictObject({ startPerHour: z.number().min(1).max(1e9), doublingHours: hours }).optional(),
  window: windowSchema.optional(),
  autoPause: z.boolean().default(true),
};

export const planSchema = z.strictObject({
  audience: audienceSchema,
  /** Keeps only those who got this campaign's email and did not open it. */
  didNotOpen: campaignIdSchema.optional(),
  holdOutPercent: z.number().gt(0).max(90).optional(),
  template: keySchema,
  data: z.record(z.string(), z.unknown()).default({}),
  channels: z.array(channelSchema).min(1).max(4).optional(),
  abTest: z
    .strictObject({
      /** The templates of variants B to D. The campaign's own is variant A. */
      against: z.array(keySchema).min(1).max(3, "A test has at most four variants."),
      /** Of those not held out. The rest get the winner. */
      testPercent: z.number().min(1).max(100).default(20),
      winnerBy: z.enum(["clicks", "opens", "hand"]).default("clicks"),
      decideAfterHours: hours.default(4),
    })
    .optional(),
  tracking: trackingChoiceSchema.optional(),
  schedule: scheduleSchema.default({ type: "now" }),
  ...steeringFields,
});
export type GivenPlan = z.output<typeof planSchema>;

export type Schedule =
  | { type: "now" }
  | { type: "at"; at: string; timeZone: string }
  | { type: "local"; at: string }
  | ({ type: "recurring"; oncePerPerson: boolean } & Recurrence);

/** A plan with every zone filled in, so that a later change of the workspace's zone moves nothing. */
export interface Plan extends Omit<GivenPlan, "schedule" | "window"> {
  schedule: Schedule;
  window?: ZonedWindow;
}

export function templatesOf(plan: Pick<Plan, "template" | "abTest">): string[] {
  return [plan.template, ...(plan.abTest?.against ?? [])];
}

/** An instant is kept with its offset, so the editor shows the very same time, even in a repeated hour. */
function fixInstant(field: string, text: string, zone: string): string {
  const hasOffset = dateAndTime.exec(text)?.[1] !== undefined;
  const instant = hasOffset ? DateTime.fromISO(text, { zone }) : instantOf(text, zone);
  const fixed = instant.toISO({ suppressMilliseconds: true }) ?? text;
  if (!hasOffset && fixed.slice(0, 16) !== text.slice(0, 16)) {
    throw invalidField(field, `The clocks skip that time in ${zone}. Choose an earlier or later one.`);
  }
  return fixed;
}

function fixSchedule(schedule: GivenPlan["schedule"], workspaceZone: string): Schedule {
  if (schedule.type === "now" || schedule.type === "local") return schedule;
  const timeZone = schedule.timeZone ?? workspaceZone;
  return schedule.type === "at"
    ? { type: "at", at: fixInstant("schedule.at", schedule.at, timeZone), timeZone }
    : {
        ...schedule,
        timeZone,
        until: schedule.until && fixInstant("schedule.until", schedule.until, timeZone),
      };
}

export function completePlan(given: GivenPlan, workspaceZone: string): Plan {
  if (given.ratePerSecond && given.spreadHours) {
    throw invalidField("spreadHours", "Give either this or ratePerSecond, and set the other to null.");
  }
  const templates = templatesOf(given);
  if (new Set(templates).size < templates.length) {
    throw invalidField("abTest.against", "Each variant needs a template of its own.");
  }
  const schedule = fixSchedule(given.schedule, workspaceZone);
  const scheduleZone =
    "timeZone" in schedule ? schedule.timeZone : schedule.type === "local" ? recipientZone : workspaceZone;
  return {
    ...given,
    schedule,
    channels: given.channels && [...new Set(given.channels)],
    window: given.window && { ...given.window, timeZone: given.window.timeZone ?? scheduleZone },
  };
}
