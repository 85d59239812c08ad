import {
  AssignTag,
  CaptureTag,
  type Context,
  CycleTag,
  EchoTag,
  type Emitter,
  type Liquid,
  Output,
  type Template,
  type Token,
  type Value,
} from "liquidjs";
import { secretMask } from "#server/platform/text/mask.ts";
import { groupOf, type Piece, Traced } from "../links/pieces.ts";
import type { Spot } from "../links/writer.ts";
import type { MessageContext } from "./context.ts";
import { evaluate, plain, trace } from "./expression.ts";
import { anywhere, CapturePrinter, MissingValue, type Printer } from "./printer.ts";

/** The tag as its author wrote it, without the filters that publishing added. */
function written(token: Token): string {
  return token.getText().replace(/ \| (link_\w+|html_as_text)\b/g, "");
}

/** One place where a template prints a value. */
class Printing {
  private readonly value: Pick<Value, "initial" | "filters">;
  private readonly token: Token;
  private readonly isRaw: boolean;
  private readonly spot: Spot;

  constructor(value: Value, token: Token) {
    this.value = {
      initial: value.initial,
      filters: value.filters.filter(({ name }) => !name.startsWith("link_")),
    };
    this.token = token;
    const last = value.filters.at(-1);
    this.isRaw = last?.raw === true || last?.name === "html_as_text";
    const next = token.input.slice(token.end, token.end + 2);
    const isAddress = /^link_(?!segment)/.test(last?.name ?? "");
    this.spot = { next, from: last?.name === "link_query" ? "query" : isAddress ? "address" : undefined };
  }

  printTo(printer: Printer): void {
    try {
      printer.print(evaluate(this.value, printer.context), this.isRaw, this.spot);
    } catch (error) {
      if (printer.context.forgives()) return printer.write(secretMask);
      const message =
        error instanceof MissingValue
          ? `${written(this.token)} has no value, and no default.`
          : `${written(this.token)}: ${(error as Error).message}`;
      throw new Error(message, { cause: error });
    }
  }
}

/** The author's own text, between tags. */
export class Passage implements Template {
  readonly token: Token;
  readonly piece: Piece;

  constructor(token: Token, text: string) {
    this.token = token;
    this.piece = { text, kind: "markup", isConstant: true };
  }

  render(_context: Context, emitter: Emitter): void {
    (emitter as Printer).add(this.piece, this.piece.text.length, anywhere);
  }
}

/** `{{ … }}` */
export class Print extends Output {
  private readonly printing = new Printing(this.value, this.token);

  override render(_context: Context, emitter: Emitter): never {
    return this.printing.printTo(emitter as Printer) as never;
  }
}

export class Echo extends EchoTag {
  private readonly printings = [...this.arguments()].map((value) => new Printing(value as Value, this.token));

  override render(_context: Context, emitter: Emitter): never {
    return this.printings[0]?.printTo(emitter as Printer) as never;
  }
}

class Cycle extends CycleTag {
  override *render(context: Context, emitter: Emitter): Generator<unknown, void> {
    const value: unknown = yield super.render(context, emitter);
    (emitter as Printer).print(value ?? "", false, anywhere);
  }
}

/** Liquid holds the plain text, and what is known of its pieces is kept beside it. */
function setVariable(context: MessageContext, name: string, value: unknown): void {
  Object.assign(context.bottom(), { [name]: plain(value) });
  if (value instanceof Traced) (context.traced ??= new Map()).set(name, value);
  else context.traced?.delete(name);
}

class Assign extends AssignTag {
  private readonly variable = [...this.localScope()][0]?.content ?? "";
  private readonly expression = [...this.arguments()][0] as Value;

  override render(context: Context): never {
    const own = context as MessageContext;
    return setVariable(own, this.variable, evaluate(this.expression, own)) as never;
  }
}

class Capture extends CaptureTag {
  override *render(_context: Context, emitter?: Emitter): Generator<unknown, void, string> {
    const { context } = emitter as Printer;
    const inner = new CapturePrinter(context);
    yield this.liquid.renderer.renderTemplates(this.templates, context, inner);
    setVariable(context, this.variable, trace(groupOf(inner.parts), context));
  }
}

/** Sends every value through the printer, and removes the tags that read files. */
export function registerTags(liquid: Liquid): void {
  liquid.registerTag("echo", Echo);
  liquid.registerTag("cycle", Cycle);
  liquid.registerTag("assign", Assign);
  liquid.registerTag("capture", Capture);
  for (const name of ["include", "render", "layout", "block"]) delete liquid.tags[name];
}
