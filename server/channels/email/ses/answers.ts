import { z } from "zod";
import { accountRefusal } from "../../adapter/account-refusals.ts";
import type { Outcome } from "../../adapter/adapter.ts";
import { type Exchange, isAnswer, outcomeOfStatus } from "../../adapter/http.ts";
import { faultIn, forAll, misconfigured, quotaSpent, rejected, throttled } from "../../adapter/outcomes.ts";
import { isRecord } from "#server/platform/base/merge.ts";

const text = z.string().catch("");
const answerSchema = z.object({
  message: text,
  Message: text,
  MessageId: text,
  BulkEmailEntryResults: z.array(z.object({ Status: text, Error: text, MessageId: text })).catch([]),
});

const throttles = /^(?:TooManyRequests|LimitExceeded|Throttling)(?:Exception)?$|^ACCOUNT_THROTTLED$/;
const accountFaults = new Set([
  "AccountSuspendedException",
  "SendingPausedException",
  "NotFoundException",
  "ACCOUNT_SUSPENDED",
  "ACCOUNT_SENDING_PAUSED",
  "CONFIGURATION_SET_NOT_FOUND",
  "CONFIGURATION_SET_SENDING_PAUSED",
  "INVALID_SENDING_POOL_NAME",
]);
const senderFaults = new Set(["MailFromDomainNotVerifiedException", "MAIL_FROM_DOMAIN_NOT_VERIFIED"]);

/** `code` is a request's error type, or the status of one of its entries. */
function outcomeOfCode(code: string, detail: string): Outcome | undefined {
  if (code === "ACCOUNT_DAILY_QUOTA_EXCEEDED" || (throttles.test(code) && /\bdaily\b/i.test(detail))) {
    return quotaSpent(detail);
  }
  if (throttles.test(code)) return throttled("provider", detail);
  if (accountFaults.has(code)) return misconfigured("provider", detail);
  // A send may name its own sender, which a policy may not cover. In the sandbox the recipient must be verified too.
  if (senderFaults.has(code) || /address is not verified|not authorized.*:identity\//i.test(detail)) {
    return misconfigured("recipient", detail);
  }
  // A paused account or a spent quota is also reported as a rejected message.
  if (code === "MessageRejected" || code === "MESSAGE_REJECTED") return accountRefusal(detail);
  return code === "TRANSIENT_FAILURE" ? { kind: "transient", detail } : undefined;
}

export function outcomesOf(answer: Exchange, count: number): Outcome[] {
  if (!isAnswer(answer)) return forAll(count, answer);
  const body = answerSchema.parse(isRecord(answer.json) ? answer.json : {});
  if (answer.status >= 300) {
    const [code = ""] = String(answer.headers["x-amzn-errortype"] ?? "").split(":");
    const detail = `${answer.status} ${code}: ${body.message || body.Message}`.replace(/ ?: $/, "");
    return forAll(count, outcomeOfCode(code, detail) ?? outcomeOfStatus(answer, detail));
  }
  if (count === 1) return [{ kind: "accepted", providerMessageId: body.MessageId || undefined }];
  if (body.BulkEmailEntryResults.length !== count) {
    return forAll(count, { kind: "in_doubt", detail: `${answer.status}, with an unreadable answer.` });
  }
  return body.BulkEmailEntryResults.map(({ Status, Error, MessageId }) => {
    if (Status === "SUCCESS") return { kind: "accepted", providerMessageId: MessageId };
    const detail = `${Status}: ${Error}`;
    return outcomeOfCode(Status, detail) ?? rejected(detail, faultIn(detail));
  });
}
