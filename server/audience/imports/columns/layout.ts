import { consentQuestions, consentTarget, isYesNo, settleConsentCells } from "./consent-columns.ts";
import { settleFormat } from "./formats.ts";
import { findHeader, isEmail, isPhone } from "../files/header-row.ts";
import { identityTargets, mayBeHalfName, recognise, repeatableTargets, simplify } from "../files/headers.ts";
import type { Column, Options } from "../files/options.ts";
import type { Question } from "./questions.ts";
import { sampleColumns, type Sampled } from "./sampled.ts";
import type { RawRow } from "../files/sheet.ts";
import { consentTargets, limits, type Target } from "../files/vocabulary.ts";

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

export interface Workspace {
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
