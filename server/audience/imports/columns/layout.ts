import { consentQuestions, consentTarget, isYesNo, settleConsentCells } from "./consent-columns.ts";
import { findHeader, isEmail, isPhone } from "../files/header-row.ts";
import { identityTargets, mayBeHalfName, recognise, repeatableTargets, simplify } from "../files/headers.ts";
import type { Column, Options } from "../files/options.ts";
import type { Question } from "./questions.ts";
import { sampleColumns, type Sampled } from "./sampled.ts";
import type { RawRow } from "../files/sheet.ts";
import { consentTargets, limits, type Target } from "../files/vocabulary.ts";
import { guessFormat, readValue, type Written } from "./values.ts";

const birthday =
  /birth|born|^dob$|bday|geburt|geboren|^geb(dat|$)|naissance|^nee?le$|anniversaire|nacimiento|cumple|nascita|nascimento|geboorte|verjaardag|urodz|f[oø]delse|f[oø]dsel|syntyma|narozeni/;
/** A renewal may lie a few years ahead. Further on, the last century is as likely. */
const yearsAhead = 10;

function askOfFormat({ attribute }: Sampled, cell: string): Question {
  if (/^-?[\d.,\s'’]+$/.test(cell)) {
    const as = (format: "decimalComma" | "decimalPoint"): string => {
      const value = Number(readValue(cell, { format }));
      return Number.isNaN(value) ? "" : `, so it is ${value}`;
    };
    return {
      message: `The column "${attribute}" has numbers such as ${cell}, and does not show which mark is the decimal one.`,
      answers: [
        { label: `The comma${as("decimalComma")}`, options: { numbers: "decimalComma" } },
        { label: `The point${as("decimalPoint")}`, options: { numbers: "decimalPoint" } },
      ],
    };
  }
  return {
    message: `The column "${attribute}" has dates such as ${cell}, and does not show whether the day or the month comes first.`,
    answers: [
      { label: "The day comes first", options: { dates: "dayFirst" } },
      { label: "The month comes first", options: { dates: "monthFirst" } },
    ],
  };
}

/** Gives two-digit years their century. Nobody is born in the future. */
function settleYears(column: Sampled, { years }: Options, today: Date): Question | undefined {
  if (column.format !== "dayFirst" && column.format !== "monthFirst") return undefined;
  const past = today.toISOString().slice(0, 10);
  if (birthday.test(simplify(column.header))) column.latest = past;
  else if (years) column.latest = years === "past" ? past : "2099-12-31";
  if (column.latest) return undefined;

  const soon: Written = { format: column.format, latest: `${today.getUTCFullYear() + yearsAhead}-12-31` };
  const cell = column.cells.find((text) => readValue(text, column) !== readValue(text, soon));
  if (!cell) return undefined;
  const year = (written: Written): string => String(readValue(cell, written)).slice(0, 4);
  return {
    message: `The column "${column.attribute}" has dates such as ${cell}, and does not show their century.`,
    answers: [
      { label: `They are past, so it is ${year(soon)}`, options: { years: "past" } },
      { label: `They are in this century, so it is ${year(column)}`, options: { years: "future" } },
    ],
  };
}

/** Works out how an attribute's cells are written, or asks. `typed` means that they are a workbook's own numbers. */
function settleFormat(column: Sampled, options: Options, today: Date, typed: boolean): Question | undefined {
  if (!column.stated.format) {
    const { format, ambiguous } = typed
      ? { format: "text" as const }
      : guessFormat(column.header, column.cells, options);
    column.format = format;
    if (ambiguous) return askOfFormat(column, ambiguous);
  }
  return settleYears(column, options, today);
}

/** How a sheet is read. */
export interface Layout {
  sheet: string | null;
  /** The number of the last row that is not data. */
  headerRow: number;
  columns: Column[];
}

export interface Analysis {
  layout: Layout;
  /** What has to be settled before anything can be imported. */
  questions: Question[];
}

interface Workspace {
  knownAttributes: string[];
  today: Date;
}

function nameColumn(column: Sampled, options: Options): void {
  const named = recognise(column.header)?.target;
  const ofConsent = consentTarget(column, options);
  const isFlag = named !== undefined && [...consentTargets, "bounced"].includes(named);
  column.target = ofConsent ?? (isFlag ? undefined : named) ?? "attribute";
}

/** Applies the option `columns`, and returns what is wrong with it. */
function applyChoices(columns: Sampled[], options: Options): string[] {
  return (options.columns ?? []).flatMap(({ column: wanted, ...choice }) => {
    const byHeader = columns.find(
      ({ header }) => typeof wanted === "string" && simplify(header) === simplify(wanted),
    );
    const column = byHeader ?? columns[Number(wanted) - 1];
    if (!column) return `The file has no column "${wanted}".`;
    const given = Object.fromEntries(Object.entries(choice).filter(([, value]) => value !== undefined));
    Object.assign(column, given);
    Object.assign(column.stated, given);
    return [];
  });
}

/** Gives each field to the best column for it. One that the user chose is the best. */
function keepBestColumns(columns: Sampled[]): void {
  const rank = (column: Sampled): number =>
    column.stated.target ? -1 : (recognise(column.header)?.rank ?? 0) + (column.cells.length > 0 ? 0 : 100);
  const taken = new Set<Target>();
  for (const column of columns.toSorted((one, other) => rank(one) - rank(other))) {
    if (taken.has(column.target) && !column.stated.target) column.target = "attribute";
    if (!repeatableTargets.includes(column.target)) taken.add(column.target);
  }
}

/** Beside "Vorname", "Name" is the last name, and beside "Surname" the first, unless it holds the whole name. */
function settleHalfNames(columns: Sampled[], data: RawRow[]): void {
  const indexOf = (wanted: Target): number => columns.findIndex(({ target }) => target === wanted);
  const [whole, first, last] = [indexOf("name"), indexOf("firstName"), indexOf("lastName")];
  const column = columns[whole];
  if (!column || column.stated.target || !mayBeHalfName(column.header) || first < 0 === last < 0) return;
  const wordsOf = (cell = ""): string[] => cell.split(/[\s,]+/).flatMap((word) => simplify(word) || []);
  const pairs = data
    .map(({ cells }) => ({ name: wordsOf(cells[whole]), half: wordsOf(cells[Math.max(first, last)]) }))
    .filter(({ name, half }) => name.length > 0 && half.length > 0);
  const wholeNames = pairs.filter(({ name, half }) => half.every((word) => name.includes(word)));
  if (wholeNames.length < pairs.length / 2) column.target = first < 0 ? "firstName" : "lastName";
}

/** Finds addresses under a header that does not say so, or under none. */
function findAddresses(columns: Sampled[]): void {
  const has = (target: Target): boolean => columns.some((column) => column.target === target);
  const find = (test: (cell: string) => boolean): Sampled | undefined =>
    columns.find(
      (column) =>
        column.target === "attribute" &&
        !column.stated.target &&
        column.cells.filter((cell) => test(cell)).length > column.cells.length / 2,
    );
  // Beside an id, "Manager" or "Referred by" is somebody else's address.
  if (has("email") || has("id")) return;
  const emails = find(isEmail) ?? (has("phone") ? undefined : find((cell) => isEmail(cell) || isPhone(cell)));
  if (emails) emails.target = emails.cells.some((cell) => isEmail(cell)) ? "email" : "phone";
}

function checkColumns(columns: Column[]): string[] {
  const problems: string[] = [];
  if (columns.length > limits.columns) problems.push(`The file has more than ${limits.columns} columns.`);
  if (!columns.some(({ target }) => identityTargets.includes(target))) {
    problems.push(
      columns.length === 0
        ? "The file is empty."
        : 'No column holds email addresses, phone numbers or ids. Name one "email", "phone" or "id", or say which it is.',
    );
  }
  const fields = columns.map(({ target }) => target).filter((target) => !repeatableTargets.includes(target));
  const twice = fields.find((target, index) => fields.indexOf(target) !== index);
  return twice ? [...problems, `Two columns are both the ${twice}. Choose one.`] : problems;
}

/** Works out what each column is from a sheet's first rows, except where `options` says. */
export function analyse(
  sheet: string | null,
  sample: RawRow[],
  options: Options,
  { knownAttributes, today }: Workspace,
): Analysis {
  const { header, headerRow } = findHeader(sample);
  const data = sample.filter(({ row, fault }) => row > headerRow && !fault);
  const columns = sampleColumns(header, data, knownAttributes);
  for (const column of columns) nameColumn(column, options);
  const badChoices = applyChoices(columns, options);
  for (const column of columns) {
    if (options.ids === "ignore" && column.target === "id") column.target = column.stated.target = "ignore";
  }
  keepBestColumns(columns);
  settleHalfNames(columns, data);
  findAddresses(columns);

  const questions = [
    ...[...checkColumns(columns), ...badChoices].map((message): Question => ({ message, answers: [] })),
    ...consentQuestions(columns, data, options),
  ];
  for (const [index, column] of columns.entries()) {
    const isAttribute = column.target === "attribute";
    settleConsentCells(column, options);
    if (isAttribute && isYesNo(column)) column.yesNo = true;
    if (!isAttribute && !column.alsoAttribute) continue;
    const typed = data.some(({ fractions }) => fractions?.includes(index));
    const question = settleFormat(column, options, today, typed);
    if (question && isAttribute) questions.push(question);
  }
  const settled = columns.map(
    ({ cells: _cells, reference: _reference, stated: _stated, ...column }) => column,
  );
  return { layout: { sheet, headerRow, columns: settled }, questions };
}
