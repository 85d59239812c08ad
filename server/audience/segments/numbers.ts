import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { attributeJson, attributeText, vote } from "./values.ts";

/** How one attribute writes its numbers. */
export interface NumberStyle {
  /** 1,234 is a little over one. */
  decimalComma: boolean;
  /** What the author of a filter should know about the values. */
  notes: string[];
}

export async function readNumberStyle(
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
export function attributeNumber(name: string, { decimalComma }: NumberStyle): Sql {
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
