import { groupBy } from "#server/platform/base/collections.ts";
import type { Message } from "../adapter/adapter.ts";
import { oncePerConstant, splicedOf, type Stretch } from "../messages/spliced.ts";
import type { EmailContent } from "./definition.ts";

// SendGrid and SES take one body for a whole batch, with tags that they replace for each person. Belfry has already
// rendered everyone's body, so it cuts them into pieces, keeps those that all have in common, and sends the
// others as the tags' values. Put together again, each body is exactly what was rendered.

type Email = Message<EmailContent>;

/** A provider's way of replacing tags. */
export interface Substitution {
  /** What a tag starts and ends with. */
  open: string;
  close: string;
  /** For each person. */
  maxTags: number;
  maxValueBytes: number;
  /** For the body and everyone's values together. */
  maxBytes: number;
}

export interface SharedBody {
  html: string;
  text: string;
  /** For each message, by the tag's name. */
  values: Record<string, string>[];
}

/** Escaping keeps people's values from adding a quote to HTML, so one template's bodies are cut alike. */
const separators = { html: '"', text: "\n" };
/** What a tag's name and punctuation may add to its value. */
const tagBytes = 16;

interface Cut {
  message: Email;
  html: string[];
  text: string[];
}

const splitterAt = (separator: string): ((stretch: Stretch) => string[]) =>
  oncePerConstant((text) => (text.includes(separator) ? text.split(separator) : [text]));
const splitters = { html: splitterAt(separators.html), text: splitterAt(separators.text) };

/** The pieces that come from one constant are the very same strings for everyone, and so are quick to compare. */
function piecesOf({ content }: Email, part: "html" | "text"): string[] {
  const pieces = [""];
  const splitter = splitters[part];
  for (const stretch of splicedOf(content, part).stretches) {
    const split = splitter(stretch);
    pieces[pieces.length - 1] += split[0] ?? "";
    for (let at = 1; at < split.length; at++) pieces.push(split[at] as string);
  }
  return pieces;
}

function cut(message: Email): Cut {
  return { message, html: piecesOf(message, "html"), text: piecesOf(message, "text") };
}

function share(cuts: Cut[], { open, close }: Substitution): SharedBody {
  const values = cuts.map((): Record<string, string> => ({}));
  let tags = 0;
  function frame(part: "html" | "text"): string {
    const everyone = cuts.map((one) => one[part]);
    const [first = []] = everyone;
    const differs = first.map(() => false);
    for (const pieces of everyone)
      for (let at = 0; at < first.length; at++) differs[at] ||= pieces[at] !== first[at];
    const framed = first.map((piece, at) => {
      if (!differs[at]) return piece;
      const name = `v${tags++}`;
      for (const [index, own] of values.entries()) own[name] = everyone[index]?.[at] ?? "";
      return open + name + close;
    });
    return framed.join(separators[part]);
  }
  return { html: frame("html"), text: frame("text"), values };
}

function fits(cuts: Cut[], substitution: Substitution): boolean {
  const { html, text, values } = share(cuts, substitution);
  const sizes = values.map((own) =>
    Object.values(own).reduce((sum, value) => sum + Buffer.byteLength(value) + tagBytes, 0),
  );
  return (
    Object.keys(values[0] ?? {}).length <= substitution.maxTags &&
    Math.max(...sizes) <= substitution.maxValueBytes &&
    sizes.reduce((sum, size) => sum + size, Buffer.byteLength(html + text)) <= substitution.maxBytes
  );
}

function halveUntilFitting(cuts: Cut[], substitution: Substitution): Cut[][] {
  if (cuts.length === 1 || fits(cuts, substitution)) return [cuts];
  const halves = [cuts.slice(0, cuts.length >> 1), cuts.slice(cuts.length >> 1)];
  return halves.flatMap((half) => halveUntilFitting(half, substitution));
}

/** The groups of messages that can share a body. Any part of such a group can too. */
export function splitBySharedBody(messages: Email[], substitution: Substitution): Email[][] {
  const timesSeen = new Map<string, number>();
  const alike = groupBy(messages.map(cut), ({ message, html, text }) => {
    const { to, content, envelope = {} } = message;
    const { from = content.from, replyTo = content.replyTo, cc, bcc, attachments, headers = {} } = envelope;
    const words = [content.subject, content.html, content.text, from, replyTo, ...Object.values(headers)];
    // The provider would take such text for a tag of its own.
    if (words.some((one) => one?.includes(substitution.open))) return message;
    if (cc?.length || bcc?.length || attachments?.length) return message;
    // A request may name an address only once.
    const turn = timesSeen.get(to) ?? 0;
    timesSeen.set(to, turn + 1);
    return JSON.stringify([from, replyTo, html.length, content.text && text.length, turn]);
  });
  return [...alike.values()]
    .flatMap((cuts) => halveUntilFitting(cuts, substitution))
    .map((cuts) => cuts.map(({ message }) => message));
}

/** For one group from `splitBySharedBody`. */
export function sharedBodyOf(messages: Email[], substitution: Substitution): SharedBody {
  return share(messages.map(cut), substitution);
}
