import { z } from "zod";
import { hourMs } from "#server/platform/time/durations.ts";
import type { Adapter } from "../../adapter/adapter.ts";
import { baseUrlField, field, fromField, matching, timeoutField, tokenSchema } from "../../adapter/fields.ts";
import { examineTracking } from "./tracking.ts";
import { readResendWebhook } from "./webhook.ts";
import type { EmailContent } from "../definition.ts";

const secretSchema = matching(
  /^(?:whsec_)?[A-Za-z0-9+/]{8,200}={0,2}$/,
  "Paste the signing secret, which starts with whsec_.",
);

const configSchema = z.strictObject({
  apiKey: field(tokenSchema(), { label: "API key", example: "re_…", secret: true }),
  from: fromField,
  webhookSecret: field(secretSchema.optional(), {
    label: "Webhook signing secret",
    example: "whsec_…",
    help: "Resend shows it once you add the webhook. Without it, bounces and complaints go unnoticed.",
    secret: true,
    vital: true,
  }),
  baseUrl: baseUrlField,
  timeoutSeconds: timeoutField(15),
});
export type ResendConfig = z.output<typeof configSchema>;

export const adapter: Adapter<ResendConfig, EmailContent> = {
  name: "Resend",
  summary: "Email by API, in batches, with deliveries, bounces and complaints reported back.",
  configSchema,
  defaultRate: { perSecond: 2, unit: "requests" },
  batchSize: 100,
  // Resend keeps a key for 24 hours. The margin covers a slow request and a clock that is a little off.
  deduplicates: { forMs: 23 * hourMs },
  connect: async (config) => (await import("./connection.ts")).connectResend(config),
  reports: ({ webhookSecret }) => (webhookSecret ? ["delivered", "bounced", "complained"] : []),
  refusesLate: true,
  examine: examineTracking,
  webhookHelp:
    "In Resend, open Webhooks and add this address for all email events. Then save its signing secret here.",
  readWebhook: ({ webhookSecret }, request, now) => readResendWebhook(webhookSecret, request, now),
};
