import type { Adapter } from "../adapter/adapter.ts";
import { configSchema, type GatewayConfig } from "./config.ts";
import { connectGateway } from "./connection.ts";
import { readGatewayWebhook } from "./webhook.ts";
import type { Notice } from "../messages/channel.ts";
import type { SmsContent } from "../sms/definition.ts";

export const gatewayAdapter: Adapter<GatewayConfig, SmsContent | Notice> = {
  name: "HTTP gateway",
  summary: "Any other SMS or push service, from an address, headers and a body template.",
  configSchema,
  platform: "http",
  batchSize: 1,
  connect: connectGateway,
  reports: ({ webhookSecret, deadAddressWhen }) => [
    ...(webhookSecret ? (["delivered"] as const) : []),
    ...(deadAddressWhen ? (["bounced"] as const) : []),
  ],
  refusesLate: true,
  webhookHelp:
    "Have the gateway POST its reports here, with the webhook secret as a bearer token or as ?secret=. If it takes a callback address with each message, put {{ callbackUrl }} in the body instead.",
  readWebhook: (config, request, now, { providerKey }) =>
    readGatewayWebhook(config, request, now, providerKey),
};
