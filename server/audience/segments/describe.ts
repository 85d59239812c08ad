// A filter in words. This file is pure, so the console may use it too.
import {
  attributeName,
  type BuiltInField,
  type Condition,
  type Filter,
  isDate,
  kindOfField,
  membersOf,
  type Operator,
} from "./filter.ts";

/** How a condition's value is entered. */
export type Entry =
  "text" | "texts" | "number" | "date" | "days" | "boolean" | "lists" | "campaigns" | "none";

/** One line of the menu of comparisons. */
export interface Test {
  op: Operator;
  entry: Entry;
  label: string;
}

function tests(entry: Entry, labels: Partial<Record<Operator, string>>): Test[] {
  return Object.entries(labels).map(([op, label]) => ({ op: op as Operator, entry, label }));
}

const text = [
  ...tests("text", { eq: "is", neq: "is not" }),
  ...tests("texts", { in: "is one of", notIn: "is none of" }),
  ...tests("text", {
    contains: "contains",
    notContains: "does not contain",
    startsWith: "starts with",
    endsWith: "ends with",
  }),
];
const number = tests("number", {
  gt: "is more than",
  gte: "is at least",
  lt: "is less than",
  lte: "is at most",
  eq: "equals",
  neq: "does not equal",
});
const past = [
  ...tests("days", { withinDays: "is in the last", notWithinDays: "is not in the last" }),
  ...tests("date", {
    gt: "is after",
    gte: "is on or after",
    lt: "is before",
    lte: "is on or before",
    eq: "is on",
    neq: "is not on",
  }),
];
const date = [...past, ...tests("days", { withinNextDays: "is in the next" })];
const boolean = tests("boolean", { eq: "is set to", neq: "is not set to" });
const presence = tests("none", { exists: "has a value", notExists: "is empty" });

const testsByKind = {
  text: { "": [...text, ...presence] },
  date: { "": past },
  flag: { "": boolean },
  attribute: { Text: text, Number: number, Date: date, "Yes or no": boolean, Anything: presence },
  list: {
    "": [
      ...tests("lists", { in: "is subscribed to", notIn: "is not subscribed to" }),
      ...tests("none", { exists: "is on any list", notExists: "is on no list" }),
    ],
  },
  engagement: {
    "": [
      ...tests("days", { withinDays: "something in the last", notWithinDays: "nothing in the last" }),
      ...tests("campaigns", { in: "the campaign", notIn: "not the campaign" }),
      ...tests("none", { exists: "something, ever", notExists: "nothing, ever" }),
    ],
  },
};

/** The comparisons that suit a field, under their headings. */
export function testsFor(field: string): Record<string, Test[]> {
  return testsByKind[kindOfField(field) ?? "attribute"];
}

export function entryOf({ field, op, value }: Condition): Entry {
  const kind = kindOfField(field);
  if (op === "exists" || op === "notExists") return "none";
  if (op.endsWith("Days")) return "days";
  if (kind === "list") return "lists";
  if (kind === "engagement") return "campaigns";
  if (Array.isArray(value)) return "texts";
  if (kind === "text" || !number.some((test) => test.op === op)) return "text";
  if (typeof value === "boolean") return "boolean";
  if (isDate(value)) return "date";
  return typeof value === "number" || (op !== "eq" && op !== "neq") ? "number" : "text";
}

export const fieldNames: Record<BuiltInField, string> = {
  email: "Email address",
  phone: "Phone number",
  name: "Name",
  locale: "Language",
  timeZone: "Time zone",
  id: "Recipient id",
  createdAt: "Date added",
  list: "List",
  leftMarketing: "Left all marketing",
  received: "Received",
  opened: "Opened",
  clicked: "Clicked",
};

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
