import { HMAC_SHA1, HMAC_SHA256, validateRequest } from "twilio/lib/webhooks/webhooks.js";
import type { Meaning, ProviderEvent, SentMessage, Webhook, WebhookRequest } from "../../adapter/adapter.ts";
import { toDetail } from "../../adapter/outcomes.ts";
import { badSignature } from "../../adapter/signatures.ts";
import { deadNumber, repliedStop } from "./codes.ts";
import { failureWords, refusalOf } from "./failures.ts";

/** Twilio would text any other answer to the sender. It confirms a STOP by itself. */
const acknowledgement = { contentType: "text/xml", body: "<Response/>" };

function meaningOf(status: string, code: number): Meaning | undefined {
  if (["accepted", "queued", "sending", "sent"].includes(status)) return { type: "accepted" };
  if (status === "delivered" || status === "read") return { type: "delivered" };
  if (!["undelivered", "failed", "canceled"].includes(status)) return undefined;
  const detail = code ? `Error ${code}: ${failureWords.get(code) ?? status}` : `Twilio reports it ${status}`;
  if (code === repliedStop) return { type: "stopped", detail };
  if (deadNumber.has(code)) return { type: "bounced", detail };
  return { type: "failed", detail, refusal: refusalOf(code) };
}

/** A callback and a poll that find the same status make the same event. */
export function eventOfStatus(
  { deliveryId, providerMessageId }: SentMessage,
  status: string,
  code: number,
  at: Date,
): ProviderEvent | undefined {
  const meaning = meaningOf(status, code);
  return meaning && { deliveryId, key: `${providerMessageId}:${status}`, at, providerMessageId, ...meaning };
}

export function readTwilioWebhook(authToken: string, request: WebhookRequest, now: Date): Webhook {
  const { url, headers, body } = request;
  const form = Object.fromEntries(new URLSearchParams(body.toString()));
  const settings = headers.get("x-twilio-webhooks-signature-settings") ?? "";
  const algorithm = settings.toUpperCase().includes(HMAC_SHA256) ? HMAC_SHA256 : HMAC_SHA1;
  if (!validateRequest(authToken, headers.get("x-twilio-signature") ?? "", url, form, algorithm)) {
    throw badSignature();
  }

  const status = form.MessageStatus ?? form.SmsStatus ?? "received";
  if (status === "received" && form.From && form.Body !== undefined) {
    // With Advanced Opt-Out, Twilio knows keywords that we do not, and says what they meant.
    const replies = [{ from: form.From, body: form.OptOutType ?? form.Body }];
    return { events: [], replies, acknowledgement };
  }
  const deliveryId = new URL(url).searchParams.get("delivery");
  const providerMessageId = toDetail(form.MessageSid ?? "");
  const event =
    deliveryId && eventOfStatus({ deliveryId, providerMessageId }, status, Number(form.ErrorCode), now);
  return { events: event ? [event] : [], acknowledgement };
}
