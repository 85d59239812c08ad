import { simplify } from "../files/headers.ts";
import type { Options } from "../files/options.ts";
import type { Question } from "./questions.ts";
import type { Sampled } from "./sampled.ts";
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
export function settleFormat(
  column: Sampled,
  options: Options,
  today: Date,
  typed: boolean,
): Question | undefined {
  if (!column.stated.format) {
    const { format, ambiguous } = typed
      ? { format: "text" as const }
      : guessFormat(column.header, column.cells, options);
    column.format = format;
    if (ambiguous) return askOfFormat(column, ambiguous);
  }
  return settleYears(column, options, today);
}
