import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { entryReader, lacksCountry } from "./columns/entries.ts";
import { forecast } from "./forecast.ts";
import { requireDraft, settleOptions } from "./imports.ts";
import { inspect, openSheets } from "./inspect.ts";
import { columnSchema, optionFields, questionSchema } from "./files/options.ts";
import { inWords } from "./columns/questions.ts";
import { openFile } from "./files/upload.ts";
import { cleanCell } from "./columns/values.ts";
import { fileStatuses, statuses } from "./files/vocabulary.ts";
import { recipientSchema } from "../people/fields.ts";

const rowsShown = 5;
const examplesShown = 3;

const previewSchema = z.object({
  sheets: z.array(z.string()),
  sheet: z.string().nullable(),
  status: z.enum(fileStatuses),
  defaultCountry: z.string().nullable(),
  columns: z.array(columnSchema.extend({ examples: z.array(z.string()) })),
  /** While there is one, the import would fail. */
  questions: z.array(questionSchema),
  /** The same, as sentences. */
  problems: z.array(z.string()),
  /** What would become of the file's first rows. */
  sample: z.object({
    rows: z.number(),
    /** Whether the file has no more rows than these. */
    whole: z.boolean(),
    /** How many people would have each status afterwards, with what they have refused before. */
    statuses: z.partialRecord(z.enum(statuses), z.number()),
    duplicates: z.number(),
    rejected: z.number(),
    /** The phone number of a rejected row that cannot be read without `defaultCountry`. */
    nationalPhone: z.string().nullable(),
    errors: z.array(z.object({ row: z.number(), message: z.string() })),
    people: z.array(
      recipientSchema
        .omit({ guest: true, createdAt: true, updatedAt: true })
        .extend({ row: z.number(), id: z.string().nullable(), status: z.enum(statuses) }),
    ),
  }),
});
type Preview = z.output<typeof previewSchema>;

/** Reads a draft's first rows with the importing code, and changes nothing. */
export const previewImport = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: z.string(), ...optionFields }),
  output: previewSchema,
  audit: { none: "It changes nothing." },
  async run(ctx, { id, ...given }): Promise<Preview> {
    const draft = await requireDraft(ctx.db, id);
    const options = await settleOptions(ctx.db, draft, given);
    const sheets = await openSheets(openFile(ctx.db, id, draft.bytes), options);
    const { layout, questions, sample, whole } = await inspect(ctx, draft, sheets, options);

    const read = entryReader(layout, options);
    const results = sample.flatMap((row) => read(row) ?? []);
    const entries = results.filter((result) => "change" in result);
    const { people, duplicates, rejections } = await forecast(ctx, entries, options);
    const errors = [...results, ...rejections]
      .flatMap(({ row, fault }) => (fault ? { row, message: fault } : []))
      .toSorted((one, other) => one.row - other.row);
    const counts: Preview["sample"]["statuses"] = {};
    for (const { status } of people) counts[status] = (counts[status] ?? 0) + 1;
    const phoneColumn = layout.columns.findIndex(({ target }) => target === "phone");
    const nationalPhone = results
      .flatMap(({ cells, fault }) => (fault ? cleanCell(cells[phoneColumn] ?? "") : []))
      .find((cell) => lacksCountry(cell, options));
    const examplesOf = (index: number): string[] =>
      [...new Set(results.map(({ cells }) => cleanCell(cells[index] ?? "").slice(0, 100)))]
        .filter(Boolean)
        .slice(0, examplesShown);

    return {
      sheets: sheets.flatMap(({ name }) => name ?? []),
      sheet: layout.sheet,
      status: options.status ?? "subscribed",
      defaultCountry: options.defaultCountry ?? null,
      columns: layout.columns.map((column, index) => Object.assign(column, { examples: examplesOf(index) })),
      questions,
      problems: questions.map((question) => inWords(question)),
      sample: {
        rows: results.length,
        whole,
        statuses: counts,
        duplicates,
        rejected: errors.length,
        nationalPhone: nationalPhone?.slice(0, 50) ?? null,
        errors: errors.slice(0, rowsShown),
        people: people.slice(0, rowsShown).map(({ row, change, status }) => ({
          row,
          id: change.id ?? null,
          email: change.email ?? null,
          phone: change.phone ?? null,
          name: change.name ?? change.defaults?.name ?? null,
          locale: change.locale ?? null,
          timeZone: change.timeZone ?? null,
          attributes: change.attributes ?? {},
          status,
        })),
      },
    };
  },
});
