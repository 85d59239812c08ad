import { z } from "zod";
import type { ProviderEvent, SentMessage } from "../../adapter/adapter.ts";
import { createHttpClient, isAnswer } from "../../adapter/http.ts";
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
  const http = createHttpClient(timeoutSeconds);
  const authorization = `Basic ${Buffer.from(`${accountSid}:${authToken}`).toString("base64")}`;
  const exchange = await http.request("GET", url, { authorization }).finally(() => http.close());
  const message =
    isAnswer(exchange) && exchange.status === 200 && messageSchema.safeParse(exchange.json).data;
  return message ? eventOfStatus(sent, message.status, message.error_code ?? 0, now) : undefined;
}
