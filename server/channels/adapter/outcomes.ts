import type { Outcome, SendResult } from "./adapter.ts";
import { anyOf, wordsOf } from "./wording.ts";

type Scope = "provider" | "recipient";
type Throttling = Extract<Outcome, { kind: "throttled" }>;

export function misconfigured(scope: Scope, detail: string): Extract<Outcome, { kind: "misconfigured" }> {
  return { kind: "misconfigured", detail, scope };
}

export function throttled(scope: Scope, detail: string, afterMs?: number): Throttling {
  return { kind: "throttled", detail, scope, afterMs };
}

export function quotaSpent(detail: string, afterMs?: number): Outcome {
  return { kind: "throttled", detail, scope: "provider", afterMs, quota: true };
}

/** One answer for a whole request. If one member may be the cause of a refusal, a retry parts them. */
export function forAll(count: number, outcome: Outcome): Outcome[] {
  const ofOne =
    outcome.kind === "rejected" || (outcome.kind === "misconfigured" && outcome.scope === "recipient");
  const shared: Outcome = ofOne && count > 1 ? { kind: "transient", detail: outcome.detail } : outcome;
  return Array.from({ length: count }, () => shared);
}

/** The `send` of a provider that takes one message in a request. */
export function oneAtATime<Message>(
  sendOne: (message: Message) => Promise<Outcome>,
): (messages: Message[]) => Promise<SendResult> {
  return async ([message]) => ({ outcomes: message ? [await sendOne(message)] : [] });
}

const maxLength = 500;

/** A provider's words as one storable line. Some servers repeat the credentials they were given. */
export function toDetail(text: string, secrets: (string | undefined)[] = []): string {
  let line = text;
  for (const secret of secrets) if (secret) line = line.replaceAll(secret, "[hidden]");
  return line
    .slice(0, maxLength)
    .replaceAll(/[\s\p{Cc}\p{Surrogate}]+/gu, " ")
    .trim();
}

/** An error of Belfry's own, as one storable line. */
export function errorDetail(error: unknown): string {
  return toDetail(error instanceof Error ? error.message : String(error));
}

const plainId = /^[ -~]{1,500}$/;

/** A provider's id for a message as storable text. Its JSON may hold anything there. */
export function toMessageId(id: unknown): string | undefined {
  if (typeof id === "string") return plainId.test(id) ? id : toDetail(id) || undefined;
  return typeof id === "number" ? String(id) : undefined;
}

export function withSafeDetail(outcome: Outcome, secrets: (string | undefined)[]): Outcome {
  if (outcome.kind !== "accepted") return { ...outcome, detail: toDetail(outcome.detail, secrets) };
  for (const copy of outcome.refusedCopies ?? []) copy.detail = toDetail(copy.detail, secrets);
  return outcome;
}

export type Rejection = Extract<Outcome, { kind: "rejected" }>;

const size = anyOf(
  /(?:message|e?mail|payload|entity|body|content|text|sms|attachments?|headers?|file|line)(?: \w+){0,2} too (?:big|large|long)/,
  /(?:message|e?mail|payload|body|content|text|attachments?|header)(?: file)? (?:size|length)(?: \w+){0,3} (?:exceed\w*|more than|over)/,
  /exceed\w*(?: \S+){0,4} (?:message (?:size|length)|size limits?|character limit)|max\w* (?:message )?size exceeded/,
  /(?:message|payload)(?:size)?too(?:big|large|long)\w*|maxsubmissionexceeded|messagesubmissionexceeded\w*/,
);
/** A limit that other messages count towards. */
const allowance = /quota|\b(?:mailbox|inbox|storage|disk|daily|hourly|monthly|per (?:day|hour|month))\b/i;

const flaw = anyOf(
  /virus|malware|infected|bad content|bare (?:lf|line ?feeds?)|duplicate header|missing final/,
  /(?:malformed|invalid|illegal|bad|unsupported)(?: \S+)? (?:message|mime|content|headers?|attachments?|file ?name|characters?|encoding|parameter|subject|text|body)/,
  /(?:attachment|file) (?:type |name )?(?:is )?(?:not allowed|not permitted|forbidden)|invalid_parameter/,
  /illegal address|address contains (?:illegal|control)|invalid .?(?:to|cc|bcc|reply_to).? field/,
);
/** These may be the same in every message. */
const ourSide = /\b(?:sender|from|account|api.?key|token|credentials?|spam|policy|reputation)\b/i;

export function namesSize(text: string): boolean {
  const words = wordsOf(text);
  return size.test(words) && !allowance.test(words);
}

/** How surely a provider's words blame the one message. Words that we do not know may as well be an outage's. */
export function faultIn(text: string): Rejection["fault"] {
  if (namesSize(text)) return "certain";
  const words = wordsOf(text);
  return flaw.test(words) && !ourSide.test(words) ? "likely" : undefined;
}

export function rejected(detail: string, fault: Rejection["fault"]): Rejection {
  return fault ? { kind: "rejected", detail, fault } : { kind: "rejected", detail };
}
