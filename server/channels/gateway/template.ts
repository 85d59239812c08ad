// A gateway's request is written with placeholders such as {{ body }}. Each value is escaped for the place where
// it stands, so that nobody's text can add a field, a parameter or a header.

export const placeholders = [
  "to",
  "body",
  "title",
  "url",
  "receiptUrl",
  "deliveryId",
  "traceId",
  "ttl",
  "urgent",
  "callbackUrl",
  "secret",
] as const;
export type Placeholder = (typeof placeholders)[number];
export type Values = Record<Placeholder, string | number | boolean | undefined>;
export type Template = (values: Values) => string;

type Escape = (value: Values[Placeholder]) => string;

/** Literal text at the even positions, and the names between. */
const partsOf = (source: string): string[] => source.split(/\{\{\s*([\w.]+)\s*\}\}/);

export function namesIn(source: string): string[] {
  return partsOf(source).filter((_, index) => index % 2 === 1);
}

/** `escapeAfter` is given each stretch of literal text in turn, and says how to escape the value that follows it. */
function compile(source: string, escapeAfter: (literal: string) => Escape): Template {
  const parts = partsOf(source);
  const steps = namesIn(source).map((name, index) => ({
    name: name as Placeholder,
    escape: escapeAfter(parts[2 * index] ?? ""),
    after: parts[2 * index + 2] ?? "",
  }));
  return (values) =>
    steps.reduce((text, { name, escape, after }) => text + escape(values[name]) + after, parts[0] ?? "");
}

const asText: Escape = (value = "") => String(value);
const asJsonValue: Escape = (value) => JSON.stringify(value ?? null);
export const inJsonString: Escape = (value) => JSON.stringify(asText(value)).slice(1, -1);
/** `encodeURIComponent` throws on half a surrogate pair. */
export const inUrl: Escape = (value) =>
  encodeURIComponent(asText(value).replaceAll(/\p{Surrogate}/gu, "\uFFFD"));

/** Inside quotes a value is part of that string. Elsewhere it is a whole JSON value. */
export function jsonTemplate(source: string): Template {
  let quoted = false;
  return compile(source, (literal) => {
    for (const [mark] of literal.matchAll(/\\.|"/gs)) if (mark === '"') quoted = !quoted;
    return quoted ? inJsonString : asJsonValue;
  });
}

export function urlTemplate(source: string): Template {
  return compile(source, () => inUrl);
}

/** Those that are not blank, without the space around them. */
export function linesOf(text: string): string[] {
  return text.split(/[\r\n]+/).flatMap((line) => line.trim() || []);
}

/** Its fields are parted by `&` or by line breaks. In what was typed, a plus is a plus and a space a space. */
export function formTemplate(source: string): Template {
  const encoded = partsOf(linesOf(source).join("&")).map((part, index) =>
    index % 2 === 1 ? `{{${part}}}` : part.replaceAll(/%(?![\da-f]{2})|[^%&=]+/gi, (text) => inUrl(text)),
  );
  return urlTemplate(encoded.join(""));
}

/** Only for the placeholders whose values need no escaping. */
export function headerTemplate(source: string): Template {
  return compile(source, () => asText);
}
