import { isEmail, isPhone } from "./header-row.ts";

const lineEnd = /\r\n?|\n/;

export const strayQuote =
  'A quotation mark (") joins this row to others, as if they were one cell. Check it, and import it again.';

function holdsRows(rows: string[][]): boolean {
  const [first = [], ...later] = rows.filter((cells) => cells.some((cell) => cell.trim() !== ""));
  const inColumn = (some: string[][], index: number, test: (cell: string) => boolean): string[][] =>
    some.filter((cells) => cells.length >= Math.min(first.length, 2) && test(cells[index]?.trim() ?? ""));
  const isAddress = (cell: string): boolean => isEmail(cell) || isPhone(cell);

  const own = first.findIndex((cell) => isAddress(cell.trim()));
  if (own >= 0) return inColumn(later, own, isAddress).length > 0;
  if (first.some((_, index) => inColumn(later, index, isAddress).length > 1)) return true;
  // People with no address have an id or a national number, and then every line must look alike.
  const alike = later.length > 0 && first.length > 1 && later.every((cells) => cells.length === first.length);
  const isNumber = (cell: string): boolean => /^[a-z_-]{0,5}\d[\d ()/-]*$/i.test(cell);
  return (
    alike && first.some((_, index) => inColumn([first, ...later], index, isNumber).length > later.length)
  );
}

/**
 * A cell `"call back` and, further down, `TV 55"` are valid CSV for one cell that holds all the rows between.
 * If a row's lines look like rows of people in their own right, this returns them, with the two marks as text.
 */
export function swallowedRows(
  cells: string[],
  delimiter: string,
  splitLine: (line: string) => string[],
): string[][] | undefined {
  for (const [index, cell] of cells.entries()) {
    if (!cell.includes("\n") && !cell.includes("\r")) continue;
    const [opening = "", ...lines] = cell.split(lineEnd);
    const closing = lines.pop() ?? "";
    const rows = [
      [...cells.slice(0, index), ...`"${opening}`.split(delimiter)],
      ...lines.map((line) => splitLine(line.replaceAll('"', '""'))),
      [...`${closing}"`.split(delimiter), ...cells.slice(index + 1)],
    ];
    if (!holdsRows(rows)) continue;
    // The last of them may open another such cell.
    const last = rows.pop() as string[];
    return [...rows, ...(swallowedRows(last, delimiter, splitLine) ?? [last])];
  }
  return undefined;
}
