import { LRUCache } from "lru-cache";
import { buildHeaderValue, detectMimeType, encodeWord, foldLines } from "nodemailer/lib/mime-funcs";
import MimeNode from "nodemailer/lib/mime-node";
import type { Attachment, Message, Outcome } from "../../../adapter/adapter.ts";
import { formatMailbox, parseMailbox, parseMailboxes } from "../../../messages/mailbox.ts";
import { splicedOf } from "../../../messages/spliced.ts";
import type { SmtpConfig } from "../account/config.ts";
import { base64Body, boundaryMark, maxLine, textBody } from "./encoding.ts";
import { proofHeader, taggedAddress } from "./proof.ts";
import type { EmailContent } from "../../definition.ts";

/**
 * The standard's place for a name is `filename`, encoded as in RFC 2231. Outlook and some webmail read `name`
 * instead, and only as encoded words, so both are written, as Thunderbird does.
 */
function nameParameter(filename: string): string {
  // Readers disagree about escapes inside quotes, and would decode what looks like an encoded word.
  const plain = !/[^ -~]|["\\]|=\?/.test(filename);
  return `name="${plain ? filename : encodeWord(filename, "B", 60).replaceAll(" ", "\r\n ")}"`;
}

function attachmentPart({ filename, content, contentType = "" }: Attachment): string {
  const given = /^[\w.+-]{1,100}\/[\w.+-]{1,100}(?:; ?[\w-]{1,40}="?[\w.+-]{1,60}"?){0,4}$/.test(contentType);
  const guessed = given ? contentType.replaceAll(/; ?name=[^;]*/gi, "") : detectMimeType(filename);
  // Messages and multiparts may not be sent as base64.
  const type = /^(?:message|multipart)\//i.test(guessed) ? "application/octet-stream" : guessed;
  const disposition = foldLines(
    `Content-Disposition: ${buildHeaderValue({ value: "attachment", params: { filename } })}`,
  );
  const body = base64Body(Buffer.from(content, "base64").toString("base64"));
  return `Content-Type: ${type};\r\n ${nameParameter(filename)}\r\n${disposition}\r\n${body}`;
}

/** One mail transaction. Its strings hold bytes, one to a character. */
export interface Mail {
  /** Where bounces go. */
  from: string;
  /** The recipient, then any copies. */
  to: string[];
  /** An address is not ASCII. */
  international: boolean;
  /** As it goes on the wire after DATA, with the final dot. Made at the last moment, so waiting costs no memory. */
  data: () => string;
  urgent: boolean;
  impatient?: true;
}

const alternative = `${boundaryMark}_alternative`;
const mixed = `${boundaryMark}_mixed`;

const beyondAscii = /[^ -~]/;

/** A line that starts with a dot would lose it. */
const headerName = /^(?!\.)[!-9;-~]{1,76}$/;

const isInternational = (address: string): boolean => beyondAscii.test(address);

function bytesOf(text: string): string {
  return beyondAscii.test(text) ? Buffer.from(text).toString("latin1") : text;
}

function header(name: string, value: string): string {
  // Text that looks like an encoded word is encoded too, or the reader would decode it.
  const plain = !beyondAscii.test(value) && !value.includes("=?");
  if (plain && name.length + value.length < maxLine) return `${name}: ${value}\r\n`;
  const foldable = plain && value.split(/(?<! )(?= )/).every((word) => name.length + word.length < maxLine);
  const encoded = foldable ? value : encodeWord(value.replaceAll(/[\r\n]+/g, " "), "B", 52);
  return `${foldLines(`${name}: ${encoded}`)}\r\n`;
}

interface Party {
  address: string;
  atDomain: string;
  /** For a header. */
  encoded: string;
}

/** The library's encoding is slow, and a campaign repeats its sender. */
const parties = new LRUCache<string, Party>({ max: 1000 });

function party(text: string): Party | undefined {
  const known = parties.get(text);
  const mailbox = known ? undefined : parseMailbox(text);
  if (!mailbox) return known;
  const address = bytesOf(mailbox.address);
  const encoded = bytesOf(foldLines(MimeNode.encodeHeaderValue("From", mailbox), 66));
  const made = { address, atDomain: address.slice(address.lastIndexOf("@")), encoded };
  parties.set(text, made);
  return made;
}

const lists = new LRUCache<string, string[]>({
  max: 1000,
  memoMethod: (text) => parseMailboxes(text)?.map(formatMailbox) ?? [text],
});

const joined = (list: readonly Party[]): string => list.map(({ encoded }) => encoded).join(",\r\n ");

const opening = (subtype: string, boundary: string): string =>
  `Content-Type: multipart/${subtype}; boundary="${boundary}"\r\n`;
const partIn = (boundary: string): string => `\r\n--${boundary}\r\n`;
const closing = (boundary: string): string => `\r\n--${boundary}--`;

/** `join` makes one piece of memory of a frame, where `+` would leave pieces to be gathered for every message. */
const frames = {
  text: [
    opening("alternative", alternative),
    partIn(alternative),
    "Content-Type: text/plain; charset=utf-8\r\n",
  ].join(""),
  noText: opening("alternative", alternative),
  html: [partIn(alternative), "Content-Type: text/html; charset=utf-8\r\n"].join(""),
  end: closing(alternative),
};

function body({ content, envelope }: Message<EmailContent>): string {
  const text = content.text ? frames.text + textBody(splicedOf(content, "text")) : frames.noText;
  const both = text + frames.html + textBody(splicedOf(content, "html")) + frames.end;
  if (!envelope?.attachments?.length) return both;
  const parts = [both, ...envelope.attachments.map(attachmentPart)];
  return opening("mixed", mixed) + parts.map((part) => partIn(mixed) + part).join("") + closing(mixed);
}

let lastDate = { second: Number.NaN, header: "" };

function dateHeader(now: Date): string {
  const second = Math.floor(now.getTime() / 1000);
  if (second !== lastDate.second)
    lastDate = { second, header: `Date: ${now.toUTCString().slice(0, -3)}+0000\r\n` };
  return lastDate.header;
}

const refused = (detail: string): Outcome => ({ kind: "rejected", detail, fault: "certain" });

const nobody: readonly Party[] = [];

function partiesOf(texts: string[] | undefined): readonly Party[] | undefined {
  if (!texts) return nobody;
  const found = texts.map(party);
  return found.every((one) => one !== undefined) ? found : undefined;
}

/** Assembles the message directly: nodemailer's composer costs more than everything else in a send. */
export function composeMail(
  message: Message<EmailContent>,
  config: Pick<SmtpConfig, "from" | "returnPath">,
  proof: string,
  now: Date,
): Mail | Outcome {
  const { content, envelope = {} } = message;
  const from = party(envelope.from ?? content.from ?? config.from);
  const replyTo = envelope.replyTo ?? content.replyTo;
  const replies = partiesOf(replyTo ? lists.memo(replyTo) : undefined);
  const cc = partiesOf(envelope.cc);
  const bcc = partiesOf(envelope.bcc);
  if (!from) return refused("The sender is not an email address.");
  if (!replies || !cc || !bcc) return refused("A reply-to, cc or bcc is not an email address.");
  if (!/^[^\s\p{Cc}<>(),;:"\\]{3,254}$/u.test(message.to))
    return refused("The recipient is not an email address.");

  const to = bytesOf(message.to);
  let head = `From: ${from.encoded}\r\nTo: ${to}\r\n`;
  if (cc.length > 0) head += `Cc: ${joined(cc)}\r\n`;
  if (replies.length > 0) head += `Reply-To: ${joined(replies)}\r\n`;
  head += `Message-ID: <${message.deliveryId}${from.atDomain}>\r\n`;
  head += dateHeader(now);
  head += header("Subject", content.subject) + header("X-Trace-Id", message.traceId);
  head += `${proofHeader}: ${proof}\r\n`;
  for (const name in envelope.headers) {
    if (!headerName.test(name)) return refused(`"${name}" is not a header's name.`);
    head += header(name, envelope.headers[name] as string);
  }

  const copies = cc.concat(bcc).map(({ address }) => address);
  const everyone = copies.length > 0 ? [...new Set([to, ...copies])] : [to];
  const returnPath = config.returnPath ? bytesOf(taggedAddress(config.returnPath, proof)) : from.address;
  return {
    from: returnPath,
    to: everyone,
    international:
      everyone.some(isInternational) ||
      isInternational(from.address) ||
      isInternational(returnPath) ||
      replies.some(({ address }) => isInternational(address)),
    data: () => `${head}MIME-Version: 1.0\r\n${body(message)}\r\n.\r\n`,
    urgent: message.urgent,
    impatient: message.impatient,
  };
}
