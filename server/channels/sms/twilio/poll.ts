import http from "node:http";
import https from "node:https";
import { z } from "zod";
import type { ProviderEvent, SentMessage } from "../../adapter/adapter.ts";
import { follow, isAnswer } from "../../adapter/http.ts";
import type { TwilioConfig } from "./adapter.ts";
import { twilioApi } from "./connection.ts";
import { eventOfStatus } from "./webhook.ts";

const messageSchema = z.object({ status: z.string(), error_code: z.number().nullish() });

export async function pollTwilio(
  { accountSid, authToken, baseUrl = twilioApi, timeoutSeconds }: TwilioConfig,
  sent: SentMessage,
  now: Date,
): Promise<ProviderEvent | undefined> {
  const url = `${baseUrl}/2010-04-01/Accounts/${accountSid}/Messages/${encodeURIComponent(sent.providerMessageId)}.json`;
  const request = (url.startsWith("https:") ? https : http).get(url, { auth: `${accountSid}:${authToken}` });
  const exchange = await follow(request, timeoutSeconds);
  const message =
    isAnswer(exchange) && exchange.status === 200 && messageSchema.safeParse(exchange.json).data;
  return message ? eventOfStatus(sent, message.status, message.error_code ?? 0, now) : undefined;
}
