import { verify } from "node:crypto";
import { z } from "zod";
import type { Meaning, ProviderEvent, Webhook, WebhookRequest } from "../../adapter/adapter.ts";
import { toDetail } from "../../adapter/outcomes.ts";
import { parseJson } from "../../adapter/http.ts";
import { readP256Key } from "../../adapter/keys.ts";
import { labelledBounce } from "../mail-status.ts";
import { badSignature, statedTime } from "../../adapter/signatures.ts";

const text = z.string().optional().catch(undefined);
const eventSchema = z.object({
  event: z.string(),
  delivery_id: text,
  sg_message_id: text,
  "smtp-id": text,
  sg_event_id: z.string(),
  timestamp: z.number().catch(Number.NaN),
  email: text,
  type: text,
  status: text,
  reason: text,
  response: text,
});
type Event = z.output<typeof eventSchema>;

const plainTypes = new Map<string, ProviderEvent["type"]>([
  ["processed", "accepted"],
  ["delivered", "delivered"],
  ["spamreport", "complained"],
  ["open", "opened"],
  ["click", "clicked"],
]);

function meaningOf(event: Event): Meaning | undefined {
  const plain = plainTypes.get(event.event);
  if (plain) return { type: plain };
  const detail = toDetail(event.reason ?? event.response ?? event.event);
  if (event.event === "deferred") return { type: "delayed", detail };
  if (event.event === "dropped") {
    if (/\bquota\b/i.test(detail)) {
      const advice = "Wait for the quota to renew, or raise it in SendGrid.";
      return { type: "failed", detail, refusal: { scope: "provider", certain: true, advice } };
    }
    return { type: /^(?:Bounced Address|Invalid(?: Address)?)$/.test(detail) ? "bounced" : "failed", detail };
  }
  if (event.event !== "bounce") return undefined;
  const type = (event.type ?? "bounce") === "bounce" ? "bounced" : "failed";
  return { ...labelledBounce({ type }, detail, event.status), detail };
}

/** SendGrid repeats a batch for 24 hours, so its age is not checked. An event's id makes a replay harmless. */
function isSigned(publicKey: string | undefined, { headers, body }: WebhookRequest): boolean {
  const key = publicKey && readP256Key("public", publicKey);
  const timestamp = headers.get("x-twilio-email-event-webhook-timestamp");
  const signature = headers.get("x-twilio-email-event-webhook-signature");
  if (!key || !timestamp || !signature) return false;
  const signed = Buffer.concat([Buffer.from(timestamp), body]);
  return verify("sha256", signed, key, Buffer.from(signature, "base64"));
}

export function readSendgridWebhook(
  publicKey: string | undefined,
  request: WebhookRequest,
  now: Date,
): Webhook {
  if (!isSigned(publicKey, request)) throw badSignature();
  const events = [parseJson(request.body)].flat().flatMap((given): Webhook["events"] => {
    // Events about the account's other mail come here too.
    const event = eventSchema.safeParse(given).data;
    const meaning = event && meaningOf(event);
    if (!event || !meaning) return [];
    const { delivery_id: deliveryId, sg_event_id: key, email: recipient, timestamp } = event;
    const about = { key, at: statedTime(timestamp * 1000, now), ...meaning };
    if (deliveryId) return [{ deliveryId, recipient, ...about }];
    // A bounce that came back after the receiver had taken the message has no custom arguments, and often no id.
    if (event.event !== "bounce" || !recipient) return [];
    return [{ recipient, messageId: event.sg_message_id, mention: event["smtp-id"], ...about }];
  });
  return { events };
}
