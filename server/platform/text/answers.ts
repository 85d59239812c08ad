import type { z } from "zod";

/** An answer's fields as a row has them: a time may be a date, and one of a few words may be any text. */
type Stored<Value> = Value extends string ? string | Date : Value extends string[] ? string[] : Value;

export type RowOf<Answer> = { [Field in keyof Answer]: Stored<Answer[Field]> };

/** The fields of `row` that `schema` names, and no others, with its dates as text. */
export function answerOf<Schema extends z.ZodObject>(
  schema: Schema,
  row: RowOf<z.output<Schema>>,
): z.output<Schema> {
  const fields = Object.keys(schema.shape).map((field) => {
    const value = (row as Record<string, unknown>)[field];
    return [field, value instanceof Date ? value.toISOString() : value];
  });
  return Object.fromEntries(fields) as z.output<Schema>;
}
