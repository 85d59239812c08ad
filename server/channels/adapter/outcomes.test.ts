import fc from "fast-check";
import { expect, it } from "vitest";
import type { Outcome } from "./adapter.ts";
import { outcomeOf as apns } from "../push/apns/answers.ts";
import { outcomeOf as fcm } from "../push/fcm/answers.ts";
import { toMessageId } from "./outcomes.ts";
import { type Answer, answerOf } from "./http.ts";
import { outcomesOf as resend } from "../email/resend/answers.ts";
import { outcomeOf as sendgrid } from "../email/sendgrid/connection.ts";
import { outcomesOf as ses } from "../email/ses/answers.ts";
import { outcomeOfRefusal, type Stage } from "../email/smtp/pool/replies.ts";
import { outcomeOf as twilio } from "../sms/twilio/codes.ts";
import { outcomeOf as webPush } from "../push/webpush/connection.ts";

function meaningOf(outcome: Outcome | undefined): string | undefined {
  if (outcome?.kind === "rejected") return outcome.fault ?? "unrecognised";
  if (outcome?.kind === "throttled" && outcome.quota) return "quota";
  return outcome && "scope" in outcome ? `${outcome.kind} ${outcome.scope}` : outcome?.kind;
}

const smtp = (stage: Stage, text: string, to = ["ann@example.com"]): string | undefined =>
  meaningOf(
    outcomeOfRefusal(stage, { code: Number(text.slice(0, 3)), text }, { from: "us@shop.example", to }),
  );

const refusalsOfUs: Record<string, string[]> = {
  quota: [
    "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException; Failed to process message due to a permanent exception",
    "550 5.1.90 Your message can't be sent because you've reached your daily limit for message recipients",
    "550 5.7.1 Daily SMTP relay limit exceeded for customer",
    "454 Throttling failure: Daily message quota exceeded.",
    "451 Authentication failed: Maximum credits exceeded",
    "550 Monthly sending limit reached",
  ],
  "throttled provider": [
    "550 5.4.6 Mail rate exceeded limit",
    "421 Domain shop.example is not allowed to send: request limit exceeded, try again later",
  ],
  "misconfigured provider": [
    "554 Message rejected: Sending paused for this account. For more information, please check your inbox",
    "554 Message rejected: Sending suspended for this account",
    "554 Transaction failed: Configuration Set 'events' does not exist",
    "550 5.2.252 Sender throttled due to continuous send as denied errors",
    "550 5.2.255 Sender throttled due to continuous invalid recipients errors",
    "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException.MapiExceptionShutoffQuotaExceeded",
    "554 5.2.0 STOREDRV.Submission.Exception:OutboundSpamException; Failed to process message",
    "550 5.1.8 Access denied, bad outbound sender AS(42004)",
    "550 5.7.705 Access denied, tenant has exceeded threshold",
    "550 5.7.0 Mail relay denied [192.0.2.1]. Invalid credentials for relay for one of the domains",
    "502 5.7.0 Your SMTP account is not yet activated",
    "550 5.4.6 Unusual sending activity detected. Please try after sometime",
    "554 5.1.8 Email Outgoing Blocked",
    "550 5.2.1 Your account has been disabled",
  ],
  "misconfigured recipient": [
    "554 Message rejected: Email address is not verified. The following identities failed the check in region EU-WEST-1: us@shop.example",
    "554 Access denied: User 'arn:aws:iam::1:user/a' is not authorized to perform 'ses:SendRawEmail'",
    "554 5.2.252 SendAsDenied; us@shop.example not allowed to send as boss@shop.example",
    "550 The from address does not match a verified Sender Identity",
    "550 The 'From' address you supplied is not a Sender Signature on your account",
    "553 Sender is not allowed to relay emails",
    "553 Relaying disallowed as us@shop.example",
    "550 5.1.1 Sender verify failed: no such user",
  ],
};

it.each(Object.entries(refusalsOfUs).flatMap(([meaning, texts]) => texts.map((text) => [text, meaning])))(
  "reads %j as %s, after the recipient or the message",
  (text, meaning) => {
    expect([smtp("recipient", text), smtp("message", text)]).toEqual([meaning, meaning]);
  },
);

it.each<[Stage, string, string]>([
  ["message", "552 5.3.4 Error: message file too big", "certain"],
  ["message", "552 5.2.3 Your message exceeded Google's message size limits", "certain"],
  ["message", "554 Transaction failed: Message length is more than 10485760 bytes long", "certain"],
  ["sender", "552 Message size exceeds fixed maximum message size", "certain"],
  ["message", "554 5.2.3 MailPolicy violation Error delivering to mailboxes", "unrecognised"],
  ["recipient", "552 Message size exceeds the mailbox's quota", "likely"],
  ["recipient", "552 5.2.2 Mailbox size limit exceeded", "likely"],
  ["message", "552 5.2.2 Mailbox full", "unrecognised"],
  ["message", "554 5.7.1 Virus found", "likely"],
  ["message", "554 5.6.0 Message content rejected", "likely"],
  ["message", "554 Transaction failed: Duplicate header 'Subject'", "likely"],
  ["message", "554 5.6.0 Message rejected as spam", "unrecognised"],
  ["message", "550 5.7.1 Refused by local policy", "unrecognised"],
  ["message", "554 Transaction failed", "unrecognised"],
  ["recipient", "550 The recipient has reached their daily limit", "throttled recipient"],
  ["recipient", "550 Account not found", "unrecognised"],
  ["recipient", "550 Invalid envelope address", "unrecognised"],
  ["recipient", "550 Account disabled", "unrecognised"],
  ["recipient", "550 5.1.1 <us@shop.example>... User unknown", "unrecognised"],
  ["recipient", "550 5.1.1 <ann@example.com>... User unknown", "dead_address"],
])("at %s, reads %j as %s", (stage, text, meaning) => {
  expect(smtp(stage, text)).toBe(meaning);
});

it("does not blame the recipient for what may be said of a copy", () => {
  const to = ["ann@example.com", "cc@example.com"];
  expect(smtp("message", "550 5.1.1 User unknown", to)).toBe("unrecognised");
  expect(smtp("message", "550 5.1.1 <ann@example.com>: User unknown", to)).toBe("dead_address");
});

const answer = (status: number, json: unknown = {}, headers = {}): Answer =>
  answerOf(status, headers, [Buffer.from(JSON.stringify(json))]);
const ofSes = (type: string, message: string): Outcome | undefined =>
  ses(answer(400, { message }, { "x-amzn-errortype": type }), 1)[0];
const ofResend = (name: string, message: string): Outcome | undefined =>
  resend(answer(422, { name, message }), 1)[0];
const ofFcm = (message: string, ...details: object[]): Outcome =>
  fcm(answer(400, { error: { status: "INVALID_ARGUMENT", message, details } }));
const ofSendgrid = (field: string | null): Outcome =>
  sendgrid(answer(400, { errors: [{ field, message: "Does not contain a valid address." }] }));

it.each<[Outcome | undefined, string]>([
  [ofSes("MessageRejected", "Sending paused for this account."), "misconfigured provider"],
  [ofSes("MessageRejected", "Message contains a virus."), "likely"],
  [ofSes("BadRequestException", "Message length is more than 41943040 bytes long"), "certain"],
  [ofSes("MessageRejected", "No."), "unrecognised"],
  [ofResend("invalid_attachment", "Attachment must have either a `content` or `path`."), "likely"],
  [ofResend("validation_error", "Invalid `to` field."), "likely"],
  [ofResend("validation_error", "Something is wrong."), "unrecognised"],
  [ofSendgrid("personalizations.0.to.0.email"), "likely"],
  [ofSendgrid("from.email"), "unrecognised"],
  [ofSendgrid(null), "unrecognised"],
  [sendgrid(answer(413)), "certain"],
  [twilio(answer(400, { code: 21_617 })), "certain"],
  [twilio(answer(400, { code: 21_602 })), "likely"],
  [twilio(answer(400, { code: 99_999 })), "unrecognised"],
  [ofFcm("Android message is too big"), "certain"],
  [ofFcm("Invalid value", { "@type": "BadRequest", fieldViolations: [{ field: "message.data" }] }), "likely"],
  [ofFcm("Request contains an invalid argument."), "unrecognised"],
  [ofFcm("The registration token is not a valid FCM registration token"), "dead_address"],
  [apns(answer(413, { reason: "PayloadTooLarge" })), "certain"],
  [apns(answer(400, { reason: "PayloadEmpty" })), "likely"],
  [apns(answer(400, { reason: "Novel" })), "unrecognised"],
  [webPush(answer(413)), "certain"],
  [webPush(answer(400)), "unrecognised"],
])("reads %j as %s", (outcome, meaning) => {
  expect(meaningOf(outcome)).toBe(meaning);
});

it("makes text that Postgres can store of any id that a provider gives", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.anything(), fc.string({ unit: "binary", size: "xlarge" }), fc.constant("\0\ud800")),
      (id) => {
        expect(toMessageId(id) ?? "none").toMatch(/^[^\p{Cc}\p{Surrogate}]{1,500}$/u);
      },
    ),
    { seed: 16 },
  );
  expect([toMessageId("abc\0def"), toMessageId("<1@relay.example>"), toMessageId(17)]).toEqual([
    "abc def",
    "<1@relay.example>",
    "17",
  ]);
});
