import { type Context, defaultOperators, type Operators, toValueSync } from "liquidjs";
import type { Budget } from "../links/budget.ts";
import { budgetOf, type Handler, limits } from "./context.ts";

/** A step over less than this takes a few milliseconds at most, if its time grows with its input. */
const large = 30_000;
/** The same, if each item is costly or its time can grow with the square of its input. */
const largeWhenSquared = 2000;

/** These take the same time for any input. */
const instant = /^(size|first|last|default)$/;
/** These look at one item after another, and each look is counted. */
const itemByItem = /^(where|reject|find|find_index|has|group_by)(_exp)?$|^map$/;
const squared = /^(split|sort|sort_natural|sum|html_as_text)$/;
const searches = /^(split|(replace|remove)(_first|_last)?)$/;
/** These can make a short list that holds the same large value many times over. */
const nests = /^(concat|push|unshift|group_by_exp)$/;

const sizes = new WeakMap<object, number>();

/** The characters and items in a value, at any depth. */
function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length + 1;
  if (typeof value !== "object" || value === null) return 1;
  let size = sizes.get(value);
  if (size !== undefined) return size;
  size = 1;
  for (const item of Array.isArray(value) ? value : Object.values(value)) size += sizeOf(item);
  if (size > 200) sizes.set(value, size);
  return size;
}

function isLarge(value: unknown, threshold = large): boolean {
  return (Array.isArray(value) && value.length > threshold) || sizeOf(value) > threshold;
}

/** Runs one step over `value` so that it cannot outlast the budget. */
export function stepOver<Result>(budget: Budget, value: unknown, step: () => Result): Result {
  return isLarge(value) ? budget.interruptible(step) : step();
}

/** Nothing can interrupt a search of one text for another, so one that could take seconds is not begun. */
function refuseEndlessSearch(budget: Budget, text: unknown, wanted: unknown): void {
  const length = sizeOf(wanted);
  if ((sizeOf(text) - length) * length > 500_000_000) budget.stop();
}

/** Holds a filter to the message's budget. Small values, which are nearly all, go straight through. */
export function budgeted(name: string, handler: Handler): Handler {
  if (instant.test(name)) return handler;
  const threshold = squared.test(name) ? largeWhenSquared : large;
  const [countsItems, isSearch, canNest] = [itemByItem, searches, nests].map((names) => names.test(name));
  return function (value, ...args) {
    const budget = budgetOf(this.context);
    budget.tick();
    const run = (): unknown => toValueSync(handler.call(this, value, ...args));
    const isCostly = countsItems
      ? args.some((arg) => isLarge(arg, largeWhenSquared))
      : isLarge(value, threshold) || args.some((arg) => isLarge(arg, threshold));
    if (isCostly && isSearch) refuseEndlessSearch(budget, value, args[0]);
    const result = isCostly ? budget.interruptible(run) : run();
    if (canNest && sizeOf(result) > limits.memory) throw new Error("The list is too large.");
    return result;
  };
}

type Comparison = (left: unknown, right: unknown, context: Context) => boolean;

function budgetedComparison(name: string): Comparison {
  const compare = defaultOperators[name] as Comparison;
  // Whether two values are equal is plain as soon as the smaller has been read.
  const readsSmaller = name === "==" || name === "!=";
  return (left, right, context) => {
    const isCostly = readsSmaller ? isLarge(right) && isLarge(left) : isLarge(left) || isLarge(right);
    if (!isCostly) return compare(left, right, context);
    const budget = budgetOf(context);
    if (name === "contains" && typeof left === "string") refuseEndlessSearch(budget, left, right);
    return budget.interruptible(() => toValueSync(compare(left, right, context)));
  };
}

export const operators: Operators = {
  ...defaultOperators,
  ...Object.fromEntries(
    ["==", "!=", "<", ">", "<=", ">=", "contains"].map((name) => [name, budgetedComparison(name)]),
  ),
};
