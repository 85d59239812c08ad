import manifest from "#package" with { type: "json" };
import type { Ctx } from "#server/platform/runtime/context.ts";
import { takesCallbacks } from "#server/platform/network/local-hosts.ts";
import type { Connection, Message, Outcome } from "../../adapter/adapter.ts";
import { isLoopback } from "../../adapter/fields.ts";
import { oneAtATime, withSafeDetail } from "../../adapter/outcomes.ts";
import { createHttpClient, traceparent } from "../../adapter/http.ts";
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

/** The SDK's client hides the answer's headers and whether the request left. A test holds our request to the SDK's. */
export function connectTwilio(config: TwilioConfig, ctx: Ctx, providerKey: string): Connection<SmsContent> {
  const { accountSid, authToken, from, messagingServiceSid } = config;
  const baseUrl = config.baseUrl ?? twilioApi;
  const http = createHttpClient(config.timeoutSeconds);
  const basic = Buffer.from(`${accountSid}:${authToken}`).toString("base64");
  const hook = callbackUrl(ctx.config.url, providerKey, config.baseUrl);
  const sendUrl = `${baseUrl}/2010-04-01/Accounts/${accountSid}/Messages.json`;
  const headers = {
    "Content-Type": "application/x-www-form-urlencoded",
    Accept: "application/json",
    "User-Agent": `twilio-node/${manifest.dependencies.twilio} (${process.platform} ${process.arch}) node/${process.version}`,
    "Accept-Charset": "utf-8",
    Authorization: `Basic ${basic}`,
  };

  async function sendOne(message: Message<SmsContent>): Promise<Outcome> {
    const secondsLeft = Math.ceil((message.expiresAt.getTime() - ctx.clock.now().getTime()) / 1000);
    const form = new URLSearchParams({
      To: message.to,
      ...(hook && { StatusCallback: `${hook}?delivery=${message.deliveryId}${callbackRetries}` }),
      ValidityPeriod: String(Math.min(Math.max(secondsLeft, 1), maxValiditySeconds)),
      ...(from && { From: from }),
      ...(messagingServiceSid && { MessagingServiceSid: messagingServiceSid }),
      Body: message.content.body,
    });
    const traced = { ...headers, traceparent: traceparent(message.traceId) };
    const exchange = await http.post(sendUrl, traced, form.toString(), message.impatient);
    return withSafeDetail(outcomeOf(exchange), [basic, authToken]);
  }

  return { send: oneAtATime(sendOne), close: () => http.close() };
}
