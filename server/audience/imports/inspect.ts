// Gathers every question about a file. The preview and the import itself both come here, and nothing is written.
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { speaksOfLeaving } from "./columns/consent-words.ts";
import { askOfIds } from "./columns/ids.ts";
import { findNamesake, type ImportRow } from "./store.ts";
import type { Options } from "./files/options.ts";
import type { Question } from "./columns/questions.ts";
import { type RawRow, type Sheet, unreadable } from "./files/sheet.ts";
import { strayQuote } from "./files/stray-quotes.ts";
import { consentTargets } from "./files/vocabulary.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { recentAttributes } from "../recipients/recipients.ts";
import { identityTargets } from "./files/headers.ts";
import { analyse, type Analysis } from "./columns/layout.ts";
import type { StoredFile } from "./files/upload.ts";

const previewBytes = 2 ** 21;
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

interface Table extends Analysis {
  sample: RawRow[];
  /** The sheet has no rows beyond the sample. */
  whole: boolean;
}

async function sampleOf(sheet: Sheet): Promise<Omit<Table, keyof Analysis>> {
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

/** Finds the sheet with the people, and what its columns are. */
async function findTable(db: Queryable, sheets: Sheet[], options: Options, today: Date): Promise<Table> {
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
    const answers = withPeople.map(({ layout: { sheet } }) => ({
      label: `"${sheet}"`,
      options: { sheet: sheet ?? "" },
    }));
    table.questions = [{ message: `Several sheets hold people: ${all}. Which is to be imported?`, answers }];
  }
  return table;
}

async function askOfEncoding(sheet: Sheet, { layout }: Table, bytes: number): Promise<Question | undefined> {
  // UTF-16 with no mark at its start is valid UTF-8, with a NUL beside each letter.
  const isWide = layout.columns.some(({ header }) => header.split(unreadable).length > header.length / 2 + 1);
  if (isWide && sheet.findUnreadable) {
    return {
      message: "The file is not UTF-8, and looks like UTF-16.",
      answers: [
        { label: "It is from Windows", options: { encoding: "utf-16le" } },
        { label: "It is big-endian", options: { encoding: "utf-16be" } },
      ],
    };
  }
  const line = await sheet.findUnreadable?.(bytes);
  if (line === undefined) return undefined;
  return {
    message: `Line ${line} has characters that are not UTF-8. Which encoding is the file in? If it is neither of these, choose another, or save the file as CSV UTF-8.`,
    answers: [
      { label: "Western European, as Excel saves it", options: { encoding: "windows-1252" } },
      { label: "UTF-8, keeping the damaged characters", options: { encoding: "utf-8" } },
    ],
  };
}

/** The first run of rows that stray quotation marks may have joined. */
async function findJoined(pieces: AsyncIterable<RawRow[]> | RawRow[][]): Promise<RawRow[]> {
  const joined: RawRow[] = [];
  for await (const rows of pieces) {
    for (const row of rows) {
      if (row.fault === strayQuote) joined.push(row);
      else if (joined.length > 0 && row.cells.some(Boolean)) return joined;
    }
  }
  return joined;
}

function askOfQuotes(joined: RawRow[]): Question | undefined {
  if (joined.length === 0) return undefined;
  const [first, last] = [joined[0], joined.at(-1)];
  return {
    message: `A quotation mark (") opens in row ${first?.row} and closes in row ${last?.row}, which makes one cell of what look like several people. Are these separate rows?`,
    answers: [
      { label: "Yes, the marks are only text", options: { quotes: "text" } },
      { label: "No, it is one cell of several lines", options: { quotes: "cell" } },
    ],
  };
}

function askOfFileName(fileName: string | null, table: Table, { status }: Options): Question | undefined {
  const rowsSay = table.layout.columns.some(({ target }) => consentTargets.includes(target));
  if (status || rowsSay || !fileName || !speaksOfLeaving(fileName)) return undefined;
  return {
    message: `The file is named "${fileName}", and no column says who left. Have all of these people unsubscribed?`,
    answers: [
      { label: "Yes, they must get no marketing", options: { status: "unsubscribed" } },
      { label: "No, they are subscribers", options: { status: "subscribed" } },
    ],
  };
}

async function askOfList(db: Queryable, options: Options): Promise<Question | undefined> {
  const namesake = await findNamesake(db, options);
  if (!namesake) return undefined;
  return {
    message: `There is already a list named "${namesake.name}". A second one would not know who left the first. Use that list, or give the new one another name.`,
    answers: [{ label: `Add them to "${namesake.name}"`, options: { list: namesake.key } }],
  };
}

async function* rowsOf(sheet: Sheet, stopping: AbortSignal): AsyncGenerator<RawRow[]> {
  for await (const { rows } of sheet.read()) {
    stopping.throwIfAborted();
    yield rows;
  }
}

async function anyoneHasId(db: Queryable): Promise<boolean> {
  const found = await db.query(
    sql`select from belfry.recipients where external_id is not null order by external_id limit 1`,
  );
  return found.length > 0;
}

/**
 * Looks at the file's first rows. Given `toEnd`, it checks the encoding, the quotation marks and the ids of all the
 * others too. `about` is the ids and addresses that the questions name.
 */
export async function inspect(
  { db }: Ctx,
  job: ImportRow,
  sheets: Sheet[],
  options: Options,
  toEnd?: { stopping: AbortSignal },
): Promise<Table & { about: string[] }> {
  const table = await findTable(db, sheets, options, job.createdAt);
  const sheet = sheets.find(({ name }) => name === table.layout.sheet) as Sheet;
  const ofEncoding =
    !options.encoding && (await askOfEncoding(sheet, table, toEnd ? job.bytes : previewBytes));
  // Misread words would only raise false questions.
  if (ofEncoding) return { ...table, questions: [ofEncoding], about: [] };

  const readAll = toEnd && !table.whole && table.questions.length === 0 && (await anyoneHasId(db));
  const allRows = readAll ? rowsOf(sheet, toEnd.stopping) : undefined;
  const ofIds = await askOfIds(db, table.layout, options, table.sample, allRows);
  const mayJoinLater = toEnd && !table.whole && !options.quotes && (await sheet.mayJoinLines?.());
  const questions = [
    askOfQuotes(await findJoined(mayJoinLater ? rowsOf(sheet, toEnd.stopping) : [table.sample])),
    ...table.questions,
    askOfFileName(job.fileName, table, options),
    ofIds && { message: ofIds.message, answers: ofIds.answers },
    await askOfList(db, options),
  ].filter((question) => question !== undefined);
  return { ...table, questions, about: ofIds?.about ?? [] };
}
