import twilio from "twilio";
import type RequestClient from "twilio/lib/base/RequestClient.js";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { takesCallbacks } from "#server/platform/network/local-hosts.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import { isLoopback } from "../../adapter/common-fields.ts";
import { withSafeDetail } from "../../adapter/detail.ts";
import { createHttpClient, type Exchange, traceparent } from "../../adapter/http.ts";
import { oneAtATime } from "../../adapter/outcomes.ts";
import type { TwilioConfig } from "./adapter.ts";
import { outcomeOf } from "./codes.ts";
import type { SmsContent } from "../definition.ts";

export const twilioApi = "https://api.twilio.com";
const maxValiditySeconds = 36_000;
/** Left alone, Twilio repeats a callback once, and only if it could not connect. */
const callbackRetries = "#rc=3&rp=all";

/** Twilio refuses a message whose callback it could never reach. An emulator on this machine does reach loopback. */
export function callbackUrl(
  publicUrl: string,
  providerKey: string,
  baseUrl: string | undefined,
): string | undefined {
  const sameMachine = [publicUrl, baseUrl ?? twilioApi].every((url) => isLoopback(new URL(url).hostname));
  const reachable = sameMachine || takesCallbacks(publicUrl);
  return reachable ? `${publicUrl}/hooks/${providerKey}` : undefined;
}

export function connectTwilio(config: TwilioConfig, ctx: Ctx, providerKey: string): Connection<SmsContent> {
  const { accountSid, authToken, from, messagingServiceSid } = config;
  const baseUrl = config.baseUrl ?? twilioApi;
  const http = createHttpClient(baseUrl, config.timeoutSeconds);
  const basic = Buffer.from(`${accountSid}:${authToken}`).toString("base64");
  const hook = callbackUrl(ctx.config.url, providerKey, config.baseUrl);

  // The SDK builds each request and we carry it: its own client hides the answer's headers and whether the
  // request left. It calls `request` before `create` returns, which is how a call finds its own exchange.
  let sending: Pick<Message, "traceId" | "impatient"> = { traceId: "" };
  let exchange: Promise<Exchange> | undefined;
  const httpClient: Pick<RequestClient, "request"> = {
    request<Data>({ uri, headers, data }: RequestClient.RequestOptions<Data>) {
      const all = { ...headers, Authorization: `Basic ${basic}`, traceparent: traceparent(sending.traceId) };
      const form = new URLSearchParams(data as Record<string, string>).toString();
      exchange = http.post(uri, all, form, sending.impatient);
      return Promise.resolve({ statusCode: 201, body: {} as Data, headers: {} });
    },
  };
  // An empty region and edge keep the environment's from rewriting the host.
  const client = twilio(accountSid, authToken, {
    httpClient: httpClient as RequestClient,
    region: "",
    edge: "",
  });
  client.api.baseUrl = baseUrl;

  async function sendOne(message: Message<SmsContent>): Promise<Outcome> {
    const secondsLeft = Math.ceil((message.expiresAt.getTime() - ctx.clock.now().getTime()) / 1000);

    sending = message;
    void client.messages.create({
      to: message.to,
      body: message.content.body,
      from,
      messagingServiceSid,
      validityPeriod: Math.min(Math.max(secondsLeft, 1), maxValiditySeconds),
      statusCallback: hook && `${hook}?delivery=${message.deliveryId}${callbackRetries}`,
    });
    return withSafeDetail(outcomeOf(await (exchange as Promise<Exchange>)), [basic, authToken]);
  }

  return { send: oneAtATime(sendOne), close: () => http.close() };
}
