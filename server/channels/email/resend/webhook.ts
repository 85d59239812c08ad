import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { LateRefusal, Meaning, ProviderEvent, Webhook, WebhookRequest } from "../../adapter/adapter.ts";
import { toDetail } from "../../adapter/outcomes.ts";
import { parseJson } from "../../adapter/http.ts";
import { type Bounce, labelledBounce } from "../mail-status.ts";
import { badSignature, statedTime } from "../../adapter/signatures.ts";

const toleranceSeconds = 300;

const text = z.string().optional().catch(undefined);
const explanation = z
  .object({
    type: text,
    subType: text,
    reason: text,
    message: text,
    diagnosticCode: z.array(z.string().nullable()).optional().catch(undefined),
  })
  .optional()
  .catch(undefined);

const eventSchema = z.object({
  type: z.string(),
  created_at: z.string(),
  data: z.object({
    email_id: z.string(),
    tags: z.object({ delivery_id: z.string() }),
    bounce: explanation,
    failed: explanation,
    suppressed: explanation,
  }),
});
type Event = z.output<typeof eventSchema>;

const plainTypes = new Map<string, ProviderEvent["type"]>([
  ["email.sent", "accepted"],
  ["email.delivery_delayed", "delayed"],
  ["email.delivered", "delivered"],
  ["email.complained", "complained"],
  ["email.opened", "opened"],
  ["email.clicked", "clicked"],
]);

/** The SDK's check hashes in JavaScript and reads the system's clock. Returns the event's id. */
function verify(secret: string | undefined, { headers, body }: WebhookRequest, now: Date): string {
  const id = headers.get("svix-id");
  const timestamp = headers.get("svix-timestamp");
  if (!secret || !id || !(Math.abs(now.getTime() / 1000 - Number(timestamp)) <= toleranceSeconds)) {
    throw badSignature();
  }
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const digest = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
  const expected = Buffer.from(`v1,${digest}`);
  // There are several while the secret is being rotated.
  const given = (headers.get("svix-signature") ?? "").split(" ").map((signature) => Buffer.from(signature));
  if (!given.some((one) => one.length === expected.length && timingSafeEqual(one, expected))) {
    throw badSignature();
  }
  return id;
}

/** Resend lists no reasons, and says only that they concern recipients, keys, domains, quotas and the like. */
function refusalOf(reason: string): LateRefusal | undefined {
  const certain = (advice: string): LateRefusal => ({ scope: "provider", certain: true, advice });
  if (/quota/i.test(reason)) return certain("Wait for the quota to renew, or raise it in Resend.");
  if (/api.?key/i.test(reason)) return certain("Check the API key in Resend.");
  if (/recipient/i.test(reason)) return undefined;
  // One send may name a sender of its own, on a domain that is not verified.
  return { scope: "provider", advice: "Check the account and the sender's domain in Resend." };
}

function meaningOf({ type, data }: Event): Meaning | undefined {
  const plain = plainTypes.get(type);
  if (plain) return { type: plain };
  if (!["email.bounced", "email.suppressed", "email.failed"].includes(type)) return undefined;
  const why =
    (type === "email.bounced" ? data.bounce : type === "email.failed" ? data.failed : data.suppressed) ?? {};
  const detail = toDetail(why.diagnosticCode?.join(" ").trim() || why.message || why.reason || type);
  if (type === "email.failed") return { type: "failed", detail, refusal: refusalOf(detail) };
  // Resend's schema requires a reason, but its documented event has none. Its list is of bounces and complaints.
  if (type === "email.suppressed" ? data.suppressed : /^(?:OnAccount)?Suppress/.test(why.subType ?? "")) {
    const bounced = why.reason ? why.reason === "previous_bounce" : !/complain/i.test(why.message ?? "");
    return { type: bounced ? "bounced" : "failed", detail };
  }
  const label: Bounce =
    why.type === "Permanent"
      ? { type: "bounced" }
      : { type: "failed", soft: why.subType === "MailboxFull" || undefined };
  return { ...labelledBounce(label, why.diagnosticCode?.join(" ") ?? ""), detail };
}

export function readResendWebhook(secret: string | undefined, request: WebhookRequest, now: Date): Webhook {
  const key = verify(secret, request, now);
  // The account's other mail, and its events about domains and contacts, come here too.
  const event = eventSchema.safeParse(parseJson(request.body)).data;
  const meaning = event && meaningOf(event);
  if (!event || !meaning) return { events: [] };
  const { tags, email_id: providerMessageId } = event.data;
  const at = statedTime(event.created_at, now);
  return { events: [{ deliveryId: tags.delivery_id, key, at, providerMessageId, ...meaning }] };
}
