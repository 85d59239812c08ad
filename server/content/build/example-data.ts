import { isRecord } from "#server/platform/base/merge.ts";
import { eachItem, type Use } from "../liquid/uses.ts";

const placeholder = "…";
const maxListLength = 100;

/** A copy of `value` that has something at `path`. */
function filled(value: unknown, [key, ...rest]: Use["path"]): unknown {
  if (key === undefined) return value ?? placeholder;
  if (typeof key === "number") {
    const list: unknown[] = Array.isArray(value) ? value : [];
    const length = Math.max(list.length, Math.min(key < 0 ? -key : key + 1, maxListLength));
    return Array.from({ length }, (_, index) => filled(list[index], rest));
  }
  // As with a list's `size`: the sample knows better.
  if (value != null && !isRecord(value)) return value;
  const fields = value ?? {};
  return { ...fields, [key]: filled(Object.hasOwn(fields, key) ? fields[String(key)] : undefined, rest) };
}

/** The sample, with a placeholder for each value that a send must have and the sample lacks. */
export function exampleData(uses: Use[], sample: Record<string, unknown> = {}): Record<string, unknown> {
  return uses
    .filter(({ path, needed }) => path[0] === "data" && needed === "always" && !path.includes(eachItem))
    .reduce((data, { path }) => filled(data, path.slice(1)) as typeof data, sample);
}
