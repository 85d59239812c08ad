import { pipeline } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse/sync";
import { DecodeStream, getEncoding } from "encoding-sniffer";
import { scoreAsTable } from "./header-row.ts";
import type { Options as ImportOptions } from "./options.ts";
import { type RawRow, rowTooLong, type Sheet, unreadable } from "./sheet.ts";
import { strayQuote, swallowedRows } from "./stray-quotes.ts";
import type { StoredFile } from "./upload.ts";
import { limits } from "./vocabulary.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

const delimiters = [",", ";", "\t", "|"];
const lineEnd = /\r\n?|\n/;
const lineFeed = 10;
const carriageReturn = 13;
const quotationMark = 34;

/** Splits text into numbered rows. A broken quote spoils its own line and no other. */
export class RowSplitter {
  private readonly options: Options;
  private readonly delimiter: string;
  private readonly quotes: ImportOptions["quotes"];
  private pending = "";
  private count = 0;
  /** Inside a line that was refused for its length. */
  private skipping = false;

  constructor(delimiter: string, quotes?: ImportOptions["quotes"]) {
    this.delimiter = delimiter;
    this.quotes = quotes;
    this.options = { delimiter, record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true };
  }

  /** The rows that `text` completes. */
  push(text: string): RawRow[] {
    this.pending += text.replaceAll("\0", unreadable);
    // A carriage return at the very end may be half of a line ending.
    const settled = this.pending.endsWith("\r") ? this.pending.slice(0, -1) : this.pending;
    const end = Math.max(settled.lastIndexOf("\n"), settled.lastIndexOf("\r")) + 1;
    if (end > 0) return this.take(end, false);
    if (settled.length <= limits.rowCharacters) return [];
    const rows = this.skipping ? [] : [{ row: ++this.count, cells: [], fault: rowTooLong }];
    this.skipping = true;
    this.pending = this.pending.slice(settled.length);
    return rows;
  }

  end(): RawRow[] {
    return this.take(this.pending.length, true);
  }

  private take(end: number, last: boolean): RawRow[] {
    let text = this.pending.slice(0, end);
    if (this.skipping) {
      const ending = lineEnd.exec(text);
      text = ending ? text.slice(ending.index + ending[0].length) : "";
      this.skipping = false;
    }
    const rows: RawRow[] = [];
    this.pending = this.pending.slice(end);
    if (text.includes('"')) this.pending = this.split(Buffer.from(text), last, rows) + this.pending;
    else {
      // Text with no quotes needs no parser, which takes several times as long.
      const lines = text.split(lineEnd);
      if (lines.at(-1) === "") lines.pop();
      for (const line of lines) rows.push({ row: ++this.count, cells: line.split(this.delimiter) });
    }
    return rows;
  }

  /** Rows that stray quotes may have joined come apart, and are faulty until someone says which they are. */
  private add(cells: string[], rows: RawRow[]): void {
    const swallowed =
      this.quotes !== "cell" && swallowedRows(cells, this.delimiter, (line) => this.splitLoosely(line).cells);
    if (!swallowed) rows.push({ row: ++this.count, cells });
    for (const own of swallowed || []) {
      const isFaulty = !this.quotes && own.some((cell) => cell !== "");
      rows.push({ row: ++this.count, cells: own, ...(isFaulty && { fault: strayQuote }) });
    }
  }

  /** Adds the rows of `bytes` to `rows`, and returns the text of one that goes on beyond them. */
  private split(bytes: Buffer, last: boolean, rows: RawRow[]): string {
    const whole = this.splitWellFormed(bytes);
    for (const cells of whole ?? []) this.add(cells, rows);
    let rest = whole ? Buffer.of() : bytes;
    while (rest.length > 0) {
      let parsed = 0;
      try {
        parse(rest, {
          ...this.options,
          on_record: (cells: string[], info) => {
            this.add(cells, rows);
            parsed = info.bytes;
            return null;
          },
        });
        return "";
      } catch (error) {
        if (!(error instanceof CsvError)) throw error;
        rest = rest.subarray(parsed);
        const unfinished = error.code === "CSV_QUOTE_NOT_CLOSED" && !last;
        if (unfinished && rest.length <= limits.rowCharacters) return rest.toString();
        const found = rest.findIndex((byte) => byte === lineFeed || byte === carriageReturn);
        const end = found < 0 ? rest.length : found;
        rows.push({ row: ++this.count, ...this.splitLoosely(rest.toString("utf8", 0, end)) });
        rest = rest.subarray(end + (rest[end] === carriageReturn && rest[end + 1] === lineFeed ? 2 : 1));
      }
    }
    return "";
  }

  /** Quicker than keeping track of where each row ends. */
  private splitWellFormed(bytes: Buffer): string[][] | undefined {
    return unlessThrows(() => parse(bytes, this.options));
  }

  /** For a line as a person types it: with spaces around quotes, or quotes in the middle of a cell. */
  private splitLoosely(line: string): Omit<RawRow, "row"> {
    const spaceBeforeQuote = new RegExp(`(^|[${this.delimiter}]) +"`, "g");
    const spaceAfterQuote = new RegExp(`" +([${this.delimiter}]|$)`, "g");
    const tidy = line
      .replaceAll(/ {20,}/g, " ")
      .replaceAll(spaceBeforeQuote, '$1"')
      .replaceAll(spaceAfterQuote, '"$1');
    try {
      return { cells: parse(tidy, { ...this.options, relax_quotes: true })[0] ?? [] };
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      // Its cells are kept apart, so that the download of rejected rows can be mended.
      return { cells: line.split(this.delimiter), fault: 'A quotation mark (") is opened and never closed.' };
    }
  }
}

async function* textOf(file: StoredFile, end: number, encoding: string): AsyncGenerator<[string, number]> {
  let read = 0;
  async function* bytes(): AsyncGenerator<Buffer> {
    for await (const piece of file.read(0, end)) {
      read += piece.length;
      yield piece;
    }
  }
  const decoder = new DecodeStream({ transportLayerEncodingLabel: encoding });
  // An error reaches the loop below, because `pipeline` destroys the decoder with it.
  for await (const text of pipeline(bytes, decoder, () => {}) as AsyncIterable<string>) {
    yield [text, read / file.size];
  }
}

/** The separator under which the file's opening looks most like a table of people. */
async function findDelimiter(file: StoredFile, encoding: string): Promise<string> {
  let opening = "";
  for await (const [text] of textOf(file, 2 ** 15, encoding)) opening += text;
  const scores = delimiters.map((delimiter) => scoreAsTable(new RowSplitter(delimiter).push(`${opening}\n`)));
  return delimiters[scores.indexOf(Math.max(...scores))] as string;
}

async function findUnreadable(file: StoredFile, bytes: number): Promise<number | undefined> {
  const strict = new TextDecoder("utf-8", { fatal: true });
  const lineEnds = (text: string): number => text.split(text.includes("\n") ? "\n" : "\r").length - 1;
  let line: number | undefined;
  for await (const piece of file.read(0, bytes)) {
    // A byte-order mark leaves no doubt, so damage in such a file is only its row's.
    if (line === undefined && getEncoding(piece.subarray(0, 4)) !== getEncoding(Buffer.of()))
      return undefined;
    line ??= 1;
    try {
      line += lineEnds(strict.decode(piece, { stream: true }));
    } catch {
      return line + lineEnds(piece.toString().split(unreadable)[0] ?? "");
    }
  }
  try {
    // A file may end with a lone `é`, which looks like the start of a longer character.
    if (bytes >= file.size) strict.decode();
    return undefined;
  } catch {
    return line;
  }
}

async function endsLineInQuotes(file: StoredFile, encoding: string): Promise<boolean> {
  let isOpen = false;
  for await (const [text] of textOf(file, file.size, encoding)) {
    if (!isOpen && !text.includes('"')) continue;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code === quotationMark) isOpen = !isOpen;
      else if (isOpen && (code === lineFeed || code === carriageReturn)) return true;
    }
  }
  return false;
}

export async function openCsv(
  file: StoredFile,
  { encoding = "utf-8", quotes }: ImportOptions,
): Promise<Sheet> {
  const delimiter = await findDelimiter(file, encoding);
  return {
    name: null,
    async *read() {
      const splitter = new RowSplitter(delimiter, quotes);
      for await (const [text, progress] of textOf(file, file.size, encoding)) {
        yield { rows: splitter.push(text), progress };
      }
      yield { rows: splitter.end(), progress: 1 };
    },
    findUnreadable: (bytes) => findUnreadable(file, bytes),
    mayJoinLines: () => endsLineInQuotes(file, encoding),
  };
}
