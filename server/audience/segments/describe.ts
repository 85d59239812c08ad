// A filter in words. This file is pure, so the console may use it too.
import { type Entry, entryOf, fieldNames, testsFor } from "./comparisons.ts";
import { attributeName, type BuiltInField, type Condition, type Filter, membersOf } from "./filter.ts";

export interface Names {
  lists: { key: string; name: string }[];
  campaigns: { id: number; name: string }[];
}

/** The lists or campaigns that a condition can name, by key or id. */
export function namesFor(entry: Entry, names: Names | undefined): Map<string, string> {
  if (entry === "lists") return new Map(names?.lists.map(({ key, name }) => [key, name]));
  return new Map(entry === "campaigns" ? names?.campaigns.map(({ id, name }) => [String(id), name]) : []);
}

/** A condition on one list, as the same condition on several. */
export function withListOfValues(condition: Condition): Condition {
  const { op, value } = condition;
  if (entryOf(condition) !== "lists" || Array.isArray(value)) return condition;
  return { ...condition, op: op === "eq" ? "in" : "notIn", value: [String(value)] };
}

function describeValue(entry: Entry, { value = [] }: Condition, names: Names | undefined): string {
  if (entry === "days")
    return `${Number(value).toLocaleString("en")} ${Number(value) === 1 ? "day" : "days"}`;
  if (entry === "boolean") return value ? "yes" : "no";
  const known = namesFor(entry, names);
  return [value]
    .flat()
    .map((item) => known.get(String(item)) ?? item)
    .join(", ");
}

/** Such as "plan is Pro and (spend is more than 100 or Opened something, ever)". */
export function describeFilter(filter: Filter, names: Names | undefined): string {
  if (!("field" in filter)) {
    const parts = membersOf(filter).map((member) =>
      "field" in member ? describeFilter(member, names) : `(${describeFilter(member, names)})`,
    );
    return "all" in filter ? parts.join(" and ") || "Everyone" : parts.join(" or ") || "Nobody";
  }
  const condition = withListOfValues(filter);
  const { field, op } = condition;
  const entry = entryOf(condition);
  const test = Object.values(testsFor(field))
    .flat()
    .find((candidate) => candidate.op === op && candidate.entry === entry);
  const subject =
    field === "list" ? "Recipient" : (attributeName(field) ?? fieldNames[field as BuiltInField]);
  return [subject, test?.label, describeValue(entry, condition, names)].filter(Boolean).join(" ");
}
