import type { CountryCode } from "libphonenumber-js";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";
import { cleanCell } from "./values.ts";

const betweenEmails = /[\s,;:<>()[\]"“”«»|/\\]+/;
const phoneLike = /\+?\(?\d[\d ().-]{5,24}\d/g;

function emailsIn(cell: string): string[] {
  if (!cell.includes("@")) return [];
  // `ada @example.com` and `ada@example,com` are slips for an address, and still show whose it is.
  const mended = cell.replaceAll(/ ?@+ ?/g, "@").replaceAll(/(?<=@[\w-]{1,63}),(?=[a-z]{2,3}\b)/gi, ".");
  const words = [cell, mended]
    .flatMap((text) => text.split(betweenEmails))
    .filter((word) => /^.{1,300}$/.test(word));
  const trimmed = words.map((word) => word.replaceAll(/^['‘.]+|[^\p{L}\p{N}]+$/gu, ""));
  return [cell, ...words, ...trimmed].flatMap((text) => (text.includes("@") && normalizeEmail(text)) || []);
}

/**
 * The addresses that a row shows, wherever they stand: in a row that is broken or not yet read, a cell may hold
 * several, or other words too. A number beside an email address may be a whole office's, and is left out.
 */
export function addressesIn(row: string[], country: CountryCode | undefined): string[] {
  const cells = row.map((cell) => cleanCell(cell));
  const emails = cells.flatMap((cell) => emailsIn(cell));
  if (emails.length > 0) return [...new Set(emails)];
  const numbers = cells.flatMap((cell) => [cell, ...(cell.match(phoneLike) ?? [])]);
  return [...new Set(numbers.flatMap((text) => normalizePhone(text, country) ?? []))];
}
