import { z } from "zod";
import { normalizePhone } from "../../messages/addresses.ts";
import type { Adapter } from "../../adapter/adapter.ts";
import { baseUrlField, field, matching, timeoutField, tokenSchema } from "../../adapter/fields.ts";
import type { SmsContent } from "../definition.ts";

const sid = (prefix: string): z.ZodString =>
  matching(new RegExp(`^${prefix}\\w{1,64}$`), `Use the SID that starts with ${prefix}.`);

const configSchema = z
  .strictObject({
    accountSid: field(sid("AC"), { label: "Account SID", example: "AC…" }),
    authToken: field(tokenSchema(), { label: "Auth token", secret: true }),
    from: field(
      z
        .string()
        .trim()
        .overwrite((text) => normalizePhone(text) ?? text)
        .regex(
          /^(?:\+\d{7,15}|\d{3,8}|(?=.*[A-Za-z])[\w &+-]{1,11})$/,
          "Use a number with its country code, a short code, or a name of up to 11 letters.",
        )
        .optional(),
      { label: "Sender", example: "+44 7700 900123", help: "Give this or a messaging service." },
    ),
    messagingServiceSid: field(sid("MG").optional(), { label: "Messaging service SID", example: "MG…" }),
    baseUrl: baseUrlField,
    timeoutSeconds: timeoutField(15),
  })
  .refine(({ from, messagingServiceSid }) => from ?? messagingServiceSid, {
    path: ["from"],
    error: "Give a sender or a messaging service.",
  });
export type TwilioConfig = z.output<typeof configSchema>;

export const adapter: Adapter<TwilioConfig, SmsContent> = {
  name: "Twilio",
  summary: "Text messages, with delivery reports and STOP replies.",
  configSchema,
  defaultRate: { perSecond: 1, unit: "messages" },
  batchSize: 1,
  connect: async (config, { ctx, providerKey }) =>
    (await import("./connection.ts")).connectTwilio(config, ctx, providerKey),
  reports: () => ["delivered", "bounced"],
  refusesLate: true,
  poll: async (...given) => (await import("./poll.ts")).pollTwilio(...given),
  webhookHelp:
    "In Twilio, open your number or messaging service and set this address for “A message comes in”, by HTTP POST, so that STOP and START reach Belfry. Delivery reports need no set-up.",
  readWebhook: async ({ authToken }, request, now) =>
    (await import("./webhook.ts")).readTwilioWebhook(authToken, request, now),
};
