import type { Adapter } from "../../adapter/adapter.ts";
import { splitBySharedBody } from "../shared-body.ts";
import { configSchema, type SendgridConfig } from "./config.ts";
import { connectSendgrid } from "./connection.ts";
import { substitution } from "./mail.ts";
import { readSendgridWebhook } from "./webhook.ts";
import type { EmailContent } from "../definition.ts";

export const adapter: Adapter<SendgridConfig, EmailContent> = {
  name: "SendGrid",
  summary: "Email by API, in batches, with deliveries, bounces and complaints reported back.",
  configSchema,
  defaultRate: { perSecond: 10_000, unit: "requests" },
  // SendGrid takes 1,000, but has no idempotency key: a lost answer leaves the whole request in doubt.
  batchSize: 250,
  split: (messages) => splitBySharedBody(messages, substitution),
  connect: connectSendgrid,
  reports: ({ webhookPublicKey }) => (webhookPublicKey ? ["delivered", "bounced", "complained"] : []),
  refusesLate: true,
  webhookHelp:
    "In SendGrid, open Settings, Mail Settings, Event Webhooks, and add this address for all deliverability events and spam reports. Enable Signed Event Webhook, and save its verification key here.",
  readWebhook: ({ webhookPublicKey }, request, now) => readSendgridWebhook(webhookPublicKey, request, now),
};
