import { unguardCell } from "#server/platform/text/csv.ts";
import type { Format } from "../files/vocabulary.ts";

/** A cell without padding, and without the marks that make a spreadsheet keep it as text. */
export function cleanCell(cell: string): string {
  const text = cell.trim();
  // '99 may be a year, as it was meant.
  if (text.startsWith("'"))
    return /^'(?![1-9]\d$)\d+(\.\d+)?$/.test(text) ? text.slice(1) : unguardCell(text);
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1) : text;
}

const months = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const time = /(?:,? +(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d))?\s?(?<half>[ap]m)?)?$/.source;
const datePatterns = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)/,
  /^(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})/,
  /^(?<day>\d\d)\.(?<month>\d\d)\.(?<year>\d\d)/,
  /^(?<first>\d\d?)\/(?<other>\d\d?)\/(?<year>\d{4}|\d\d)/,
  /^(?<first>\d\d?)-(?<other>\d\d?)-(?<year>\d{4})/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?<month>[a-z]{3,9})[-., ]{1,2}(?<year>\d{4}|\d\d)/,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})/,
].map((pattern) => new RegExp(pattern.source + time, "i"));
const isoDate = /^\d{4}-\d\d-\d\d/;
const twoDigits = (value: number | string): string => String(value).padStart(2, "0");

/** How a column's cells are written. */
export interface Written {
  format: Format;
  /** The latest date that a two-digit year can mean. */
  latest?: string;
}

/** Two-digit years turn over at 50, as they do in Excel. */
const usualLatest = "2049-12-31";

/** A date as `2027-03-04`, followed by its time of day if it has one. */
function readDate(text: string, format: Format, latest = usualLatest): string | undefined {
  if (isoDate.test(text)) return text;
  const parts = datePatterns.find((pattern) => pattern.test(text))?.exec(text)?.groups;
  if (!parts) return undefined;
  const [first, other] = format === "dayFirst" ? [parts.first, parts.other] : [parts.other, parts.first];
  const day = Number(parts.day ?? first);
  const written = parts.month ?? other ?? "";
  const month = Number(written) || months.indexOf(written.slice(0, 3).toLowerCase()) + 1;
  const inYear = `-${twoDigits(month)}-${twoDigits(day)}`;
  const century = parts.year?.length === 4 ? 0 : `20${parts.year}${inYear}` <= latest ? 2000 : 1900;
  const year = century + Number(parts.year);
  if (new Date(Date.UTC(year, month - 1, day)).getUTCMonth() !== month - 1) return undefined;
  const date = `${year}${inYear}`;
  if (parts.hour === undefined) return date;
  const afternoon = parts.half?.toLowerCase() === "pm" ? 12 : 0;
  const hour = parts.half ? (Number(parts.hour) % 12) + afternoon : parts.hour;
  return `${date} ${twoDigits(hour)}:${parts.minute}:${parts.second ?? "00"}`;
}

const withDecimalComma = /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,\d+)?$/;
const withDecimalPoint = /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+)(?:\.\d+)?$/;

/** A number as `1234.5`. It stays text, so that no digit is lost. */
function readNumber(text: string, format: Format): string | undefined {
  if (format === "decimalPoint")
    return withDecimalPoint.test(text) ? text.replaceAll(/[^-\d.]/g, "") : undefined;
  return withDecimalComma.test(text) ? text.replaceAll(/[^-\d,]/g, "").replace(",", ".") : undefined;
}

type Reader = (text: string, format: Format, latest?: string) => string | undefined;

/** The formats that can be mistaken for each other. */
const rivals: Partial<Record<Format, { read: Reader; rival: Format }>> = {
  dayFirst: { read: readDate, rival: "monthFirst" },
  monthFirst: { read: readDate, rival: "dayFirst" },
  decimalComma: { read: readNumber, rival: "decimalPoint" },
  decimalPoint: { read: readNumber, rival: "decimalComma" },
};

/** An attribute's value. It is undefined for a cell that is written the other way round from its column. */
export function readValue(
  text: string,
  { format, latest }: Written,
): string | boolean | string[] | undefined {
  if (format === "tags") {
    return (text.replaceAll(" ::: ", ",").match(/"[^"]*"|[^,"]+/g) ?? [])
      .map((tag) => tag.replaceAll('"', "").trim())
      .filter(Boolean);
  }
  const reading = rivals[format];
  // To a template, the text "false" would be true.
  if (!reading) return /^(true|false)$/i.test(text) ? text.length === 4 : text;
  const value = reading.read(text, format, latest);
  return value ?? (reading.read(text, reading.rival) === undefined ? text : undefined);
}

export interface Guess {
  format: Format;
  /** A cell that the column does not show how to read. */
  ambiguous?: string;
}

function chooseBetween(cells: string[], one: Format, other: Format, stated?: Format): Guess | undefined {
  const read = rivals[one]?.read as Reader;
  const readings = cells.map((cell) => ({ cell, asOne: read(cell, one), asOther: read(cell, other) }));
  // A few cells may say "unknown".
  const readable = readings.filter(({ asOne, asOther }) => asOne ?? asOther);
  if (readable.length < cells.length * 0.8) return undefined;
  if (readable.every(({ cell, asOther }) => cell === asOther)) return stated && { format: stated };
  const onlyOne = readable.find(({ asOther }) => asOther === undefined);
  const onlyOther = readable.find(({ asOne }) => asOne === undefined);
  if (!onlyOne !== !onlyOther) return { format: onlyOne ? one : other };
  const doubtful = readable.find(({ asOne, asOther }) => asOne !== asOther);
  return stated || !doubtful ? { format: stated ?? one } : { format: "text", ambiguous: doubtful.cell };
}

/** Belfry's own export writes numbers with a point, and these are never thousands. */
const neverGrouped = /^attributes\.|^(lat|lng|lon|long|latitude|longitude)$|version/i;

/** With no comma in the column, `1.200` is in doubt until a cell such as `1.25` shows that the point is decimal. */
function guessWithPoints(header: string, cells: string[], stated?: Format): Guess | undefined {
  const doubtful = cells.find((cell) => /^-?[1-9]\d{0,2}\.\d{3}$/.test(cell));
  // `1.200.000` may be a reference or an IP address, so it is a number only for those who say so.
  const grouped = stated ? cells.some((cell) => cell.includes(".")) : doubtful;
  const numbers = cells.filter((cell) => withDecimalComma.test(cell));
  const isDecimal = cells.some((cell) => withDecimalPoint.test(cell) && !withDecimalComma.test(cell));
  if (!grouped || isDecimal || numbers.length < cells.length / 2 || neverGrouped.test(header))
    return undefined;
  return stated ? { format: stated } : { format: "text", ambiguous: doubtful };
}

/** How a column is written, going by its filled cells. What the caller states settles what they leave open. */
export function guessFormat(
  header: string,
  cells: string[],
  stated: { dates?: Format; numbers?: Format },
): Guess {
  if (/^tags$/i.test(header)) return { format: "tags" };
  if (cells.length === 0 || cells.some((cell) => cell.length > 40)) return { format: "text" };
  const guessNumbers = (): Guess | undefined =>
    cells.some((cell) => /\d,\d/.test(cell))
      ? chooseBetween(cells, "decimalComma", "decimalPoint", stated.numbers)
      : guessWithPoints(header, cells, stated.numbers);
  return chooseBetween(cells, "dayFirst", "monthFirst", stated.dates) ?? guessNumbers() ?? { format: "text" };
}
