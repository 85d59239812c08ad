import type { z } from "zod";
import { BelfryError, type FieldProblem, invalidField } from "./errors.ts";

const maxNesting = 32;
const maxProblems = 20;

/** Refuses what Postgres cannot store as text or JSON, and nesting that no real input has. */
export function checkStorable(value: unknown, path: string[]): void {
  if (typeof value === "string") {
    if (value.includes("\0") || !value.isWellFormed()) {
      throw invalidField(path.join("."), "Holds a NUL or half of a surrogate pair, which is not text.");
    }
  } else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value)) {
    if (path.length >= maxNesting) {
      throw invalidField(path.slice(0, 2).join("."), `Is nested more than ${maxNesting} levels deep.`);
    }
    for (const [key, member] of Object.entries(value)) {
      checkStorable(key, path);
      path.push(key);
      checkStorable(member, path);
      path.pop();
    }
  }
}

function describe(issue: z.core.$ZodIssue): FieldProblem[] {
  const path = issue.path.map(String);
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({ field: [...path, key].join("."), message: "Unknown field." }));
  }
  if (issue.code === "invalid_union") {
    // When the value has the type of exactly one alternative, that one's complaint is the useful one.
    const [fitting, other] = issue.errors.filter(
      (issues) => !issues.some((inner) => inner.code === "invalid_type" && inner.path.length === 0),
    );
    if (fitting && !other) {
      return fitting.flatMap((inner) => describe({ ...inner, path: [...issue.path, ...inner.path] }));
    }
  }
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  return [{ field: path.join("."), message }];
}

const countedIn: Record<string, string> = { string: " characters", array: " items", number: "", int: "" };

const kinds: Record<string, string> = {
  number: "a number",
  int: "a whole number",
  string: "text",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
  email: "an email address, such as name@example.com",
  url: "a full address, such as https://example.com",
  date: "a date, such as 2030-01-31",
  time: "a time, such as 09:00",
  datetime: "a date and time, such as 2030-01-31T09:00:00Z",
};

function wantedBy(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") return kinds[issue.expected];
  if (issue.code === "invalid_format") return kinds[issue.format];
  if (issue.code !== "invalid_value") return undefined;
  const values = issue.values.map((value) => (typeof value === "string" ? `"${value}"` : String(value)));
  return values.length > 1 ? `one of ${values.join(", ")}` : values[0];
}

/** Sentences for the commonest faults, which a form shows beside its fields. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "Required.";
  const wanted = wantedBy(issue);
  if (wanted) return `Use ${wanted}.`;
  if ((issue.code !== "too_small" && issue.code !== "too_big") || issue.exact) return undefined;
  const unit = countedIn[issue.origin];
  if (unit === undefined) return undefined;
  if (issue.code === "too_big") {
    return `Use ${issue.inclusive ? "at most" : "less than"} ${issue.maximum.toLocaleString("en", { maximumFractionDigits: 10 })}${unit}.`;
  }
  if (unit !== "" && issue.minimum === 1) return "Must not be empty.";
  return `Use ${issue.inclusive ? "at least" : "more than"} ${issue.minimum.toLocaleString("en", { maximumFractionDigits: 10 })}${unit}.`;
}

// zod adds `async` to a copy of this, which is far cheaper when the field is already there.
const wording = { error: plainWords, async: false };

/** The inputs of batches, in which one item's unstorable text must not refuse the rest. */
export const checkedByItem = new WeakSet<z.ZodType>();

/** Parses `given`, or throws an error that names each field at fault. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  if (!checkedByItem.has(schema)) checkStorable(given, []);
  const result = schema.safeParse(given, wording);
  if (result.success) return result.data;
  const problems = result.error.issues.flatMap(describe).slice(0, maxProblems);
  const sentences = problems.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  throw new BelfryError("invalid", sentences.slice(0, 3).join(" "), problems);
}

/** As `parseInput`, with the error as a value. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
): z.output<Schema> | BelfryError {
  try {
    return parseInput(schema, given);
  } catch (error) {
    if (error instanceof BelfryError) return error;
    throw error;
  }
}
