import { decodeHTMLAttribute } from "entities";
import { Spliced } from "#server/channels/messages/spliced.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import type { Budget } from "./budget.ts";
import { inHtmlText, inPlainText, inUrlField, type Position, scan } from "./markup.ts";
import {
  type Group,
  groupOf,
  isAuthors,
  mapPieces,
  type Part,
  type Piece,
  piecesOf,
  trimmed,
  withText,
} from "./pieces.ts";
import { encodeIn, type Place, placeOf, withoutBreaks } from "./places.ts";
import { followsLink, holdsLink, lastWord, openLinkIn } from "./prose.ts";

/** What a field holds. A `textPart` is the twin of some HTML, so what was escaped for that is not escaped in it. */
export type Format = "html" | "text" | "textPart" | "url";

/** What is known of the place where a value is printed. */
export interface Spot {
  /** The two characters that the author wrote next. */
  next: string;
  /** In a text part, the value comes from the address of a link, or from its query. */
  from?: "address" | "query";
}

const escapes: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

export function escapeHtml(text: string): string {
  if (!/["&'<>]/.test(text)) return text;
  return text.replaceAll(/["&'<>]/g, (character) => escapes[character] ?? character);
}

const starts: Record<Format, Position> = {
  html: inHtmlText,
  text: inPlainText,
  textPart: inPlainText,
  url: inUrlField,
};
const parameter = String.raw`[\w.[\]-]+=`;
const startsParameter = new RegExp(String.raw`^(\?|&amp;|&)(?=${parameter})`);
const holdsQuery = new RegExp(String.raw`\?${parameter}`);
const addsParameter = new RegExp(String.raw`^[^?=]*&(${parameter}|$)`);

/** Only the ends of a long address, and whether its query has begun, say where the next value stands. */
function shortened(address: string): string {
  if (address.length < 600) return address;
  return address.slice(0, 300) + (/[?#]/.test(address) ? "?" : "") + address.slice(-200);
}

/** The author's own text among the pieces, with a mark for each value. */
function outlineOf(pieces: Piece[]): string {
  return pieces.map((piece) => (isAuthors(piece) ? piece.text : "_")).join("");
}

/** Whether the author's text in a group is punctuation for the link that it is printed in, rather than content. */
function extendsLink(outline: string, place: Place, before: string): boolean {
  // Publishing writes a brace that must not open a tag as `{{ "{" }}`.
  if (place === "start" || outline === "{") return true;
  if (place !== "query" && place !== "parameters") return /\?[^\s?]*=|^[^\s#]*#\w|^[?/]$/.test(outline);
  if (/[?&]$/.test(before)) return outline.includes("=");
  if (before.endsWith("=") && !outline.startsWith("_")) return false;
  // A fragment can hold a path and a query of its own.
  return addsParameter.test(outline) || (!before.includes("=") && holdsQuery.test(outline));
}

/**
 * Puts one field together. It knows from what has been written so far whether a value stands in a link, and where
 * in it, so it makes no difference which tags wrote the link.
 */
export class Writer {
  readonly output = new Spliced();
  private position: Position;
  /** The end of what has been written in this position, as a reader or a browser will see it. */
  private recent = "";
  private afterBase = false;
  private readonly format: Format;
  private readonly budget: Budget;
  /** It makes the text of a variable, which may never be printed: so it refuses nothing, and escapes only if asked. */
  private readonly isVariable: boolean;

  constructor(format: Format, budget: Budget, isVariable = false) {
    this.format = format;
    this.position = starts[format];
    this.budget = budget;
    this.isVariable = isVariable;
  }

  write(part: Part, spot: Spot): void {
    if ("parts" in part) this.writeGroup(part, spot);
    else if (part.text === "") return;
    else if (part.kind === "markup" || part.kind === "raw") this.writeMarkup(part);
    else if (part.kind === "literal") this.writeLiteral(part, spot);
    else this.writeValue(part, spot);
  }

  /** The address that has been begun, which is empty at the start of an `href`. Undefined in a sentence. */
  private openAddress({ from }: Spot): string | undefined {
    if (this.position.isAddress) return (this.recent = shortened(this.recent.trimStart()));
    if (this.recent === "") return from && (from === "query" ? "?=" : "");
    this.recent = shortened(lastWord(this.recent));
    const link = openLinkIn(this.recent);
    if (link !== undefined || !from) return link;
    return from === "query" || holdsQuery.test(this.recent) ? "?=" : "";
  }

  private writeMarkup(given: Piece): void {
    const piece = this.afterBase ? this.joinedToBase(given) : given;
    if (piece.scan?.from !== this.position) {
      const read = scan(this.position, piece.text);
      const tail = read.to.isAddress ? read.tail : lastWord(read.tail);
      piece.scan = { ...read, tail, continues: read.continues && tail === read.tail };
    }
    const { to, tail, continues } = piece.scan;
    this.position = to;
    this.recent = continues ? this.recent + tail : tail;
    this.output.add(piece.isConstant ? piece : piece.text);
    this.afterBase = false;
  }

  /** The author of `{{ url }}?a=1` cannot know whether the address has a query already. */
  private joinedToBase(piece: Piece): Piece {
    const mark =
      piece.text[0] === "?" || piece.text[0] === "&" ? startsParameter.exec(piece.text)?.[0] : undefined;
    const base = mark && this.openAddress({ next: "" });
    if (!mark || !base || base.includes("#") || base.includes("?") !== (mark === "?")) return piece;
    const ampersand = this.format === "html" && piece.kind === "markup" ? "&amp;" : "&";
    return withText(piece, (mark === "?" ? ampersand : "?") + piece.text.slice(mark.length));
  }

  private writeLiteral(piece: Piece, spot: Spot): void {
    // Alone in a link, it is judged like a group: it may be the link's punctuation, or one of its values.
    if (this.openAddress(spot) === undefined) this.append(piece, piece.text, false);
    else this.writeGroup(groupOf([piece]), spot);
  }

  private writeValue(piece: Piece, spot: Spot): void {
    const { text } = piece;
    const before = this.openAddress(spot);
    const place = before === undefined ? undefined : this.placeFor(text, before, spot);
    if (place === undefined || text === secretMask) this.append(piece, piece.shown ?? text, false);
    else this.append(piece, this.encode(place, piece, before ?? ""), true);
    this.afterBase = place !== "query" && place !== "segment" && place !== "host";
  }

  /** Undefined if the value only follows the link. */
  private placeFor(text: string, before: string, { next: given, from }: Spot): Place | undefined {
    const { afterBase } = this;
    if (this.position.isAddress || from) return placeOf(text, { before, next: given, afterBase });
    const next = /^[.?](?![\w{])/.test(given) ? "" : given;
    const isApart = afterBase && !/[=/]$/.test(before) && !/^[/?#&]/.test(text);
    return isApart || followsLink(before, text, next)
      ? undefined
      : placeOf(text, { before, next, afterBase });
  }

  private encode(place: Place, piece: Piece, before: string): string {
    try {
      return encodeIn(place, piece, before);
    } catch (error) {
      if (this.isVariable) return piece.text;
      throw error;
    }
  }

  private append({ escaped }: Piece, text: string, isInLink: boolean): void {
    const asked = escaped && (this.isVariable || (this.format === "text" && !isInLink && !holdsLink(text)));
    this.output.add(asked || (this.format === "html" && !this.isVariable) ? escapeHtml(text) : text);
    this.recent += text;
    this.afterBase = false;
  }

  private writeEach(parts: Part[], spot: Spot, write: (part: Part, spot: Spot) => void): void {
    for (const [index, part] of parts.entries()) {
      this.budget.tick();
      const following = parts[index + 1];
      const known =
        following && "text" in following && isAuthors(following) ? following.text.slice(0, 2) : "";
      write(part, { next: following ? known : spot.next, from: spot.from });
    }
  }

  private writeGroup(group: Group, spot: Spot): void {
    const before = this.openAddress(spot);
    if (before === undefined) return this.writeInSentence(group, spot);
    const whole = asText(group, this.format);
    const text = piecesOf(whole)
      .map((piece) => piece.text)
      .join("");
    const opening = outlineOf(piecesOf(group));
    const leavesLink =
      /^\s*</.test(opening) || (/^\s+($|[^\s/?&#])/.test(opening) && !/[=/?&#]$/.test(before));
    const place =
      leavesLink && !this.position.isAddress && !spot.from ? undefined : this.placeFor(text, before, spot);
    if (place === undefined) return this.writeInSentence(group, spot);

    const outline = outlineOf(piecesOf(whole));
    // The line breaks around a capture's content are only the template's layout.
    const content = /^\s*\n/.test(outline) ? trimmed(whole, isAuthors) : whole;
    const pieces = piecesOf(content);
    if (extendsLink(outline.trim(), place, before))
      this.writeAsPunctuation(trimmed(whole, isAuthors) as Group, spot);
    else if (holdsLink(text) || holdsQuery.test(outline)) {
      // A link inside a link is first made whole, and then encoded like any other value.
      this.writeValue({ text: textOf(content, "text", this.budget), kind: "value" }, spot);
    } else if (pieces.some(({ kind }) => kind === "encoded" || kind === "raw")) {
      for (const piece of pieces) {
        const kind = /^([\w+.-]|%[\da-f]{2})*$/i.test(piece.text) ? "encoded" : "value";
        this.write(isAuthors(piece) ? { text: piece.text, kind } : piece, spot);
      }
    } else this.write({ text: pieces.map((piece) => piece.text).join(""), kind: "value" }, spot);
  }

  private writeInSentence({ parts }: Group, spot: Spot): void {
    this.writeEach(parts, spot, (part, at) => {
      if ("kind" in part && part.kind === "literal") this.writeOwn(part, part.text);
      else this.write(part, at);
    });
    this.afterBase = true;
  }

  /** The author's text in the group shapes the link, and each of its values is encoded in its own place. */
  private writeAsPunctuation({ parts }: Group, spot: Spot): void {
    this.writeEach(parts, spot, (part, at) => {
      if ("parts" in part || !isAuthors(part)) return this.write(part, at);
      const lines = part.text.split("\n");
      const own = lines.length > 1 ? lines.map((line) => line.trim()).join("") : part.text;
      const before = this.openAddress(at) ?? "";
      const isStart = !/[:/?#]/.test(before);
      this.writeOwn(part, isStart ? this.encode("start", withText(part, own), before) : withoutBreaks(own));
    });
    this.afterBase = true;
  }

  /** The author's own text, which needs escaping in HTML but no encoding. */
  private writeOwn(piece: Piece, text: string): void {
    const own = withText(piece, text);
    this.append(piece, (this.afterBase ? this.joinedToBase(own) : own).text, false);
  }
}

/** With the author's HTML turned into the characters that it stands for, and nothing escaped. */
export function asText(part: Part, format: Format): Part {
  return mapPieces(part, ({ text, kind, shown }) =>
    kind === "markup"
      ? { text: format === "html" ? decodeHTMLAttribute(text) : text, kind: "literal" }
      : { text, kind, shown },
  );
}

/** What filters and conditions see of a text that was put together: the values in its links are encoded. */
export function textOf(part: Part, format: Format, budget: Budget): string {
  const first = "parts" in part ? part.parts[0] : undefined;
  const isRelativeLink =
    first && "text" in first && /^\/[^\s<]*$/.test(first.text) && holdsQuery.test(outlineOf(piecesOf(part)));
  const writer = new Writer(isRelativeLink ? "url" : format === "html" ? "html" : "text", budget, true);
  writer.write(part, { next: "" });
  return writer.output.text;
}
