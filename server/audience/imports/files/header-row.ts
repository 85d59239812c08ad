import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { identityTargets, recognise } from "./headers.ts";
import type { RawRow } from "./sheet.ts";

/** How far down a header is looked for, under titles and notes. */
const maxRowsAboveData = 50;

const filled = ({ cells }: RawRow): string[] => cells.map((cell) => cell.trim()).filter(Boolean);

export const isEmail = (cell: string): boolean => cell.includes("@") && normalizeEmail(cell) !== undefined;
export const isPhone = (cell: string): boolean => /^'?\+/.test(cell) && normalizePhone(cell) !== undefined;

const holdsAddress = (row: RawRow): boolean => filled(row).some((cell) => isEmail(cell) || isPhone(cell));

/** Higher for a row that names more fields, and 0 unless one of them says who a row is about. */
function scoreAsHeader(row: RawRow): number {
  const named = new Set(filled(row).flatMap((cell) => recognise(cell)?.target ?? []));
  return identityTargets.some((target) => named.has(target)) && !holdsAddress(row) ? named.size : 0;
}

const openingOf = (rows: RawRow[]): RawRow[] =>
  rows.filter((row) => filled(row).length > 0).slice(0, maxRowsAboveData);

/** For choosing between ways to split a file: known headers count most, then whole addresses, then columns. */
export function scoreAsTable(rows: RawRow[]): number {
  const opening = openingOf(rows);
  const header = Math.max(0, ...opening.map((row) => scoreAsHeader(row)));
  const narrowest = Math.min(999, ...opening.slice(-3).map((row) => row.cells.length));
  return header * 1e6 + opening.filter((row) => holdsAddress(row)).length * 1e3 + narrowest;
}

/** The header, if there is one, and the number of the last row that is not data. */
export function findHeader(rows: RawRow[]): { header: string[]; headerRow: number } {
  const opening = openingOf(rows);
  const rank = (row: RawRow): number => scoreAsHeader(row) && scoreAsHeader(row) * 1000 + filled(row).length;
  const ranks = opening.map((row) => rank(row));
  const best = Math.max(0, ...ranks);
  const firstData = opening.find((row) => holdsAddress(row));
  const above = opening.filter((row) => row.row < (firstData?.row ?? Infinity));
  // Without a known name, it is the first full row above the data.
  const widest = Math.max(
    firstData ? filled(firstData).length : 0,
    ...above.map((row) => filled(row).length),
  );
  const header =
    best > 0
      ? opening[ranks.indexOf(best)]
      : above.find((row) => filled(row).length === widest && !row.cells.join("").includes("@"));
  return { header: header?.cells.map((cell) => cell.trim()) ?? [], headerRow: header?.row ?? 0 };
}
