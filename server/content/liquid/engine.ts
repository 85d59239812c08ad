import {
  Liquid,
  LiquidError,
  ParseError,
  Parser,
  type Template,
  type TopLevelToken,
  toValueSync,
  TypeGuards,
} from "liquidjs";
import type { Scope } from "../definition/version.ts";
import { Spliced } from "#server/channels/messages/spliced.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import type { Format } from "../links/writer.ts";
import { Budget } from "../links/budget.ts";
import { limits, MessageContext, type Run } from "./context.ts";
import { operators } from "./costs.ts";
import { registerFilters } from "./filters.ts";
import { FieldPrinter, type Printer } from "./printer.ts";
import { Passage, Print, registerTags } from "./tags.ts";

const liquid = new Liquid({ strictFilters: true, operators, locale: "en", templates: {} });
registerFilters(liquid);
registerTags(liquid);

class MessageParser extends Parser {
  private depth = 0;

  override parseTokens(tokens: TopLevelToken[]): Template[] {
    const excess = tokens.filter((token) => !TypeGuards.isHTMLToken(token))[limits.tags];
    if (excess) throw new ParseError(new Error(`There are more than ${limits.tags} tags`), excess);
    return super.parseTokens(tokens);
  }

  override parseToken(token: TopLevelToken, rest: TopLevelToken[]): ReturnType<Parser["parseToken"]> {
    try {
      if (++this.depth > limits.nesting) throw new Error(`Tags are nested more than ${limits.nesting} deep`);
      if (TypeGuards.isHTMLToken(token)) return new Passage(token, token.getContent()) as never;
      return TypeGuards.isOutputToken(token) ? new Print(token, liquid) : super.parseToken(token, rest);
    } catch (error) {
      throw LiquidError.is(error) ? error : new ParseError(error as Error, token);
    } finally {
      this.depth--;
    }
  }
}

/** Throws a `LiquidError` if `source` is broken. */
export function parseLiquid(source: string): Template[] {
  return new MessageParser(liquid).parse(source);
}

/** What went wrong, without the position that Liquid appends. */
export function reasonOf(error: unknown): string {
  return (error as Error).message.replace(/, line:\d+, col:\d+$/, "");
}

export type Renderer = (run: Run) => Spliced;

function runTag(tag: Template, printer: Printer): void {
  try {
    toValueSync(liquid.renderer.renderTemplates([tag], printer.context, printer));
  } catch (error) {
    if (!printer.context.forgives()) throw error;
    printer.write(secretMask);
  }
}

/** Text and plain values, which are most of any message, are run without Liquid's generators. */
export function compileLiquid(source: string, format: Format): Renderer {
  const parts = parseLiquid(source);
  if (parts.every((part) => part instanceof Passage)) {
    const constant = new Spliced({ text: parts.map(({ piece }) => piece.text).join("") });
    return () => constant;
  }
  return (run) => {
    const context = new MessageContext(liquid, run, format);
    const printer = new FieldPrinter(context);
    for (const part of parts) {
      if (part instanceof Passage || part instanceof Print) part.render(context, printer);
      else runTag(part, printer);
    }
    return printer.writer.output;
  };
}

/** Finds values in `data` as a template would, `first`, `last` and `size` included. */
export function dataReader(data: Record<string, unknown>): (path: (string | number)[]) => unknown {
  const run = { scope: { data } as Scope, locale: "en", budget: new Budget(Infinity) };
  const context = new MessageContext(liquid, run, "text");
  return (path) => context.getSync(path);
}
