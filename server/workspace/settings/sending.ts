import { z } from "zod";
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

export const sendingSettings = {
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
};
