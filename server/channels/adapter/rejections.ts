import type { Outcome } from "./adapter.ts";
import { anyOf, wordsOf } from "./wording.ts";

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
