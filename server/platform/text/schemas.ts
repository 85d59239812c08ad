import { z } from "zod";
import { type ErrorCode, errorStatuses } from "../base/errors.ts";

/** The name a user gives a thing, by which programs and addresses refer to it. */
export const keySchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,99}$/, "Use up to 100 letters, digits, dots, dashes and underscores.");

export const createOnlySchema = z
  .boolean()
  .optional()
  .describe("Refuses a key or an address that is taken, instead of changing what has it.");

/** A time in an answer. */
export const timestampSchema = z.iso.datetime();

/** A time in a request. */
export const instantSchema = z.iso
  .datetime({ offset: true, error: "Use ISO 8601 with an offset, such as 2027-03-01T09:00:00+01:00." })
  .transform((text) => new Date(text))
  .refine(
    (time) => time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999,
    "Use a year from 1970 to 9999.",
  );

/** The answer to a refused request, and the result of a batch's refused item. */
export const errorSchema = z.object({
  error: z.object({
    code: z.enum(Object.keys(errorStatuses) as ErrorCode[]),
    message: z.string().describe("What went wrong, and what to do next. Its wording may change."),
    details: z
      .array(z.object({ field: z.string().describe("A path such as `to.email`."), message: z.string() }))
      .optional(),
    requestId: z.string(),
  }),
});

/** A value that is checked elsewhere, and that the OpenAPI document describes by that component. */
export function documentedAs<Value>(component: string): z.ZodType<Value, Value> {
  return z.unknown().meta({ $ref: `#/components/schemas/${component}` }) as z.ZodType<Value, Value>;
}

export const noInput = z.strictObject({}).optional();
export const noOutput = z.void();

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
