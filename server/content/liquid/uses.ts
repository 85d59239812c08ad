import {
  AssignTag,
  CaptureTag,
  CaseTag,
  ForTag,
  IfTag,
  LiquidTag,
  TablerowTag,
  type Template,
  type Token,
  toValueSync,
  TypeGuards,
  UnlessTag,
  Value,
} from "liquidjs";
import { acceptsMissingArguments } from "./filters.ts";
import { Echo, Print } from "./tags.ts";

export type Path = (string | number)[];
/** In a path, each item of a list in turn. */
export const eachItem = "[]";

/** One place where a template reads a variable. */
export interface Use {
  path: Path;
  token: Token;
  /** Rendering fails without it: `always`, or `sometimes` (in a branch or loop that does not test for it). */
  needed: "always" | "sometimes" | "never";
  /** Whether it is read depends on other values, and not only on a list having items. */
  inBranch: boolean;
}

export function pathText(path: Path): string {
  const step = (key: string | number): string =>
    key === eachItem ? key : /^[\p{L}_][\p{L}\w-]*$/u.test(`${key}`) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join("").replace(/^\./, "");
}

/** A template's own variable: another name for a path, or something made from the paths in `madeFrom`. */
type Local = { sameAs: Path } | { madeFrom: Path[] };

interface Place {
  conditional: boolean;
  /** What the enclosing conditions test. */
  tested: Path[];
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((key, index) => path[index] === key);
}

/** The tokens of a value, those that no later `default` stands in for, and those of the last `default`. */
function tokensOf(value: Value | Token): { all: Token[]; needed: Token[]; fallback: Token[] } {
  if (!(value instanceof Value)) return { all: [value], needed: [value], fallback: [] };
  let fallback: Token[] = [];
  const all = [...value.initial.postfix];
  let needed = all.length === 1 ? [...all] : [];
  for (const { name, args } of value.filters) {
    const tokens = args.flatMap((argument) => (Array.isArray(argument) ? (argument[1] ?? []) : argument));
    all.push(...tokens);
    if (name === "default") [needed, fallback] = [[], tokens];
    else if (!acceptsMissingArguments.has(name)) needed.push(...tokens);
  }
  return { all, needed, fallback };
}

class Walk {
  readonly uses: Use[] = [];
  private readonly locals = new Map<string | number | undefined, Local>();

  /** The paths outside the template that a token stands for. A computed key ends a path. */
  private resolve(token: Token): Path[] {
    if (!TypeGuards.isPropertyAccessToken(token) || token.variable) return [];
    const keys = token.props.map((key): unknown => ("content" in key ? key.content : undefined));
    const computed = keys.findIndex((key) => typeof key !== "string" && typeof key !== "number");
    const path = (computed === -1 ? keys : keys.slice(0, computed)) as Path;
    const local = this.locals.get(path[0]);
    if (!local) return path.length > 0 ? [path] : [];
    return "sameAs" in local ? [[...local.sameAs, ...path.slice(1)]] : local.madeFrom;
  }

  private read(value: Value | Token, printedAt?: Place): Path[] {
    const { all, needed, fallback } = tokensOf(value);
    return all.flatMap((token) =>
      this.resolve(token).map((path) => {
        const isFallback = fallback.includes(token);
        const required =
          printedAt &&
          (isFallback || needed.includes(token)) &&
          !printedAt.tested.some((tested) => startsWith(path, tested));
        const when = isFallback || printedAt?.conditional ? "sometimes" : "always";
        const inBranch = isFallback || Boolean(printedAt?.tested.length);
        this.uses.push({ path, token, needed: required ? when : "never", inBranch });
        return path;
      }),
    );
  }

  private assign(tag: AssignTag, place: Place): void {
    const value = [...tag.arguments()][0] as Value;
    this.read(value);
    const paths = place.conditional ? [] : tokensOf(value).needed.flatMap((token) => this.resolve(token));
    const [source] = value.initial.postfix;
    const derived = source && TypeGuards.isPropertyAccessToken(source) && this.isDerived(source.props[0]);
    const local =
      paths[0] && value.filters.length === 0 && !derived ? { sameAs: paths[0] } : { madeFrom: paths };
    for (const name of tag.localScope()) this.locals.set(name.content, local);
  }

  private isDerived(root: Token | undefined): boolean {
    return "madeFrom" in (this.locals.get(root?.getText()) ?? {});
  }

  private loop(tag: ForTag | TablerowTag, place: Place): void {
    const [list] = this.read(tag.collection);
    const derived =
      TypeGuards.isPropertyAccessToken(tag.collection) && this.isDerived(tag.collection.props[0]);
    const shadowed = this.locals.get(tag.variable);
    for (const name of tag.blockScope()) this.locals.set(name, { madeFrom: [] });
    // A digest is never empty, and each of its items is some send's `data`.
    const ofSends = list !== undefined && pathText(list) === "digest.items";
    if (list && !derived) this.locals.set(tag.variable, { sameAs: ofSends ? ["data"] : [...list, eachItem] });
    this.visit(toValueSync(tag.children()), ofSends ? place : { ...place, conditional: true });
    if (shadowed) this.locals.set(tag.variable, shadowed);
    else this.locals.delete(tag.variable);
  }

  visit(templates: Template[], place: Place): void {
    for (const template of templates) {
      const values = [...(template.arguments?.() ?? [])];
      if (template instanceof Print || template instanceof Echo) {
        for (const value of values) this.read(value, place);
      } else if (template instanceof AssignTag) this.assign(template, place);
      else if (template instanceof ForTag || template instanceof TablerowTag) this.loop(template, place);
      else if (template instanceof IfTag || template instanceof UnlessTag || template instanceof CaseTag) {
        // `if data.items.size > 0` tests for the list.
        const tested = values
          .flatMap((value) => this.read(value))
          .map((path) => (path.at(-1) === "size" ? path.slice(0, -1) : path));
        this.visit(toValueSync(template.children()), {
          conditional: true,
          tested: [...place.tested, ...tested],
        });
      } else {
        if (template instanceof CaptureTag || template instanceof LiquidTag)
          this.visit(template.templates, place);
        for (const name of (template as Template).localScope?.() ?? [])
          this.locals.set(name.content, { madeFrom: [] });
      }
    }
  }
}

export function usesOf(templates: Template[]): Use[] {
  const walk = new Walk();
  walk.visit(templates, { conditional: false, tested: [] });
  return walk.uses;
}
