import { decodeWords } from "postal-mime";
import type { ProviderType } from "#e2e/emulators/all.ts";
import type { ReadMessage, Received } from "#e2e/emulators/emulator.ts";
import { channelOf, greetingFor, lastLine, phoneOf, shortNews, subjectFor } from "../message.ts";

export interface Owner {
  group: string;
  index: number;
  name: string;
}

/** An address or a token holds the name. A number does not, so a text message's own words say whose it is. */
export function ownerOf(type: ProviderType, message: Received): Owner {
  const [, group = "", digits = ""] =
    (channelOf(type) === "sms"
      ? /news.for.([a-z]+)(\d+)/.exec(message.raw)
      : /^([a-z]+)(\d+)@/.exec(message.to)) ?? [];
  return { group, index: Number(digits), name: group + digits };
}

function isRightEmail({ name }: Owner, subject: string | undefined, parts: (string | undefined)[]): boolean {
  const greeting = greetingFor(name);
  // The last line is looked for from the end, so that the middle of a long part is not read.
  const isWhole = (part = ""): boolean => part.includes(greeting) && part.lastIndexOf(lastLine) >= 0;
  return Boolean(subject?.includes(subjectFor(name))) && parts.length === 2 && parts.every(isWhole);
}

/** Each captures the key of a tag's value in `substitutions`. */
const tags: Partial<Record<ProviderType, RegExp>> = { sendgrid: /(\[%\w+%\])/, ses: /\{\{(\w+)\}\}/ };
/** A request's members share their parts, which are therefore cut only once. The odd pieces are keys. */
const cutParts = new WeakMap<string[], string[][]>();

function filledIn(type: ProviderType, { parts = [], substitutions }: Received): (string | undefined)[] {
  const tag = tags[type];
  if (!tag) return parts;
  if (!cutParts.has(parts))
    cutParts.set(
      parts,
      parts.map((part) => part.split(tag)),
    );
  return (cutParts.get(parts) ?? []).map((pieces) => {
    const filled = pieces.map((piece, place) => (place % 2 === 0 ? piece : substitutions?.[piece]));
    return filled.includes(undefined) ? undefined : filled.join("");
  });
}

/** The header, and then each part with its own. */
function splitMime(raw: string): [head: string, ...parts: string[]] {
  const [textAt, htmlAt] = [raw.indexOf("text/plain"), raw.indexOf("text/html")];
  return [raw.slice(0, textAt), raw.slice(textAt, htmlAt), raw.slice(htmlAt)];
}

/** All that can be told in a few microseconds. */
export function glanceAt(
  type: ProviderType,
  owner: Owner,
  message: Received,
): "right" | "wrong" | "encoded" | "encrypted" {
  if (type === "webpush") return "encrypted";
  if (type === "smtp") {
    const [head, ...parts] = splitMime(message.raw);
    if (isRightEmail(owner, head, parts)) return "right";
    return /Subject: =\?|Encoding: (?:base64|quoted)/.test(message.raw) ? "encoded" : "wrong";
  }
  const channel = channelOf(type);
  if (channel === "email")
    return isRightEmail(owner, message.subject, filledIn(type, message)) ? "right" : "wrong";
  if (channel === "sms" && message.to !== phoneOf(owner.index)) return "wrong";
  return message.raw.replaceAll("+", " ").includes(shortNews(owner.name)) ? "right" : "wrong";
}

/** The words that are looked for are ASCII, which quoted-printable only breaks into lines. */
function decodePart(part: string): string {
  const [, base64] = /Encoding: base64\r\n\r\n([^-]*)/.exec(part) ?? [];
  return base64 === undefined
    ? part.replaceAll("=\r\n", "")
    : Buffer.from(base64, "base64").toString("latin1");
}

/** For MIME that `glanceAt` found encoded. */
export function isRightOnceDecoded(owner: Owner, { raw }: Received): boolean {
  const [head, ...parts] = splitMime(raw);
  return isRightEmail(owner, decodeWords(head), parts.map(decodePart));
}

export function isRightOnceRead(type: ProviderType, owner: Owner, read: ReadMessage): boolean {
  if (channelOf(type) !== "email") return read.body === shortNews(owner.name);
  return isRightEmail(owner, read.subject, [read.html, read.text]);
}
