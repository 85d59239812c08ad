import PostalMime, { decodeWords, type Email } from "postal-mime";
import { z } from "zod";
import { toDetail } from "../../../adapter/outcomes.ts";
import { parseJson } from "../../../adapter/http.ts";
import { readNotification } from "../../ses/events.ts";
import { addressesIn } from "../../../adapter/wording.ts";
import { proofHeader } from "../mime/proof.ts";
import { type Fields, firstOf, groupsOf, maxFieldsLength } from "./report-fields.ts";
import { feedbackFindings, proseFindings, statusFindings } from "./report-findings.ts";
import { explains, isReply, outcomeIn, type Passage, passagesOf, saysWhy } from "./report-prose.ts";
import { addressedTo, announcesFailure, isReportType, senderKindOf } from "./report-senders.ts";
import { firstText, splitText } from "./report-text.ts";
import type { Meaning } from "../../../adapter/adapter.ts";

// Takes a mail apart, and reads it as whichever kind of report it is.

export interface Report {
  findings: Meaning[];
  /** The places where a report repeats the return path or the header of the message that it concerns. */
  references: string;
}

const limits = { maxNestingDepth: 10, maxHeadersSize: 256 * 1024 };
const maxRecipients = 50;

function partOf({ attachments }: Email, type: RegExp): string | undefined {
  const content = attachments.find(({ mimeType }) => type.test(mimeType))?.content as ArrayBuffer | undefined;
  return content && Buffer.from(content).toString("utf8", 0, maxFieldsLength);
}

/** The status part of a report whose boundaries are garbled. It ends where another part seems to start. */
function looseStatus(raw: Buffer): string | undefined {
  const parts = raw.toString("utf8", 0, maxFieldsLength).split(/^content-type: */im);
  const first = parts.find((part) => /^(?:message\/|text\/rfc822)/i.test(part));
  return first && /^message\/delivery-status/i.test(first) ? first : undefined;
}

function statusPart(raw: Buffer, email: Email, headers: Fields): string | undefined {
  if (!isReportType(headers)) return undefined;
  const isReport = /^multipart\/report/i.test(firstOf(headers, "content-type"));
  return partOf(email, /^message\/(?:global-)?delivery-status$/) ?? (isReport ? looseStatus(raw) : undefined);
}

/** The headers of the returned message, whether it is attached or follows the server's words. */
function returnedHeaders(email: Email, inline: string): Fields | undefined {
  const attached = partOf(email, /^(?:message\/(?:rfc822|global)|text\/rfc822)(?:-headers?)?$/);
  if (attached) return groupsOf(attached.trimStart())[0];
  const text = inline || splitText(email.text?.slice(0, maxFieldsLength) ?? "", () => false).returned;
  return groupsOf(text).find((fields) =>
    ["from", "received", proofHeader.toLowerCase()].some((name) => fields.has(name)),
  );
}

/** Amazon SNS can email what it would post. It breaks long lines with "!", and may wrap the notification. */
function snsReport(text: string): Report | undefined {
  const json = parseJson(text.slice(0, text.lastIndexOf("}") + 1).replaceAll(/!\r?\n /g, ""));
  const wrapped = z.object({ Message: z.string() }).safeParse(json).data?.Message;
  const notification = readNotification(wrapped ? parseJson(wrapped) : json);
  const findings = notification?.meanings.map((one) => ({
    ...one,
    recipient: one.recipient && toDetail(one.recipient),
  }));
  return findings && { findings, references: notification?.source ?? "" };
}

function findingsInProse(headers: Fields, lines: string[], passages: Passage[]): Meaning[] {
  const kind = senderKindOf(headers);
  if (!kind) return [];
  const inline = statusFindings(groupsOf(lines.join("\n")), passages);
  if (inline.length > 0) return inline;

  const outcome = outcomeIn(lines);
  const implied =
    passages.some((passage) => (kind === "daemon" ? saysWhy(passage) : isReply(passage.reason))) ||
    (kind !== "machine" && announcesFailure(headers));
  if (outcome === "delivered" || (!outcome && !implied)) return [];
  // A mailbox that answers for itself exists, and a machine that names no address may be speaking for one.
  const [writer] = addressesIn(firstOf(headers, "from"));
  const reported = passages.filter(
    ({ address }) => kind === "daemon" || (address ? address !== writer : kind === "postmaster"),
  );
  const listed = addressesIn(firstOf(headers, "x-failed-recipients"));
  const named = reported.map((passage) =>
    listed.length === 1 && !(passage.address && saysWhy(passage))
      ? { ...passage, address: listed[0] }
      : passage,
  );
  return proseFindings(named, outcome === "delayed");
}

/** A gateway may pass a report on as an attachment. No message of ours is itself a report. */
async function attachedReport(email: Email, headers: Fields): Promise<Report | undefined> {
  const attached = senderKindOf(headers) && partOf(email, /^message\/rfc822$/);
  const isReport = attached && /^multipart\/report/i.test(firstOf(groupsOf(attached)[0], "content-type"));
  return isReport ? parseReport(Buffer.from(attached), true) : undefined;
}

/** Undefined for any other mail, such as an automatic reply, and for one nested or headed past all reason. */
export async function parseReport(raw: Buffer, attached = false): Promise<Report | undefined> {
  const email = await PostalMime.parse(raw, { ...limits, forceRfc822Attachments: true }).catch(
    () => undefined,
  );
  if (!email) return undefined;
  const headers: Fields = new Map();
  for (const { key, value } of email.headers) if (!headers.get(key)?.push(value)) headers.set(key, [value]);

  const text = await firstText(raw, firstOf(headers, "content-type"));
  const { own, returned: inline } = splitText(text, explains);
  const returned = returnedHeaders(email, inline);
  const subject = decodeWords(firstOf(returned, "subject").slice(0, 1000));
  // A short subject may be a part of the server's own words by chance.
  const lines =
    subject.length > 8 ? own.map((line) => (isReply(line) ? line : line.replaceAll(subject, ""))) : own;
  const passages = passagesOf(lines, addressesIn(firstOf(returned, "from"))[0]);

  const [feedback] = groupsOf(
    (isReportType(headers) && partOf(email, /^message\/feedback-report$/)?.trim()) || "",
  );
  const status = groupsOf(statusPart(raw, email, headers) ?? "");
  const bySns = /@sns\.amazonaws\.com\b/i.test(firstOf(headers, "from"));
  const wrapped = bySns ? snsReport(text) : attached ? undefined : await attachedReport(email, headers);
  let findings: Meaning[];
  if (feedback?.size) findings = feedbackFindings(feedback);
  else if (status.some((fields) => fields.has("action"))) findings = statusFindings(status, passages);
  else findings = wrapped?.findings ?? findingsInProse(headers, lines, passages);
  if (findings.length === 0) return undefined;

  const references = [
    ...addressedTo.map((name) => headers.get(name)),
    feedback?.get("original-mail-from"),
    returned?.get(proofHeader.toLowerCase()),
    returned?.get("return-path"),
    wrapped?.references,
  ];
  return { findings: findings.slice(0, maxRecipients), references: references.flat().join(" ") };
}
