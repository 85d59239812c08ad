// What a segment's filter may say. This file is pure, so the console may use it too.
import { z } from "zod";

export const filterLimits = { depth: 5, conditions: 50, values: 1000, text: 500, days: 36_500 } as const;

/** Each matches exactly those whom the other does not, so also people with no value. */
export const opposites = {
  neq: "eq",
  notIn: "in",
  notContains: "contains",
  notExists: "exists",
  notWithinDays: "withinDays",
} as const;

const presence = ["exists", "notExists"] as const;
const choice = ["eq", "neq", "in", "notIn"] as const;
const search = ["contains", "notContains", "startsWith", "endsWith"] as const;
const order = ["gt", "gte", "lt", "lte"] as const;
const recency = ["withinDays", "notWithinDays"] as const;

const operators = [...choice, ...search, ...order, ...recency, "withinNextDays", ...presence] as const;
export type Operator = (typeof operators)[number];

const operatorsByKind = {
  text: [...choice, ...search, ...presence],
  date: ["eq", "neq", ...order, ...recency],
  attribute: operators,
  list: [...choice, ...presence],
  engagement: [...recency, "in", "notIn", ...presence],
  flag: ["eq", "neq"],
} as const satisfies Record<string, readonly Operator[]>;
type FieldKind = keyof typeof operatorsByKind;

const fieldKinds = {
  id: "text",
  email: "text",
  phone: "text",
  name: "text",
  locale: "text",
  timeZone: "text",
  createdAt: "date",
  list: "list",
  received: "engagement",
  opened: "engagement",
  clicked: "engagement",
  leftMarketing: "flag",
} as const satisfies Record<string, FieldKind>;
export type BuiltInField = keyof typeof fieldKinds;

export type Scalar = string | number | boolean;

export interface Condition {
  field: string;
  op: Operator;
  value?: Scalar | (string | number)[];
}
export type Filter = { all: Filter[] } | { any: Filter[] } | Condition;

export function attributeName(field: string): string | undefined {
  return /^attributes\.(.+)$/s.exec(field)?.[1];
}

export function kindOfField(field: string): FieldKind | undefined {
  if (attributeName(field)) return "attribute";
  return Object.hasOwn(fieldKinds, field) ? fieldKinds[field as BuiltInField] : undefined;
}

export function membersOf(group: Exclude<Filter, Condition>): Filter[] {
  return "all" in group ? group.all : group.any;
}

export function conditionsOf(filter: Filter): Condition[] {
  return "field" in filter ? [filter] : membersOf(filter).flatMap(conditionsOf);
}

/** The keys of the lists that a filter names. */
export function listsIn(filter: Filter): string[] {
  return conditionsOf(filter)
    .flatMap(({ field, value = [] }) => (field === "list" ? value : []))
    .map(String);
}

function depthOf(filter: Filter): number {
  return "field" in filter ? 0 : 1 + Math.max(0, ...membersOf(filter).map(depthOf));
}

const dateSchema = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

export function isDate(value: unknown): value is string {
  return dateSchema.safeParse(value).success && String(value) >= "1000" && String(value) < "9999";
}

function isNumber(value: unknown): boolean {
  return typeof value === "number" || (typeof value === "string" && /^-?\d{1,30}(\.\d{1,30})?$/.test(value));
}

function isCount(value: unknown, max: number): boolean {
  return isNumber(value) && Number.isInteger(Number(value)) && Number(value) >= 0 && Number(value) <= max;
}

function problemWithValue(kind: FieldKind, { op, value }: Condition): string | false {
  if (op === "exists" || op === "notExists") return value !== undefined && `"${op}" takes no value.`;
  if (value === undefined || value === "") return "Required.";
  if (op.endsWith("Days")) return !isCount(value, filterLimits.days) && "Use a whole number of days.";
  if (op === "in" || op === "notIn") {
    if (!Array.isArray(value) || value.length === 0) return "Use a list of at least one value.";
    return kind === "engagement" && !value.every((id) => isCount(id, 2 ** 31 - 1)) && "Use campaigns' ids.";
  }
  if (Array.isArray(value)) return `"${op}" takes one value. For several, use "in".`;
  if (kind === "flag") return typeof value !== "boolean" && "Use true or false.";
  if (kind === "date") return !isDate(value) && "Use a date, such as 2027-03-01.";
  const ordered = order.some((candidate) => candidate === op);
  return ordered && !isNumber(value) && !isDate(value) && "Use a number, or a date such as 2027-03-01.";
}

/** What is wrong with a condition, and in which of its parts. */
export function problemWith(condition: Condition): { part: keyof Condition; message: string } | undefined {
  const kind = kindOfField(condition.field);
  const fields = Object.keys(fieldKinds).join(", ");
  if (!kind) return { part: "field", message: `Use attributes.NAME, or one of ${fields}.` };
  const allowed: readonly Operator[] = operatorsByKind[kind];
  if (!allowed.includes(condition.op)) {
    return { part: "op", message: `With ${condition.field}, use one of ${allowed.join(", ")}.` };
  }
  const message = problemWithValue(kind, condition);
  return message ? { part: "value", message } : undefined;
}

const text = z.string().trim().max(filterLimits.text);
const members = z.lazy(() => z.array(nodeSchema).max(filterLimits.conditions));

// One object rather than a union of three, so that an error names the part at fault.
export const nodeSchema: z.ZodType = z
  .strictObject({
    all: members.optional(),
    any: members.optional(),
    field: z.string().max(filterLimits.text).optional(),
    op: z.enum(operators).optional(),
    value: z
      .union([text, z.number(), z.boolean(), z.array(z.union([text, z.number()])).max(filterLimits.values)])
      .optional(),
  })
  .superRefine(({ all, any, field, op, value }, check) => {
    const shapes = [all, any, field ?? op ?? value].filter((part) => part !== undefined);
    if (shapes.length !== 1) return check.addIssue("Use {all: […]}, {any: […]} or {field, op, value}.");
    if (all ?? any) return;
    const problem = op
      ? problemWith({ field: field ?? "", op, value })
      : { part: "op", message: "Required." };
    if (problem) check.addIssue({ code: "custom", path: [problem.part], message: problem.message });
  });

const whenWellFormed = { when: ({ issues }: z.core.ParsePayload): boolean => issues.length === 0 };

export const filterSchema = (nodeSchema as z.ZodType<Filter, Filter>)
  .refine((filter) => depthOf(filter) <= filterLimits.depth, {
    error: `Groups may be nested ${filterLimits.depth} deep at most.`,
    ...whenWellFormed,
  })
  .refine((filter) => conditionsOf(filter).length <= filterLimits.conditions, {
    error: `A filter may have ${filterLimits.conditions} conditions at most.`,
    ...whenWellFormed,
  });
