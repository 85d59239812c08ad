import { stringify } from "csv-stringify/sync";

export type CsvCell = string | number | boolean | null | undefined;

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
const formula = /^'*[\s]*[=+\-@＝＋－＠]|^'*[\t\r]/;
const negativeNumber = /^-\d+(\.\d+)?$/;

function guard(text: string): string {
  return formula.test(text) && !negativeNumber.test(text) ? `'${text}` : text;
}

/** Takes off the apostrophe that an export put before a cell, so that an export imports as what it was. */
export function unguardCell(text: string): string {
  return text.startsWith("'") && formula.test(text) ? text.slice(1) : text;
}

function lines(rows: CsvCell[][]): Uint8Array {
  const text = stringify(rows, {
    record_delimiter: "windows",
    // Where the list separator is a semicolon or a tab, an unquoted one would start a new, unguarded cell.
    quoted_match: /[;\t\r\n]/,
    cast: { string: guard, boolean: String },
  });
  return Buffer.from(text);
}

/**
 * A download that is safe to open in a spreadsheet. It asks for the next page of rows only when the reader
 * is ready for it, so memory stays flat.
 */
export function csvResponse(fileName: string, header: string[], pages: AsyncIterable<CsvCell[][]>): Response {
  const source = pages[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      // Excel reads UTF-8 only after a byte-order mark.
      controller.enqueue(Buffer.concat([Buffer.from("\uFEFF"), lines([header])]));
    },
    async pull(controller) {
      const page = await source.next();
      if (page.done) controller.close();
      else controller.enqueue(lines(page.value));
    },
    async cancel() {
      await source.return?.();
    },
  });
  return new Response(body, {
    headers: {
      "Content-Type": "text/csv; charset=utf-8",
      "Content-Disposition": `attachment; filename="${fileName.replaceAll(/[^\w.-]/g, "_")}"`,
      "Cache-Control": "no-store",
    },
  });
}
