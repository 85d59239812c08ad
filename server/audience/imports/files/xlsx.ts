import { posix } from "node:path";
import { format, isDateFormat } from "numfmt";
import { BelfryError } from "#server/platform/base/errors.ts";
import { type RawRow, type Rows, rowTooLong, type Sheet, unreadable } from "./sheet.ts";
import type { StoredFile } from "./upload.ts";
import { limits } from "./vocabulary.ts";
import { openXmlArchive, type XmlArchive, type XmlHandlers } from "./zip.ts";

const smallPartMegabytes = 20;
const daysFrom1900To1904 = 1462;

interface Workbook {
  archive: XmlArchive;
  strings: string[];
  /** How each cell style writes a number. */
  styles: ((value: number) => string)[];
}

async function readPart(
  archive: XmlArchive,
  path: string,
  max: number,
  handlers: XmlHandlers,
): Promise<void> {
  const part = archive.read(path, max, handlers);
  while (!(await part.next()).done);
}

/** Excel writes control characters as `_x000D_`. */
function unescape(text: string): string {
  if (!text.includes("_x")) return text;
  return text
    .replaceAll(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCodePoint(Number.parseInt(code, 16)))
    .replaceAll(/\p{Surrogate}/gu, unreadable)
    .replaceAll("\0", unreadable);
}

/** Collects what the `t` and `v` elements hold, leaving out the pronunciation hints of Japanese text. */
function textCollector(): Required<XmlHandlers> & { take(): string } {
  let collected = "";
  let inText = false;
  let inHint = false;
  return {
    open(name) {
      if (name === "rPh") inHint = true;
      inText = (name === "t" || name === "v") && !inHint;
    },
    text(text) {
      if (inText && collected.length <= limits.cellCharacters) collected += text;
    },
    close(name) {
      if (name === "rPh") inHint = false;
      inText = false;
    },
    take() {
      const text = unescape(collected);
      collected = "";
      return text;
    },
  };
}

async function readStrings(archive: XmlArchive): Promise<string[]> {
  const strings: string[] = [];
  const collector = textCollector();
  await readPart(archive, "xl/sharedStrings.xml", limits.workbookTextMegabytes, {
    ...collector,
    close(name) {
      collector.close(name);
      if (name === "si") strings.push(collector.take());
    },
  });
  return strings;
}

/** Excel keeps 15 digits; any beyond them are the noise of binary fractions. */
const plainNumber = (value: number): string => String(Number(value.toPrecision(15)));

function numberWriter(id: number, pattern: string | undefined, dayOffset: number): (value: number) => string {
  const builtInDate = [
    [14, 22],
    [27, 36],
    [45, 47],
    [50, 58],
  ].some(([from = 0, to = 0]) => id >= from && id <= to);
  if (pattern === undefined ? builtInDate : isDateFormat(pattern)) {
    return (value) => {
      if (value < 1) return format("hh:mm:ss", value);
      return format(Number.isInteger(value) ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss", value + dayOffset);
    };
  }
  // A postcode or phone number is often a number whose leading zeros or plus are only in its format.
  if (pattern !== undefined && /^(?:[\\"]*\+|0[-0 \\]*0$)/.test(pattern) && !/[;.%]/.test(pattern)) {
    return (value) => format(pattern, value, { throws: false });
  }
  return plainNumber;
}

async function readStyles(archive: XmlArchive, dayOffset: number): Promise<Workbook["styles"]> {
  const patterns = new Map<string | undefined, string | undefined>();
  const styles: Workbook["styles"] = [];
  let inCellStyles = false;
  await readPart(archive, "xl/styles.xml", smallPartMegabytes, {
    open(name, { numFmtId, formatCode }) {
      if (name === "numFmt") patterns.set(numFmtId, formatCode);
      else if (name === "cellXfs") inCellStyles = true;
      else if (name === "xf" && inCellStyles) {
        styles.push(numberWriter(Number(numFmtId), patterns.get(numFmtId), dayOffset));
      }
    },
    close: (name) => void (inCellStyles &&= name !== "cellXfs"),
  });
  return styles;
}

function cellText(
  { strings, styles }: Workbook,
  { t: type = "n", s: style }: Record<string, string>,
  raw: string,
): string {
  if (raw === "" || type === "e") return "";
  if (type === "s") return strings[Number(raw)] ?? "";
  if (type === "b") return raw === "1" ? "true" : "false";
  if (type !== "n" || !Number.isFinite(Number(raw))) return raw;
  return (styles[Number(style ?? 0)] ?? plainNumber)(Number(raw));
}

/** `C7` is in column 2. */
function columnOf(reference: string): number {
  let column = 0;
  for (const letter of reference.replace(/\d+$/, "")) column = column * 26 + Number.parseInt(letter, 36) - 9;
  return column - 1;
}

async function* readRows(workbook: Workbook, path: string): AsyncGenerator<Rows> {
  const finished: RawRow[] = [];
  const collector = textCollector();
  let current: RawRow = { row: 0, cells: [] };
  let cell: Record<string, string> = {};
  let column = -1;
  let length = 0;

  function closeCell(): void {
    const text = cellText(workbook, cell, collector.take());
    if (text === "") return;
    length += text.length;
    if (!(column < limits.columns)) current.fault = `The row has more than ${limits.columns} columns.`;
    else if (length > limits.rowCharacters) current.fault = rowTooLong;
    else {
      while (current.cells.length < column) current.cells.push("");
      current.cells[column] = text;
      if ((cell.t ?? "n") === "n" && text.includes(".")) (current.fractions ??= []).push(column);
    }
  }

  const handlers: XmlHandlers = {
    ...collector,
    open(name, attributes) {
      collector.open(name, attributes);
      if (name === "row") {
        const stated = /^\d{1,8}$/.test(attributes.r ?? "") ? Number(attributes.r) : 0;
        current = { row: Math.max(stated, current.row + 1), cells: [] };
        [column, length] = [-1, 0];
      } else if (name === "c") {
        cell = attributes;
        column = attributes.r ? columnOf(attributes.r) : column + 1;
      }
    },
    close(name) {
      collector.close(name);
      if (name === "c") closeCell();
      else if (name === "row") finished.push(current);
    },
  };
  for await (const progress of workbook.archive.read(path, limits.sheetMegabytes, handlers)) {
    yield { rows: finished.splice(0), progress };
  }
}

/** The visible sheets of an `.xlsx` workbook. Their rows are streamed. */
export async function openWorkbook(file: StoredFile): Promise<Sheet[]> {
  const archive = await openXmlArchive(file);
  const paths = new Map<string | undefined, string>();
  await readPart(archive, "xl/_rels/workbook.xml.rels", smallPartMegabytes, {
    open: (_, { Id, Target = "" }) => void paths.set(Id, posix.resolve("/xl", Target).slice(1)),
  });
  const visible: { name: string; path: string }[] = [];
  let dayOffset = 0;
  await readPart(archive, "xl/workbook.xml", smallPartMegabytes, {
    open(element, attributes) {
      const { name = "", state = "visible", date1904 } = attributes;
      if (date1904 === "1" || date1904 === "true") dayOffset = daysFrom1900To1904;
      if (element !== "sheet" || state !== "visible") return;
      const path = paths.get(Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1]);
      if (path) visible.push({ name, path });
    },
  });
  if (visible.length === 0) {
    throw new BelfryError(
      "invalid",
      "This is a zip archive, not an .xlsx workbook. Unpack it and import each CSV file, or save the spreadsheet as .xlsx or CSV.",
    );
  }
  const strings = await readStrings(archive);
  const workbook = { archive, strings, styles: await readStyles(archive, dayOffset) };
  return visible.map(({ name, path }) => ({
    name,
    read: () => readRows(workbook, path),
    verify: () => archive.verify(path),
  }));
}
