import type { Piece } from "./pieces.ts";

/**
 * Where in an address a value stands. At the `start`, and as the `rest` after a host or the `path` after a slash,
 * it brings its own punctuation, as whole `parameters` do. In a `segment` of the path or in the `query`, it is one item.
 */
export type Place = "start" | "host" | "rest" | "path" | "segment" | "parameters" | "query";

/** Whether following this address would run code or open a file rather than go somewhere. */
export function isUnsafeLink(url: string): boolean {
  if (url.startsWith("http")) return false;
  return /^(javascript|vbscript|file|data(?!:image\/(png|gif|jpeg|webp)[;,])):/i.test(
    url.replaceAll(/[\p{Cc}\s]/gu, ""),
  );
}

export interface Surroundings {
  /** The address so far. */
  before: string;
  /** What the author wrote next, if it is known. */
  next: string;
  /** `before` ends with a value that brought its own punctuation. */
  afterBase: boolean;
}

const parameters = /^[\w.%[\]-]+=[^&#\s]*(?:&[\w.%[\]-]+=[^&#\s]*)*$/;

export function placeOf(value: string, { before, next, afterBase }: Surroundings): Place {
  // As one item, `a=1&b=2` would be a name without a value, which no author means by `?{{ query }}`.
  const wantsName = before.endsWith("?") ? !/[?=].*\?$/.test(before) : before.endsWith("&");
  if (wantsName && before.includes("?") && !/^[\w=[]/.test(next) && parameters.test(value))
    return "parameters";
  if (/[?=#]/.test(before))
    return afterBase && !before.endsWith("=") && /^[&#]/.test(value) ? "path" : "query";
  if (!/[:/]/.test(before)) return "start";
  const host = /^[\w+.-]+:\/\/([^/]*)$/.exec(before)?.[1];
  if (host !== undefined) {
    if (/[.:]\w+$/.test(host) && /^[/?#]/.test(value)) return "rest";
    if (/^[\w.-]/.test(next) || host.endsWith(":")) return "host";
    return /[.:]\w+$/.test(host) ? "rest" : "path";
  }
  if (/^[\w/?#-]/.test(next)) return "segment";
  const isAllTheRest =
    afterBase ||
    /^(([\w+.-]+:\/\/)?[^/:]*(:\d+)?)\/$/.test(before) ||
    (/\w$/.test(before) && value.startsWith("/"));
  return isAllTheRest ? "path" : "segment";
}

/** Half of a surrogate pair, which `slice` can leave, cannot be encoded. A link in a sentence would lose `!'()*`. */
function percentEncode(text: string): string {
  if (!/[!'()*\uD800-\uDFFF]/.test(text)) return encodeURIComponent(text);
  return encodeURIComponent(text.replaceAll(/\p{Surrogate}/gu, "\uFFFD")).replaceAll(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function withoutBreaks(address: string): string {
  return /[^!#-;=?-[\]-~]/.test(address) ? address.replaceAll(/[\p{Cc}\s"<>\\]/gu, percentEncode) : address;
}

function refuseDotSegments(before: string, value: string): void {
  const path = before.slice(before.lastIndexOf("/") + 1) + value.replace(/[?#].*/s, "");
  if (/(^|\/)(\.|%2e){2}(\/|$)/i.test(path)) throw new Error("The value would lead out of the link's path.");
}

const encoders: Record<Place, (value: string, before: string) => string> = {
  start(value, before) {
    if (isUnsafeLink(before + value)) throw new Error("The value is not a safe address for a link.");
    return withoutBreaks(value.trim());
  },
  host(value) {
    if (/[^\p{L}\p{M}\p{N}_.-]/u.test(value)) throw new Error("The value cannot be part of a host name.");
    return value;
  },
  rest(value) {
    if (/^[^/?#]/.test(value))
      throw new Error("The value would change the link's host. Begin it with a slash.");
    return withoutBreaks(value);
  },
  path(value, before) {
    // From the root of a site there is no way out.
    if (/[^/]\/[^/]/.test(before)) refuseDotSegments(before, value);
    return withoutBreaks(value);
  },
  segment(value, before) {
    const encoded = value.replaceAll(/[^!-~]+|["'()<>\\?#]|%(?![\da-f]{2})/gi, percentEncode);
    refuseDotSegments(before, encoded);
    return encoded;
  },
  parameters: withoutBreaks,
  // A full stop at the end would be taken for the sentence's.
  query: (value) => (value.endsWith(".") ? `${percentEncode(value.slice(0, -1))}%2E` : percentEncode(value)),
};

/** A value as it must be written in its place. Throws if it would make the link lead somewhere else. */
export function encodeIn(place: Place, { text, kind, shown = text }: Piece, before: string): string {
  if ((place === "query" || place === "segment") && /^[\w-]*$/.test(text)) return text;
  if (kind !== "encoded")
    return encoders[place](place === "query" || place === "start" ? text : shown, before);
  // Only the query of a web address reads a plus as a space.
  if (place === "query" && /^https?:[^#]*$/i.test(before)) return withoutBreaks(text);
  const strict = text.replaceAll("+", "%20");
  if (place === "query") return withoutBreaks(strict);
  // A whole address that was encoded as if it were an item would lead nowhere.
  const isWhole =
    (place === "start" && /^\w+%3A/i.test(strict)) || (place === "rest" && /^%2F/i.test(strict));
  return encoders[place](isWhole ? decodeURIComponent(strict) : strict, before);
}
