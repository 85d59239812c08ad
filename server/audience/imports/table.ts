import { BelfryError } from "#server/platform/base/errors.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { recentAttributes } from "../recipients/recipients.ts";
import { identityTargets } from "./files/headers.ts";
import { type Analysis, analyse } from "./columns/layout.ts";
import type { Options } from "./files/options.ts";
import type { RawRow, Sheet } from "./files/sheet.ts";
import type { StoredFile } from "./files/upload.ts";

const sampleRows = 2000;
const sampleCharacters = 2 ** 21;
const maxSheets = 30;

/** Goes by what the file holds, whatever it is called. */
export async function openSheets(file: StoredFile, options: Options): Promise<Sheet[]> {
  const first = await file.read(0, 4).next();
  const signature = first.done ? "" : first.value.toString("hex");
  if (signature === "504b0304") return (await import("./files/xlsx.ts")).openWorkbook(file);
  if (signature === "d0cf11e0") {
    throw new BelfryError(
      "invalid",
      "This is an old .xls workbook, or one with a password. Save it as .xlsx or CSV, without a password.",
    );
  }
  return [await (await import("./files/csv.ts")).openCsv(file, options)];
}

interface Sampled {
  sample: RawRow[];
  /** The sheet has no rows beyond the sample. */
  whole: boolean;
}

async function sampleOf(sheet: Sheet): Promise<Sampled> {
  const sample: RawRow[] = [];
  let characters = 0;
  for await (const { rows } of sheet.read()) {
    for (const row of rows) {
      const length = row.cells.join("").length;
      if (length === 0 && !row.fault) continue;
      if (sample.length >= sampleRows || characters > sampleCharacters) return { sample, whole: false };
      sample.push(row);
      characters += length;
    }
  }
  return { sample, whole: true };
}

export type Table = Analysis & Sampled;

/** Finds the sheet with the people, and what its columns are. */
export async function findTable(
  db: Queryable,
  sheets: Sheet[],
  options: Options,
  today: Date,
): Promise<Table> {
  const names = (some: (string | null)[]): string => some.map((name) => `"${name}"`).join(", ");
  const wanted = options.sheet?.toLowerCase();
  const candidates = sheets.filter(({ name }) => !wanted || name === null || name.toLowerCase() === wanted);
  const knownAttributes = await recentAttributes(db);
  const tables: Table[] = [];
  for (const sheet of candidates.slice(0, maxSheets)) {
    const { sample, whole } = await sampleOf(sheet);
    tables.push({ ...analyse(sheet.name, sample, options, { knownAttributes, today }), sample, whole });
  }
  const withPeople = tables.filter(({ layout }) =>
    layout.columns.some(({ target }) => identityTargets.includes(target)),
  );
  const table = withPeople[0] ?? tables[0];
  if (!table) {
    const all = names(sheets.map(({ name }) => name));
    throw new BelfryError("invalid", `The workbook has no sheet "${options.sheet}". It has ${all}.`);
  }
  if (withPeople.length > 1) {
    const all = names(withPeople.map(({ layout }) => layout.sheet));
    // What is open about one sheet can wait until it is chosen.
    table.questions = [
      {
        message: `Several sheets hold people: ${all}. Which is to be imported?`,
        answers: withPeople.map(({ layout: { sheet } }) => ({
          label: `"${sheet}"`,
          options: { sheet: sheet ?? "" },
        })),
      },
    ];
  }
  return table;
}
