import type { DateTime } from "luxon";
import { type Queryable, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import { attributeWithin, type DateStyle, periodOf, readDateStyle } from "./dates.ts";
import { attributeName, type Condition, isDate, type Operator, type Scalar } from "./filter.ts";
import { attributeJson, attributeText, hasPart, isAscii, isOneOf, sampleValues, vote } from "./values.ts";

/** How one attribute writes its numbers. */
interface NumberStyle {
  /** 1,234 is a little over one. */
  decimalComma: boolean;
  /** What the author of a filter should know about the values. */
  notes: string[];
}

async function readNumberStyle(
  db: Queryable,
  name: string,
  values: string[],
  locale: string,
): Promise<NumberStyle> {
  const voted = vote(values, /\d,(\d\d?|\d{4,})\D*$|\.\d{3}[.,]/, /\d\.(\d\d?|\d{4,})\D*$|,\d{3}[.,]/);
  const decimalComma = voted ?? new Intl.NumberFormat(locale).format(0.5).includes(",");
  const ambiguous = voted === undefined && values.find((value) => /^[1-9]\d{0,2}[.,]\d{3}$/.test(value));
  const rows = await db.query<{ value: string; number: string | null }>(sql`
    select value, belfry.read_number(value, ${decimalComma})::text as number from unnest(${values}::text[]) value`);
  const unreadable = rows.find((row) => row.number === null);
  const guessed = rows.find((row) => row.value === ambiguous);
  const notes = [
    guessed && `In ${name}, “${guessed.value}” is read as ${guessed.number}, by the workspace's language.`,
    unreadable &&
      `Some values of ${name}, such as “${unreadable.value}”, are not numbers, and count as empty.`,
  ];
  return { decimalComma, notes: notes.filter((note) => note !== undefined) };
}

/** An attribute as `numeric`, or null. Plain numbers are nearly all there is, and skip the slow reader. */
function attributeNumber(name: string, { decimalComma }: NumberStyle): Sql {
  const text = attributeText(name);
  // Trimming the digits from its bytes takes less than half the time of a regular expression.
  const marks = sql`btrim(textsend(${text}), '0123456789')`;
  const withPoint = decimalComma ? sql`replace(${text}, ',', '.')` : text;
  return sql`case ${marks}
    when ${decimalComma ? "," : "."} then nullif(${withPoint}, '.')::varchar(100)::numeric
    when '' then nullif(${text}, '')::varchar(100)::numeric
    else case when jsonb_typeof(${attributeJson(name)}) = 'number' then ${text}::numeric
      else belfry.read_number(${text}, ${decimalComma}) end
  end`;
}

/** By attribute, for those that a filter compares as numbers or as dates. */
export interface Styles {
  numbers: Map<string, NumberStyle>;
  dates: Map<string, DateStyle>;
  /** What the author of the filter should know about its attributes. */
  notes: string[];
}

const signs: Partial<Record<Operator, string>> = { gt: ">", gte: ">=", lt: "<", lte: "<=" };
const truthWords = { true: ["true", "yes", "y", "1"], false: ["false", "no", "n", "0"] };

function comparesDates({ op, value }: Condition): boolean {
  return op.endsWith("Days") || ((op in signs || op === "eq" || op === "neq") && isDate(value));
}

export async function readStyles(db: Queryable, conditions: Condition[], locale: string): Promise<Styles> {
  const names = new Set(conditions.flatMap(({ field }) => attributeName(field) ?? []));
  const sample = await sampleValues(db, [...names]);
  const [numbers, dates] = [new Map<string, NumberStyle>(), new Map<string, DateStyle>()];
  for (const condition of conditions) {
    const name = attributeName(condition.field);
    if (!name) continue;
    const values = sample.get(name) ?? [];
    if (comparesDates(condition)) {
      if (!dates.has(name)) dates.set(name, await readDateStyle(db, name, values, locale));
    } else if (condition.op in signs || [condition.value].flat().some((item) => typeof item === "number")) {
      if (!numbers.has(name)) numbers.set(name, await readNumberStyle(db, name, values, locale));
    }
  }
  // A mistyped name would match nobody, and its opposite everyone.
  const unseen = [...sample].filter(([, values]) => values.length === 0);
  const notes = [
    ...unseen.map(
      ([name]) => `Few people, or none, have the attribute “${name}”. Check its spelling and letter case.`,
    ),
    ...[...numbers.values(), ...dates.values()].flatMap((style) => style.notes),
  ];
  return { numbers, dates, notes };
}

/** A list, such as tags, passes if any of its items is among `values`. Anything else must pass `otherwise`. */
function anyItem(name: string, values: Scalar[], otherwise: Sql): Sql {
  const text = attributeText(name);
  const items = JSON.stringify(values.flatMap((value) => [[String(value)], [value]]));
  // The first character is only a quick way to rule a list out.
  return sql`case when ascii(${text}) = ascii('[') and jsonb_typeof(${attributeJson(name)}) = 'array'
    then lower(${text})::jsonb @> any(array(select jsonb_array_elements(lower(${items})::jsonb)))
    else ${otherwise} end`;
}

/** Settles most values by their first character, so that they are fetched once and not lower-cased. */
function byInitial(name: string, sought: string, ifBracket: Sql, ifAlike: Sql): Sql {
  return sql`case ascii(${attributeText(name)}) when ascii('[') then ${ifBracket}
    when ascii(${sought.toLowerCase()}) then ${ifAlike} when ascii(${sought.toUpperCase()}) then ${ifAlike} end`;
}

function isAmong(name: string, values: Scalar[], style: NumberStyle | undefined): Sql {
  const numbers = values.filter((value) => typeof value === "number");
  const texts = values.flatMap((value) => {
    if (typeof value === "number") return [];
    return typeof value === "boolean" ? truthWords[`${value}`] : [value];
  });
  const asText = texts.length > 0 ? isOneOf(attributeText(name), texts) : sql`false`;
  const asNumber =
    style && numbers.length > 0
      ? sql`${attributeNumber(name, style)} = any(${numbers}::numeric[])`
      : sql`false`;
  const among = anyItem(name, values, sql`(${asText} or ${asNumber})`);
  const [first] = values;
  const isOneText = values.length === 1 && typeof first === "string" && isAscii(texts);
  return isOneText ? byInitial(name, first, among, asText) : among;
}

/** A positive condition on one attribute. It is null, never an error, for a value that cannot be read. */
export function attributeCondition(name: string, condition: Condition, now: DateTime, styles: Styles): Sql {
  const { op, value = [] } = condition;
  const [dates, numbers, sign] = [styles.dates.get(name), styles.numbers.get(name), signs[op]];
  if (dates && comparesDates(condition))
    return attributeWithin(name, periodOf(condition, now), now.zone.name, dates);
  if (numbers && sign) return sql`${attributeNumber(name, numbers)} ${raw(sign)} ${String(value)}::numeric`;
  if (op === "exists") return sql`${attributeText(name)} not in ('', '[]')`;
  if (op === "eq" || op === "in") return isAmong(name, [value].flat(), numbers);
  const found = hasPart(attributeText(name), op, String(value));
  return op === "contains" ? anyItem(name, [value].flat(), found) : found;
}
