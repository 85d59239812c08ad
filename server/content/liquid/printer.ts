import { type Emitter, toValue } from "liquidjs";
import { type Part, type Piece, Traced } from "../links/pieces.ts";
import { type Spot, Writer } from "../links/writer.ts";
import { withoutNoise } from "./arithmetic.ts";
import { limits, type MessageContext } from "./context.ts";
import { stepOver } from "./costs.ts";
import { isMissing, objectPrinted } from "./filters.ts";

function stringify(given: unknown): string {
  const value: unknown = toValue(given);
  if (typeof value === "string") return value;
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error("The result is not a number.");
  if (typeof value === "number") return String(withoutNoise(value));
  if (typeof value === "boolean") return String(value);
  if (Array.isArray(value)) return value.map(stringify).join("");
  if (isMissing(value)) return "";
  throw new Error(objectPrinted);
}

export const anywhere: Spot = { next: "" };

function requireRoom(length: number): void {
  if (length <= limits.outputCharacters) return;
  throw new Error(`The message is longer than ${limits.outputCharacters.toLocaleString("en")} characters.`);
}

/** Takes what a template's tags put out. The author's text is written as it is; values are printed. */
export abstract class Printer implements Emitter {
  /** Liquid's own emitters keep their output here. */
  readonly buffer = "";
  readonly context: MessageContext;

  constructor(context: MessageContext) {
    this.context = context;
  }

  write(text: unknown): void {
    const markup: Piece = { text: String(text), kind: "markup" };
    this.add(markup, markup.text.length, anywhere);
  }

  print(value: unknown, raw: boolean, spot: Spot): void {
    if (isMissing(value)) throw new MissingValue();
    if (value instanceof Traced && !raw) return this.add(value.part, value.text.length, spot);
    let text: string;
    if (value instanceof Traced) text = value.text;
    else if (Array.isArray(value)) text = stepOver(this.context.budget, value, () => stringify(value));
    else text = stringify(value);
    this.add({ text, kind: raw ? "raw" : "value" }, text.length, spot);
  }

  abstract add(part: Part, length: number, spot: Spot): void;
}

/** Makes the output of one field. */
export class FieldPrinter extends Printer {
  readonly writer = new Writer(this.context.format, this.context.budget);

  add(part: Part, length: number, spot: Spot): void {
    requireRoom(length);
    this.writer.write(part, spot);
    requireRoom(this.writer.output.text.length);
  }
}

/** Keeps the pieces of a `capture` apart, since how each is written depends on where the capture is printed. */
export class CapturePrinter extends Printer {
  readonly parts: Part[] = [];
  private length = 0;

  add(part: Part, length: number): void {
    requireRoom((this.length += length));
    if (length > 0) this.parts.push(part);
  }
}

export class MissingValue extends Error {}
