import { readConsentHeader } from "./consent-words.ts";
import { isEmail, isPhone } from "../files/header-row.ts";
import { cannotHoldStatus, mayHoldStatus, recognise, simplify } from "../files/headers.ts";
import type { Options } from "../files/options.ts";
import type { Question } from "./questions.ts";
import type { Sampled } from "./sampled.ts";
import type { RawRow } from "../files/sheet.ts";
import { readFlag, readPlainStatus, readStatus, readYesNo, readYesNoWord } from "./status.ts";
import { cleanCell } from "./values.ts";
import { consentTargets, type Target } from "../files/vocabulary.ts";

const isLink = (cell: string): boolean => cell.includes("://");
const saysYesOrNo = (cell: string): boolean => (readYesNo(cell) ?? readPlainStatus(cell)) !== undefined;

/** What a column says of consent, if its header and its cells agree on that. */
export function consentTarget({ header, cells }: Sampled, options: Options): Target | undefined {
  const named = recognise(header)?.target;
  if (named === "subscribed" || named === "unsubscribed" || named === "bounced") {
    // "Consent" may as well hold where it was given.
    return cells.length === 0 || cells.some((cell) => readFlag(cell, named)) ? named : undefined;
  }
  if (named) return named === "status" ? named : undefined;
  if (options.status === "suppressed" && simplify(header) === "reason") return "status";

  const isListmonks = cells.length > 0 && cells.every((cell) => cell === "enabled" || cell === "disabled");
  if (mayHoldStatus(header) && (isListmonks || cells.some((cell) => readPlainStatus(cell)))) return "status";

  const said = cannotHoldStatus(header) ? undefined : readConsentHeader(header);
  return said?.certain && cells.every((cell) => saysYesOrNo(cell)) ? said.target : undefined;
}

/** Whether all of a column's cells are yes or no. A column of ones may be a count. */
export function isYesNo({ cells }: Sampled): boolean {
  const isWords = cells.every((cell) => readYesNoWord(cell) !== undefined);
  return isWords && cells.some((cell) => cell !== "1" && cell !== "-");
}

/** Says how a column of consent reads the cells that are neither yes nor no, and whether it is kept. */
export function settleConsentCells(column: Sampled, { emptyConsent }: Options): void {
  const { header, target, cells, stated } = column;
  if (target !== "subscribed" && target !== "unsubscribed") return;
  if (target === "subscribed" && cells.length > 0 && emptyConsent === "no") column.emptyIsNo = true;
  // Under any other header, an unknown word may be a refusal in a language that Belfry does not read.
  if (stated.target && (target === "unsubscribed" || readConsentHeader(header)?.certain))
    column.otherIsYes = true;
  // Segments may test "Newsletter" as well.
  if (!recognise(header)) column.alsoAttribute = true;
}

const labels = {
  subscribed: "No marketing where it says no",
  unsubscribed: "No marketing unless it is empty or says no",
  status: "It is their subscription status",
  attribute: "It is only an attribute",
};

function askOf({ attribute, reference }: Sampled, cell: string, meaning: keyof typeof labels): Question {
  return {
    message: `The column "${attribute}" says "${cell}" of some people. Must they get no marketing?`,
    answers: [meaning, "attribute" as const].map((target) => ({
      label: labels[target],
      options: { columns: [{ column: reference, target }] },
    })),
  };
}

/** Asks about an attribute that may say who refused marketing. */
function doubtOf(column: Sampled, hasStatus: boolean): Question | undefined {
  const { header } = column;
  const cells = column.cells.filter((cell) => cell.length <= 40 && !isLink(cell));
  const said = readConsentHeader(header);
  // Among other numbers, 0 and 1 are counts.
  const isCount = cells.some((cell) => /^\d+$/.test(cell) && readYesNoWord(cell) === undefined);
  if (said?.certain && !isCount) {
    // The header is plain, so it is the cells that are not all yes or no. "Unsubscribed: by letter" has still left.
    const unreadable = said.target === "unsubscribed" ? "unsubscribed" : "subscribed";
    const refusal = cells.find((cell) => (readFlag(cell, said.target) ?? unreadable) === "unsubscribed");
    if (refusal) return askOf(column, refusal, said.target);
  }
  // Beside a status, any other column is about one topic of many.
  if (hasStatus) return undefined;
  if (said && cells.every((cell) => readYesNoWord(cell) !== undefined)) {
    const refusal = cells.find((cell) => readFlag(cell, said.target) === "unsubscribed");
    if (refusal) return askOf(column, refusal, said.target);
  }
  const word = cells.find((cell) => readPlainStatus(cell) === "unsubscribed");
  return word ? askOf(column, word, "status") : undefined;
}

/** Beside ticks and nothing else, an empty cell may be a refusal, or a question that was never asked. */
function doubtOfBlanks(
  { target, header, cells }: Sampled,
  index: number,
  data: RawRow[],
): Question | undefined {
  const isTick = (cell: string): boolean => readYesNo(cell) ?? readStatus(cell) === "subscribed";
  if (target !== "subscribed" || cells.length === 0 || !cells.every((cell) => isTick(cell))) return undefined;
  const isPerson = (row: RawRow): boolean =>
    row.cells.some((cell) => isEmail(cleanCell(cell)) || isPhone(cleanCell(cell)));
  if (!data.some((row) => cleanCell(row.cells[index] ?? "") === "" && isPerson(row))) return undefined;
  return {
    message: `The column "${header}" says yes of some people and nothing of others. What does an empty cell mean?`,
    answers: [
      { label: "They must get no marketing", options: { emptyConsent: "no" } },
      { label: "They may get marketing", options: { emptyConsent: "yes" } },
    ],
  };
}

export function consentQuestions(columns: Sampled[], data: RawRow[], options: Options): Question[] {
  // Nobody in such a file gets marketing anyway.
  if (options.status && options.status !== "subscribed") return [];
  const hasStatus = columns.some(({ target, cells }) => consentTargets.includes(target) && cells.length > 0);
  return columns.flatMap((column, index) => {
    if (column.target !== "attribute")
      return (!options.emptyConsent && doubtOfBlanks(column, index, data)) || [];
    const isSettled = column.stated.target ?? column.stated.attribute ?? cannotHoldStatus(column.header);
    return (!isSettled && doubtOf(column, hasStatus)) || [];
  });
}
