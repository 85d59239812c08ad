import type { Adapter } from "../../adapter/adapter.ts";
import { splitBySharedBody } from "../shared-body.ts";
import { configSchema, type SesConfig } from "./config.ts";
import { substitution } from "./conventions.ts";
import { readSesWebhook } from "./sns.ts";
import type { EmailContent } from "../definition.ts";

export const adapter: Adapter<SesConfig, EmailContent> = {
  name: "Amazon SES",
  summary: "Email by API, in batches, with deliveries, bounces and complaints reported through SNS.",
  configSchema,
  // An account in Amazon's sandbox. Every other has its own.
  defaultRate: { perSecond: 1, unit: "messages" },
  batchSize: 50,
  split: (messages) => splitBySharedBody(messages, substitution),
  connect: async (config, host) => (await import("./connection.ts")).connectSes(config, host),
  reports: ({ topicArn }) => (topicArn ? ["delivered", "bounced", "complained"] : []),
  webhookHelp:
    "Save the topic here first. Then, in Amazon SNS, subscribe this address to it over HTTPS, with raw message delivery off: Belfry confirms the subscription by itself. In SES, make the topic an event destination of the configuration set.",
  readWebhook: readSesWebhook,
};
