import { containing, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Operator } from "./filter.ts";

/** A name with dots is a path into nested objects, unless a spreadsheet's column had just that name. */
function attribute(name: string, step: string, path: string): Sql {
  const direct = sql`(r.attributes ${raw(step)} ${name}::text)`;
  if (!name.includes(".")) return direct;
  return sql`coalesce(${direct}, r.attributes ${raw(path)} ${name.split(".")}::text[])`;
}

export function attributeText(name: string): Sql {
  return attribute(name, "->>", "#>>");
}

export function attributeJson(name: string): Sql {
  return attribute(name, "->", "#>");
}

export function isAscii(texts: string[]): boolean {
  return texts.every((text) => /^[ -~]*$/.test(text));
}

/** Folding the case of ASCII alone is much quicker, and is enough when all that is sought is ASCII. */
function caseFolding(text: Sql, sought: string[]): Sql {
  return isAscii(sought) ? sql`(${text} collate "C")` : text;
}

/** Whether `text` is one of `sought`, in any letter case. */
export function isOneOf(text: Sql, sought: string[]): Sql {
  // Postgres folds both sides, since JavaScript folds a few letters differently.
  const lowered = sql`lower(${JSON.stringify(sought)})`;
  const choices = sql`array(select jsonb_array_elements_text(${lowered}::jsonb))`;
  return sql`lower(${caseFolding(text, sought)}) = any(${choices})`;
}

/** Whether `text` contains, starts with or ends with `sought`, in any letter case. */
export function hasPart(text: Sql, op: Operator, sought: string): Sql {
  const pattern = containing(sought).slice(op === "startsWith" ? 1 : 0, op === "endsWith" ? -1 : undefined);
  return sql`${caseFolding(text, [sought])} ilike ${pattern}`;
}
