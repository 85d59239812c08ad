import { decodeWords } from "postal-mime";
import { anyOf } from "../../../adapter/wording.ts";
import { mayHoldProof } from "../mime/proof.ts";
import { type Fields, firstOf, groupsOf } from "./report-fields.ts";

// Tells a mail system's report from other mail by its headers. An automatic reply goes to the signed return path
// too, and may well say that its mailbox no longer exists.

export const addressedTo = ["to", "delivered-to", "x-original-to", "envelope-to", "x-envelope-to"];
/** All that `mayBeReport` reads. */
export const tellingHeaders = ["content-type", "from", "subject", "x-failed-recipients", ...addressedTo];

const daemon = /mailer.?daemon|mail.?delivery.?(?:sub)?system|^(?:[^@]*<>)?$/i;
const postmaster = /post_?master|(?:mail|system) administrator|(?:^|<)mdaemon@/i;
const administrator = /^[^@]*(?:admin|\bndr\b|\bbounces?\b|mailer|gateway|mail ?(?:server|system))/i;
const machine = /no.?reply|do.?not.?reply|-(?:admin|owner|bounces|request)@/i;

const replySubject = /^\W*(?:re|aw|sv)\s?:/i;
const awayOrForwarded =
  /^\W*(?:(?:fwd?|wg|tr|rv)\s?:|auto(?:matic\w*|matische)?[ :-]*(?:reply|respon|antwort)|auto:|out of (?:the )?office|ooo\b|vacation|away\b|abwesen|absen|r.ponse auto|respuesta auto|risposta auto|自動[応返]|自动回复|不在|автоответ)/i;
const failureSubject = new RegExp(
  `^\\W*${
    anyOf(
      /undeliver(?:able|ed)|returned (?:e?mail|message)|fail(?:ure notice|ed (?:mail|delivery))|non.?deliver\w+/,
      /(?:(?:e?mail|message) )?delivery (?:status|fail\w+|notification|report|error|problem)/,
      /(?:e?mail|message) (?:system error|failure|not delivered|could not be delivered|undeliverable)|permanent delivery failure/,
      /unzustellbar|non remis|non recapitabile|no se puede entregar|onbestelbaar|не доставлено|недоставленное|配信不能|メールエラー|退信/,
    ).source
  }`,
  "i",
);

function lineOf(headers: Fields, name: string): string {
  return decodeWords(firstOf(headers, name).slice(0, 500));
}

/** Whether the headers alone say that a message has failed or is late. */
export function announcesFailure(headers: Fields): boolean {
  return (
    headers.has("x-failed-recipients") ||
    /report-type="?delivery-status/i.test(firstOf(headers, "content-type")) ||
    failureSubject.test(lineOf(headers, "subject"))
  );
}

export function isReportType(headers: Fields): boolean {
  return /^multipart\/(?:report|mixed)\b/i.test(firstOf(headers, "content-type"));
}

/**
 * A daemon sends nothing but reports. A postmaster may be a person, and a machine may answer for its owner, so
 * their text must show more. Undefined for anyone else.
 */
export function senderKindOf(headers: Fields): "daemon" | "postmaster" | "machine" | undefined {
  const [from, subject] = [lineOf(headers, "from"), lineOf(headers, "subject")];
  if (/disposition-notification|feedback-report/i.test(firstOf(headers, "content-type"))) return undefined;
  if (headers.has("x-autoreply") || headers.has("x-autorespond") || awayOrForwarded.test(subject))
    return undefined;
  if ((headers.has("from") && daemon.test(from)) || headers.has("x-failed-recipients")) return "daemon";
  if (postmaster.test(from)) return "postmaster";
  if (announcesFailure(headers)) return administrator.test(from) ? "postmaster" : "machine";
  return machine.test(from) && !replySubject.test(subject) ? "machine" : undefined;
}

/** Whether a mail is worth fetching, by its `tellingHeaders`. */
export function mayBeReport(head: string): boolean {
  const [headers = new Map()] = groupsOf(head);
  return (
    isReportType(headers) ||
    senderKindOf(headers) !== undefined ||
    addressedTo.some((name) => mayHoldProof(firstOf(headers, name)))
  );
}
