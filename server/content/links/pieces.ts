import type { Scan } from "./markup.ts";

/** A stretch of a message, and where it came from. */
export interface Piece {
  text: string;
  /**
   * - `markup`: the template's own text, between its tags.
   * - `literal`: what the author wrote in quotes, inside a tag.
   * - `value`: anything else that is printed.
   * - `encoded`: a value that the template has percent-encoded itself.
   * - `raw`: what the template asks to have printed untouched.
   */
  kind: "markup" | "literal" | "value" | "encoded" | "raw";
  /** It went through `escape`, and `text` is what it was before. */
  escaped?: boolean;
  /** What a filter that encodes only some characters made of it. A query starts again from `text`. */
  shown?: string;
  /** It lasts as long as its template, and is in every message that prints it. */
  isConstant?: true;
  /** How this text was last read. The template's own text is nearly always read the same way again. */
  scan?: Scan;
}

/** Pieces that were put together by `capture` or `append`. Printed in a query, they can be a single value. */
export interface Group {
  parts: Part[];
  /** How many pieces it holds, at any depth. */
  size: number;
}

export type Part = Piece | Group;

export function groupOf(given: Part[]): Group {
  const [first, ...rest] = given;
  const parts = first && "parts" in first ? [...first.parts, ...rest] : given;
  return { parts, size: parts.reduce((size, part) => size + ("parts" in part ? part.size + 1 : 1), 0) };
}

export function piecesOf(part: Part): Piece[] {
  return "parts" in part ? part.parts.flatMap(piecesOf) : [part];
}

export function isAuthors({ kind }: Piece): boolean {
  return kind === "markup" || kind === "literal";
}

export function mapPieces(part: Part, change: (piece: Piece) => Piece): Part {
  if (!("parts" in part)) return change(part);
  return { parts: part.parts.map((inner) => mapPieces(inner, change)), size: part.size };
}

export function withText(piece: Piece, text: string): Piece {
  return text === piece.text ? piece : { text, kind: piece.kind, escaped: piece.escaped };
}

/** Without the white space at either end, as far as it is in pieces that `mayTrim`. */
export function trimmed(part: Part, mayTrim: (piece: Piece) => boolean = () => true): Part {
  const pieces = piecesOf(part);
  const hasText = (piece: Piece): boolean => (mayTrim(piece) ? /\S/.test(piece.text) : piece.text !== "");
  const [first, last] = [pieces.findIndex(hasText), pieces.findLastIndex(hasText)];
  let at = -1;
  return mapPieces(part, (piece) => {
    if ((++at > first && at < last) || !mayTrim(piece)) return piece;
    if (at < first || at > last) return withText(piece, "");
    const text = at === first ? piece.text.trimStart() : piece.text;
    return withText(piece, at === last ? text.trimEnd() : text);
  });
}

/** A text that remembers which of it the author wrote, which is a value, and what has been encoded already. */
export class Traced {
  readonly part: Part;
  /** As Liquid sees it. */
  readonly text: string;

  constructor(part: Part, text: string) {
    this.part = part;
    this.text = text;
  }
}
