import { z } from "zod";
import { emailSchema } from "#server/channels/messages/addresses.ts";

export const alertSettings = {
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
};
