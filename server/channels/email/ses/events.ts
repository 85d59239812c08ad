import { z } from "zod";
import type { Meaning, ProviderEvent } from "../../adapter/adapter.ts";
import { toDetail } from "../../adapter/outcomes.ts";
import { type Bounce, labelledBounce } from "../mail-status.ts";
import { parseMailbox } from "../../messages/mailbox.ts";
import { statedTime } from "../../adapter/signatures.ts";
import { deliveryHeader, deliveryTag } from "./conventions.ts";

const text = z.string().optional().catch(undefined);
const recipientSchema = z.object({ emailAddress: z.string(), status: text, diagnosticCode: text });
const recipients = z.array(recipientSchema);
const timed = z.object({ timestamp: text });

const eventSchema = z.object({
  eventType: text,
  mail: timed.extend({
    messageId: text,
    source: text,
    tags: z.record(z.string(), z.array(z.string())).optional(),
    headers: z.array(z.object({ name: z.string(), value: text })).optional(),
  }),
  bounce: timed.extend({ bounceType: text, bounceSubType: text, bouncedRecipients: recipients }).optional(),
  complaint: timed
    .extend({ complaintFeedbackType: text, complaintSubType: text, complainedRecipients: recipients })
    .optional(),
  delivery: timed.extend({ recipients: z.array(z.string()) }).optional(),
  deliveryDelay: timed.extend({ delayType: text, delayedRecipients: recipients }).optional(),
  reject: z.object({ reason: text }).optional(),
  failure: z.object({ errorMessage: text }).optional(),
  open: timed.optional(),
  click: timed.optional(),
});
type Event = z.output<typeof eventSchema>;

/** The other permanent kinds are SES's own refusals, such as of someone who unsubscribed there. */
const deadKinds = new Set(["General", "NoEmail"]);
/** SES did not try, because the address has bounced before. The words are its own, and no receiver's. */
const suppressedKinds = new Set(["Suppressed", "OnAccountSuppressionList", "OnTenantSuppressionList"]);

function bounceMeaning(
  { bounceType, bounceSubType = "" }: NonNullable<Event["bounce"]>,
  { emailAddress: recipient, status, diagnosticCode }: z.output<typeof recipientSchema>,
): Meaning[] {
  const permanent = bounceType === "Permanent";
  // SES reports an out-of-office reply as a bounce that no server gave a reason for.
  if (!permanent && !status && !diagnosticCode && /^(?:General|Undetermined)$/.test(bounceSubType)) return [];
  const detail = toDetail(diagnosticCode ?? `${bounceType} bounce: ${bounceSubType}`);
  if (permanent && suppressedKinds.has(bounceSubType)) return [{ type: "bounced", detail, recipient }];
  if (permanent && !deadKinds.has(bounceSubType)) return [{ type: "failed", detail, recipient }];
  const label: Bounce = permanent
    ? { type: "bounced" }
    : { type: "failed", ...(/^(?:General|MailboxFull)$/.test(bounceSubType) && { soft: true }) };
  return [{ ...labelledBounce(label, diagnosticCode ?? "", status), detail, recipient }];
}

function complaintMeanings(complaint: NonNullable<Event["complaint"]>): Meaning[] {
  if (/^(?:not-spam|auth-failure)$/.test(complaint.complaintFeedbackType ?? "")) return [];
  return complaint.complainedRecipients.flatMap(({ emailAddress: recipient }): Meaning[] => {
    const complained: Meaning = { type: "complained", recipient };
    if (!complaint.complaintSubType) return [complained];
    const detail = "SES did not send it, because of an earlier complaint";
    return [complained, { type: "failed", detail, recipient }];
  });
}

function meaningsOf(event: Event): Meaning[] {
  const { bounce, complaint, delivery, deliveryDelay, reject, failure } = event;
  if (bounce) return bounce.bouncedRecipients.flatMap((recipient) => bounceMeaning(bounce, recipient));
  if (complaint) return complaintMeanings(complaint);
  if (delivery) return delivery.recipients.map((recipient) => ({ type: "delivered", recipient }));
  if (deliveryDelay) {
    return deliveryDelay.delayedRecipients.map(({ emailAddress: recipient, diagnosticCode }) => ({
      type: "delayed",
      detail: toDetail(diagnosticCode ?? deliveryDelay.delayType ?? ""),
      recipient,
    }));
  }
  if (reject ?? failure)
    return [{ type: "failed", detail: toDetail(reject?.reason ?? failure?.errorMessage ?? "") }];
  if (event.open) return [{ type: "opened" }];
  if (event.click) return [{ type: "clicked" }];
  return event.eventType === "Send" ? [{ type: "accepted" }] : [];
}

/** What a notification says that SNS has sent by email, and the return path of the message that it concerns. */
export function readNotification(message: unknown): { meanings: Meaning[]; source?: string } | undefined {
  const event = eventSchema.safeParse(message).data;
  return event && { meanings: meaningsOf(event), source: event.mail.source };
}

/** What one SNS message says, from a configuration set or from an identity's own notifications. */
export function eventsOf(message: unknown, snsId: string, now: Date): ProviderEvent[] {
  const event = eventSchema.safeParse(message).data;
  if (!event) return [];
  const { mail, bounce, complaint, delivery, deliveryDelay, open, click } = event;
  const header = mail.headers?.find(({ name }) => name.toLowerCase() === deliveryHeader.toLowerCase());
  const deliveryId = mail.tags?.[deliveryTag]?.[0] ?? header?.value;
  if (!deliveryId) return [];
  const { timestamp } = bounce ?? complaint ?? delivery ?? deliveryDelay ?? open ?? click ?? mail;
  const at = statedTime(timestamp, now);
  return meaningsOf(event).map((meaning) => {
    const recipient = meaning.recipient && (parseMailbox(meaning.recipient)?.address ?? meaning.recipient);
    const key = [snsId, meaning.type, recipient].join(":");
    return { ...meaning, deliveryId, key, at, recipient, providerMessageId: mail.messageId };
  });
}
