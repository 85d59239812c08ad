import { Context, type Liquid } from "liquidjs";
import type { Channel } from "#server/channels/registry.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import type { Scope } from "../definition/version.ts";
import type { Traced } from "../links/pieces.ts";
import type { Format } from "../links/writer.ts";
import { type Budget, tooSlowMessage } from "../links/budget.ts";

/** For each field. */
export const limits = {
  /** Tags and pieces of text run, loops included. */
  steps: 200_000,
  /** Characters and list items that filters and ranges make. */
  memory: 5_000_000,
  outputCharacters: 2_000_000,
  tags: 5000,
  nesting: 32,
};

/** Liquid calls `check` before each tag or piece of text, and `use` before it makes a text or a list. */
class Meter {
  private steps = 0;
  private memory = 0;
  private readonly budget: Budget;

  constructor(budget: Budget) {
    this.budget = budget;
  }

  check(): void {
    if (++this.steps > limits.steps) throw new Error(tooSlowMessage);
    this.budget.tick();
  }

  use(count: number): void {
    if (!(count > 0)) return;
    this.memory += Number(count);
    if (this.memory > limits.memory) throw new Error("The template needs too much memory.");
    if (count > 1000) this.budget.check();
  }
}

export interface RenderScope extends Scope {
  /** Prints the mask in place of whatever fails. */
  forgiving?: boolean;
}

/** What the fields of one message share while it is rendered. */
export interface Run {
  scope: RenderScope;
  /** The language of the words around the values. */
  locale: string;
  channel?: Channel;
  budget: Budget;
}

/** The state of one rendering of one field. */
export class MessageContext extends Context {
  readonly message: RenderScope;
  readonly contentLocale: string;
  readonly budget: Budget;
  readonly format: Format;
  readonly channel: Channel | undefined;
  /** The variables that hold more than their text, by name. */
  traced: Map<string, Traced> | undefined;

  constructor(liquid: Liquid, { scope, locale, channel, budget }: Run, format: Format) {
    const meter = new Meter(budget) as unknown as Context["renderLimit"];
    // `increment` keeps its counters in this object, and each field counts from the start.
    super({ ...scope }, liquid.options, { sync: true }, { liquid, renderLimit: meter, memoryLimit: meter });
    this.message = scope;
    this.contentLocale = locale;
    this.format = format;
    this.channel = channel;
    this.budget = budget;
  }

  /** Whether to print the mask in place of what has just failed, and go on. */
  forgives(): boolean {
    return this.message.forgiving === true && !this.budget.ranOut;
  }

  override readProperty(object: Parameters<Context["readProperty"]>[0], key: string | number): unknown {
    if ((object as unknown) === secretMask) return secretMask;
    const value: unknown = super.readProperty(object, key);
    // Whatever is done next with a list or a long text may take a while.
    if (Array.isArray(value) || (typeof value === "string" && value.length > 1000)) this.budget.check();
    else this.budget.tick();
    return value;
  }

  /** The `_exp` filters call this for each item. */
  override push(scope: object): number {
    this.budget.tick();
    return super.push(scope);
  }

  /** `where` and its like call this for each item. */
  override spawn(scope?: object): Context {
    this.budget.tick();
    return super.spawn(scope);
  }
}

export function budgetOf(context: Context): Budget {
  return (context as MessageContext).budget;
}

export interface FilterThis {
  context: Context;
}

/** The function behind a filter. */
export type Handler = (this: FilterThis, value: unknown, ...args: unknown[]) => unknown;
