import { decodeHTML } from "entities";
import { filters, type Liquid } from "liquidjs";
import { isRecord } from "#server/platform/base/merge.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { withoutHidden, withoutPadding } from "./hidden-html.ts";
import { arithmeticFilters } from "./arithmetic.ts";
import { budgeted } from "./costs.ts";
import type { FilterThis, Handler } from "./context.ts";
import { dateFilters, numberFilters } from "./locale-filters.ts";

/** Filters that give a real answer about a missing value. */
const acceptsMissingInput = new Set(["default", "size", "json", "jsonify", "inspect"]);
/** Filters whose arguments are compared or fallen back on, rather than printed. */
export const acceptsMissingArguments = new Set(["default", "where", "reject", "find", "find_index", "has"]);

export const objectPrinted = "The value is an object: print one of its fields.";

export function isMissing(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

/** Liquid's own `where` makes a context for each item. The usual case, a field and a plain value, needs none. */
const where: Handler = function (list, field, wanted) {
  const isPlain = typeof wanted === "string" || typeof wanted === "number" || typeof wanted === "boolean";
  const isField = typeof field === "string" && /^(?!(size|first|last)$)[a-z_]\w*$/i.test(field);
  if (!isPlain || !isField || !Array.isArray(list) || !list.every(isRecord))
    return (filters.where as Handler).call(this, list, field, wanted);
  const found = list.filter((item) => this.context.readProperty(item, field) === wanted);
  this.context.memoryLimit.use(found.length);
  return found;
};

/**
 * Publishing adds these. In a text part, `link_start` marks a value that comes from the address of a link.
 * Stored versions can also hold the other `link_` names. All are read where the value is printed, and change nothing here.
 */
const placementFilters: Record<string, Handler> = {
  ...Object.fromEntries(
    ["start", "host", "rest", "path", "segment", "query"].map((place) => [
      `link_${place}`,
      (value: unknown) => value,
    ]),
  ),
  html_as_text(value) {
    const lines = withoutHidden(String(value)).replaceAll(/<(br ?\/?|\/(p|div|li|tr|h\d))>/gi, "\n");
    return withoutPadding(decodeHTML(String((filters.strip_html as Handler).call(this, lines)))).trim();
  },
};

/**
 * Liquid's filters turn a missing value into "" or 0, which would then be printed. Here it stays missing
 * until a `default` replaces it. A masked secret likewise stays masked.
 */
function guarded(name: string, handler: Handler): Handler {
  const needsInput = !acceptsMissingInput.has(name);
  const needsArguments = !acceptsMissingArguments.has(name);
  return function (this: FilterThis, value, ...args) {
    if (value === secretMask) return value;
    if ((needsInput && isMissing(value)) || (needsArguments && args.some(isMissing))) return undefined;
    const result = handler.call(this, value, ...args);
    const madeText = needsInput && typeof value === "object" && typeof result === "string";
    if (madeText && result.includes("[object Object]")) throw new Error(objectPrinted);
    return result;
  };
}

export function registerFilters(liquid: Liquid): void {
  const all = {
    ...filters,
    where,
    ...arithmeticFilters,
    ...dateFilters,
    ...numberFilters,
    ...placementFilters,
  };
  for (const [name, filter] of Object.entries(all)) {
    if (typeof filter === "function") liquid.registerFilter(name, guarded(name, budgeted(name, filter)));
  }
  // Random, so a past delivery could not be shown again.
  delete liquid.filters.sample;
}
