import { decodeHTML } from "entities";
import { evalToken, type Filter, type Token, toValueSync, TypeGuards, type Value } from "liquidjs";
import { secretMask } from "#server/platform/text/mask.ts";
import {
  groupOf,
  mapPieces,
  type Part,
  type Piece,
  piecesOf,
  Traced,
  trimmed,
  withText,
} from "../links/pieces.ts";
import { holdsLink } from "../links/prose.ts";
import { asText, textOf, Writer } from "../links/writer.ts";
import type { MessageContext } from "./context.ts";

/** A loop can add to a text thousands of times, and each time all its pieces are read. */
const maxPieces = 200;
/** A text that holds its own link needs nothing from where it is printed, and its pieces cost more to read. */
const maxPiecesWithLink = 24;

/** One piece that prints as all of these would. `text` is what filters see of them. */
function merged(part: Part, text: string, { format, budget }: MessageContext): Piece {
  const pieces = piecesOf(part);
  const isHtml = format === "html" && pieces.some(({ kind }) => kind === "markup" || kind === "raw");
  // Writing them also refuses a value that would lead a link astray.
  const writer = new Writer(isHtml ? "html" : format === "textPart" ? format : "text", budget);
  writer.write(part, { next: "" });
  if (isHtml) return { text: writer.output.text, kind: "markup" };
  // What was escaped stays so, since a later `raw` relies on it.
  return { text: format === "html" ? text : writer.output.text, kind: "value" };
}

export function trace(part: Part, context: MessageContext): Traced {
  const text = textOf(part, context.format, context.budget);
  context.memoryLimit.use(text.length);
  const size = "parts" in part ? part.size : 1;
  const isLong = size > maxPieces || (size > maxPiecesWithLink && holdsLink(text));
  return new Traced(isLong ? merged(part, text, context) : part, text);
}

export function plain(value: unknown): unknown {
  return value instanceof Traced ? value.text : value;
}

/** Undefined for what is not simply text, which is left to Liquid's own filters. */
function partOf(value: unknown): Part | undefined {
  if (value instanceof Traced) return value.part;
  if (typeof value === "number") return { text: String(value), kind: "value" };
  return typeof value === "string" ? { text: value, kind: "value" } : undefined;
}

function operand(token: Token, context: MessageContext): unknown {
  if (TypeGuards.isQuotedToken(token))
    return new Traced({ text: token.content, kind: "literal" }, token.content);
  const value: unknown = toValueSync(evalToken(token, context));
  const traced = context.traced?.get(token.getText());
  return traced && traced.text === value ? traced : value;
}

interface Step {
  input: Part;
  /** The input as Liquid sees it. */
  text: string;
  args: unknown[];
  context: MessageContext;
  /** Runs Liquid's own filter. */
  run: (text: string) => string;
}

function percentEncoded({ input, context, run }: Step): Traced {
  const text = run(textOf(asText(input, context.format), "text", context.budget));
  return new Traced({ text, kind: "encoded" }, text);
}

function htmlEscaped(original: (text: string) => string): (step: Step) => Traced {
  return ({ input, text, run }) =>
    new Traced(
      mapPieces(input, (piece) => ({
        text: original(piece.text),
        kind: piece.kind === "markup" || piece.kind === "raw" ? "literal" : piece.kind,
        shown: piece.shown,
        escaped: true,
      })),
      run(text),
    );
}

function joined(parts: (Part | undefined)[], context: MessageContext): Traced | undefined {
  return parts.every((part) => part !== undefined) ? trace(groupOf(parts), context) : undefined;
}

/** Fills the gaps in a pattern such as `https://shop.example/?e=EMAIL`. */
function replaced({ input, text, args: [gap, filling, ...more], context }: Step): Traced | undefined {
  const [pattern, part] = [plain(gap), partOf(filling)];
  if (typeof pattern !== "string" || !pattern || !part || more.length > 0) return undefined;
  const isOwn = piecesOf(part).every(({ kind }) => kind === "literal");
  const isPattern = holdsLink(text) && text.length < 2000 && text.includes(pattern);
  if (isOwn || !isPattern || piecesOf(input).some(({ kind }) => kind === "encoded")) return undefined;
  const around = text.split(pattern).map((own): Part => ({ text: own, kind: "literal" }));
  return joined(
    around.flatMap((own, index) => (index === 0 ? own : [part, own])),
    context,
  );
}

/** `replace: "+", "%2B"` and `replace: " ", "+"` encode one character, and a link must not encode it again. */
function encodedByHand({ input, text, args, run }: Step): Traced | undefined {
  const [from, to] = args.map(plain);
  if (
    "parts" in input ||
    input.kind !== "value" ||
    input.escaped ||
    typeof from !== "string" ||
    typeof to !== "string"
  )
    return undefined;
  const encodes = /^[ -~]$/.test(from) && to.toLowerCase() === `%${from.charCodeAt(0).toString(16)}`;
  if (!encodes && !(from === " " && to === "+")) return undefined;
  const shown = run(text);
  return new Traced({ text: input.text, kind: "value", shown }, shown);
}

/** The filters that keep track of a text's pieces. One that gives undefined leaves the work to Liquid. */
const tracing: Record<string, ((step: Step) => Traced | undefined) | undefined> = {
  append: ({ input, args, context }) =>
    args.length === 1 ? joined([input, partOf(args[0])], context) : undefined,
  prepend: ({ input, args, context }) =>
    args.length === 1 ? joined([partOf(args[0]), input], context) : undefined,
  replace: (step) => encodedByHand(step) ?? replaced(step),
  url_encode: percentEncoded,
  cgi_escape: percentEncoded,
  // It leaves `&` and `+` as they are, so a link starts again from the value.
  uri_escape: ({ text, run }) => new Traced({ text, kind: "value", shown: run(text) }, run(text)),
  escape: htmlEscaped((text) => text),
  xml_escape: htmlEscaped((text) => text),
  escape_once: htmlEscaped((text) => decodeHTML(text)),
  strip: ({ input, args, context }) =>
    "parts" in input && args.length === 0 ? trace(trimmed(input), context) : undefined,
  strip_newlines({ input, context }) {
    if (!("parts" in input)) return undefined;
    return trace(
      mapPieces(input, (piece) => withText(piece, piece.text.replaceAll(/\r?\n/g, ""))),
      context,
    );
  },
};

/** After these, a text that was percent-encoded still is. */
const keepsEncoding = /^(replace|remove)(_first|_last)?$|^(downcase|upcase|[lr]?strip|slice|truncate)$/;

function argumentsOf({ args }: Filter, context: MessageContext): unknown[] {
  return args.map((token) => (Array.isArray(token) ? undefined : operand(token, context)));
}

const listParts = new WeakMap<unknown[], (Part | undefined)[]>();

/** A query is often built by pushing its parts onto a list, and joining that. */
function throughList(filter: Filter, list: unknown[], result: unknown, context: MessageContext): unknown {
  const known = listParts.get(list);
  if (list.length > maxPieces || (!known && filter.name === "join")) return result;
  const [argument] = argumentsOf(filter, context);
  if (Array.isArray(result) && (known || argument instanceof Traced))
    listParts.set(result, [...(known ?? list.map(partOf)), partOf(argument)]);
  if (!known || typeof result !== "string") return result;
  const parts = known.flatMap((part, index) => (index === 0 ? [part] : [partOf(argument), part]));
  return joined(parts, context) ?? result;
}

function apply(filter: Filter, value: unknown, context: MessageContext): unknown {
  const given = plain(value);
  const run = (input: unknown): unknown => toValueSync(filter.render(input, context));
  const traces = tracing[filter.name];
  const input = traces && given !== secretMask ? partOf(value) : undefined;
  const traced =
    input &&
    traces?.({
      input,
      text: String(given),
      args: argumentsOf(filter, context),
      context,
      run: (text) => String(run(text)),
    });
  if (traced) return traced;

  const result = run(given);
  if (Array.isArray(given) && (filter.name === "push" || filter.name === "join"))
    return throughList(filter, given, result, context);
  if (filter.name === "default" && result !== given && typeof result === "string") {
    const [fallback] = argumentsOf(filter, context);
    return plain(fallback) === result ? fallback : result;
  }
  if (!(value instanceof Traced) || typeof result !== "string") return result;
  if (result === given) return value;
  const isEncoded =
    keepsEncoding.test(filter.name) && piecesOf(value.part).every(({ kind }) => kind === "encoded");
  return isEncoded ? new Traced({ text: result, kind: "encoded" }, result) : result;
}

/** What Liquid's own evaluation gives, but `Traced` wherever a link will need to know more than the text. */
export function evaluate(
  { initial, filters }: Pick<Value, "initial" | "filters">,
  context: MessageContext,
): unknown {
  const [token] = initial.postfix;
  let value: unknown =
    token && initial.postfix.length === 1
      ? operand(token, context)
      : toValueSync(initial.evaluate(context, false));
  for (const filter of filters) value = apply(filter, value, context);
  return value;
}
