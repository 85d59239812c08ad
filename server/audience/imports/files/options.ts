import { z } from "zod";
import { normalizing } from "#server/platform/text/locale.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { countrySchema } from "#server/channels/messages/addresses.ts";
import { listNameSchema } from "../../recipients/lists.ts";
import { answerWords, fileStatuses, formats, limits, targets } from "./vocabulary.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

function normalizeEncoding(label: string): string | undefined {
  return unlessThrows(() => new TextDecoder(label).encoding);
}

export const columnSchema = z.object({
  header: z.string(),
  target: z.enum(targets),
  /** Its name, if the column is an attribute. */
  attribute: z.string(),
  format: z.enum(formats),
  /** The latest date that a two-digit year can mean. */
  latest: z.string().optional(),
  /** An attribute that holds only yes and no, and so might have been meant as consent. */
  yesNo: z.boolean().optional(),
  /** It says who takes marketing, and is kept as an attribute too. */
  alsoAttribute: z.boolean().optional(),
  /** An opt-in column whose empty cells are refusals. */
  emptyIsNo: z.boolean().optional(),
  /** A column of consent whose other words, such as "weekly", count as yes. */
  otherIsYes: z.boolean().optional(),
});
export type Column = z.output<typeof columnSchema>;

/** Everything but `list` is worked out from the file when it is left out. */
export const optionFields = {
  list: keySchema.nullish(),
  listName: listNameSchema.nullish().describe("For a `list` that has to be made. The default is its key."),
  /** What everyone in the file is at least. `suppressed` blocks their addresses and adds no recipient. */
  status: z.enum(fileStatuses).optional(),
  defaultCountry: countrySchema.optional(),
  encoding: normalizing(normalizeEncoding, "Use an encoding's name, such as windows-1252.").optional(),
  dates: z.enum(answerWords.dates).optional(),
  years: z.enum(answerWords.years).optional().describe("The century of two-digit years."),
  numbers: z.enum(answerWords.numbers).optional(),
  ids: z
    .enum(answerWords.ids)
    .optional()
    .describe(
      "`samePeople` lets a row replace the name and address of whoever has its id. `ignore` matches by address.",
    ),
  quotes: z
    .enum(answerWords.quotes)
    .optional()
    .describe(
      "Whether quotation marks around what look like several rows are only `text`, or make one `cell`.",
    ),
  emptyConsent: z
    .enum(answerWords.emptyConsent)
    .optional()
    .describe("What an empty cell of an opt-in column means."),
  sheet: z.string().max(100).optional(),
  columns: z
    .array(
      z.strictObject({
        /** Its header, or its number counting from 1. */
        column: z.union([z.string().max(200), z.int().min(1)]),
        target: z.enum(targets).optional(),
        attribute: z.string().trim().min(1).max(200).optional(),
        format: z.enum(formats).optional(),
      }),
    )
    .max(limits.columns)
    .optional(),
};
export type Options = z.output<z.ZodObject<typeof optionFields>>;

export const questionSchema = z.object({
  message: z.string(),
  answers: z.array(
    z.object({
      label: z.string(),
      options: z.record(z.string(), z.unknown()).describe("To start the import with."),
    }),
  ),
});
