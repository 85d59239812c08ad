import { z } from "zod";
import { localeSchema, timeZoneSchema } from "#server/platform/text/locale.ts";
import { countrySchema, emailSchema } from "#server/channels/messages/addresses.ts";
import { channelSchema } from "#server/channels/schemas.ts";

const day = 86_400;
export const defaultExpiresAfterSeconds = 3 * day;

function seconds(least: number, most: number, range: string): z.ZodNumber {
  return z.number().min(least, `Use ${range}.`).max(most, `Use ${range}.`);
}

const capSchema = z.strictObject({
  lane: z.enum(["standard", "promotional"], "Use standard or promotional: the critical lane has no limit."),
  /** Left out, it applies to each channel on its own. */
  channel: channelSchema.optional(),
  max: z.int().min(1).max(1000),
  windowSeconds: seconds(1, 90 * day, "a second to 90 days").int(),
  onExceed: z.enum(["drop", "defer"]),
});
export type Cap = z.output<typeof capSchema>;

const inDoubtRule = z.enum(["send_again", "unknown"]);

const percent = z.number().gt(0).max(100);

const trackingSettingsSchema = z.strictObject({
  opens: z.boolean().default(true),
  clicks: z.boolean().default(true),
  /** Also track email in ordinary categories, such as receipts. */
  ordinary: z.boolean().default(false),
});

/** Reduced to what a browser sends as `Origin`: lower case, with no path and no default port. */
const originSchema = z
  .string()
  .trim()
  .max(300)
  .transform((typed, check) => {
    const isAddress = /^https?:\/\/\S+$/i.test(typed) && URL.canParse(typed);
    if (typed.includes("*")) check.addIssue(`"${typed}" has a wildcard. List each site by itself.`);
    else if (isAddress) return new URL(typed).origin;
    else check.addIssue(`Write "${typed}" with its https:// or http://, such as https://shop.example.com.`);
    return z.NEVER;
  })
  .pipe(z.string());

/** Every field has a default, or may be left out. */
export const settingsSchema = z.strictObject({
  defaultLocale: localeSchema.default("en"),
  timeZone: timeZoneSchema.default("UTC"),
  caps: z
    .array(capSchema)
    .max(20)
    .default([
      { lane: "standard", max: 60, windowSeconds: 60, onExceed: "defer" },
      { lane: "promotional", max: 5, windowSeconds: day, onExceed: "drop" },
    ]),
  duringQuietHours: z.enum(["wait", "suppress"]).default("wait"),
  expiresAfterSeconds: seconds(60, 30 * day, "a minute to 30 days")
    .int()
    .default(defaultExpiresAfterSeconds),
  retry: z
    .strictObject({
      maxAttempts: z.int().min(1).max(50).default(5),
      firstDelaySeconds: seconds(0.1, 3600, "a tenth of a second to an hour").default(1),
      maxDelaySeconds: seconds(1, day, "a second to a day").default(60),
    })
    .prefault({}),
  inDoubt: z
    .strictObject({
      critical: inDoubtRule.default("send_again"),
      standard: inDoubtRule.default("send_again"),
      promotional: inDoubtRule.default("unknown"),
    })
    .prefault({}),
  sms: z
    .strictObject({
      countries: z
        .array(countrySchema)
        .min(1, "Name at least one country, or give null for all of them.")
        .max(300)
        .optional()
        .describe("The only countries that text messages go to. Left out, all."),
      dailyBudget: z
        .int("Use a whole number.")
        .min(1, "Use a number above zero.")
        .max(1_000_000_000, "Use at most a billion.")
        .default(1000)
        .describe("The most segments that are sent in one UTC day."),
    })
    .prefault({}),
  /** The country of phone numbers that are written without their country code. */
  defaultCountry: countrySchema.optional(),
  /** A campaign to more people than this needs a second person's approval. */
  approvalAbove: z.int().min(0).max(1_000_000_000).optional(),
  tracking: trackingSettingsSchema.prefault({}),
  /** A campaign pauses itself when one of these shares of its attempted deliveries is passed. */
  autoPause: z
    .strictObject({
      bouncePercent: percent.default(5),
      complaintPercent: percent.default(0.3),
      failurePercent: percent.default(10),
      /** Fewer attempts than this say too little. */
      minimumAttempts: z.int().min(1).max(1_000_000).default(100),
    })
    .prefault({}),
  /** Where alerts go, besides the console. */
  alerts: z
    .strictObject({
      webhookUrl: z
        .url({ protocol: /^https?$/, error: "Use an http or https address." })
        .max(2000)
        .optional(),
      email: emailSchema.optional(),
    })
    .default({}),
  inbox: z
    .strictObject({
      origins: z
        .array(originSchema)
        .max(100)
        .default([])
        .describe("The sites whose pages may show the inbox, such as `https://shop.example.com`."),
    })
    .prefault({}),
  /** How long messages are kept one by one. Providers report on them for up to a week. */
  retentionDays: z.int().min(7).max(3650).default(90),
});

export type Settings = z.output<typeof settingsSchema>;
