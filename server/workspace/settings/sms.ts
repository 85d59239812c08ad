import { z } from "zod";
import { countrySchema } from "#server/channels/messages/addresses.ts";

export const smsSettings = {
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
};
