import { z } from "zod";
import { normalizeEmail, phoneDigits } from "#server/channels/messages/addresses.ts";

// Reads an address or a number out of what support pasted from a ticket, a signature or a log.

/** Room for a short ticket. */
export const pastedTextSchema = z.string().trim().max(2000, "Paste only the part that says who they are.");

/** Without what comes along from a log line, a header or a chat: quotes, brackets and invisible marks. */
export function bare(typed: string): string {
  const text = typed.replaceAll(/\p{Cf}/gu, "").replaceAll(/^[\s"'`<“‘«„*]+|[\s"'`>”’»“*,;.!?]+$/g, "");
  return /^[([]([^()[\]]+)[)\]]$/.exec(text)?.[1]?.trim() ?? text;
}

/** Without a label or a form of address in front, as in "User ID: 42" and "Name: Ms Ada Lovelace". */
export function unlabelled(text: string): string {
  const value = text.replace(/^[\p{L} -]{1,30}:\s+/u, "");
  return bare(value.replace(/^(?:mrs?|ms|mx|miss|dr|prof|herr|frau|mme|mlle|sra?)\.?\s+/i, "")) || text;
}

/** The header of a forwarded email has a few. */
const mostEmails = 10;

/** The email addresses in a text, in order, also with a comma for a dot, spaces around the @, or a spelt-out (at). */
export function emailsIn(typed: string): string[] {
  const text = typed
    .normalize("NFKC")
    .replaceAll(/\p{Cf}/gu, "")
    .replaceAll(/\s*(?:@|[([]at[)\]]|%40)\s*/gi, "@")
    .replaceAll(/\s*[([]dot[)\]]\s*/gi, ".")
    // In `a@example.com,b@example.com` the comma parts two addresses.
    .replaceAll(/(@[^\s@]*),(?=[^\s@,]*@)/g, "$1 ");
  const dotted = (part: string): string => part.replaceAll(/[.,]+/g, ".").replace(/\.$/, "");
  const found = [
    ...text.matchAll(/([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.,+'’%&-]*)@([\p{L}\p{M}\p{N}.,-]+)/gu),
  ].flatMap(([, local = "", domain = ""]) => normalizeEmail(`${dotted(local)}@${dotted(domain)}`) ?? []);
  // An address that stands alone may hold characters that would end one amid other text.
  const whole = normalizeEmail(bare(typed));
  return whole && found.length < 2 ? [whole] : [...new Set(found)].slice(0, mostEmails);
}

/** The digits that a phone number ends with, whatever country it is in. */
export function endingOf(number: string): string {
  return phoneDigits(number).replace(/^0+/, "");
}

/** A label needs a space or a mark after it, since `INV4155550123` is somebody's id. */
const labelled =
  /^(?:[\p{L}\p{M}\p{So} .#/-]*(?:[\s.:]|(?=\+))\s*)?([+(]*\d[\d\s()./-]*?)(?:\s*(?:x|ext\.?)\s*\d+|\s+\(?\p{L}[\p{L} ]*\)?)?$/iu;

/** Nine digits or more after a word, so that a date or a short order number is not taken for one. */
const amidWords = /(?<=\p{L}\p{P}? )\+?\(?\d(?:[ ().-]{0,2}\d){8,14}(?=[ .,;!?)]|$)/u;

/** The phone number that the text is or holds: without labels or a typesetter's dashes, and with + for America's 011. */
export function numberIn(text: string): string | undefined {
  const plain = text
    .normalize("NFKC")
    .replaceAll(/[\p{Pd}−]/gu, "-")
    .replaceAll(/\s+/g, " ");
  const number = labelled.exec(plain)?.[1] ?? amidWords.exec(plain)?.[0];
  if (number === undefined || endingOf(number).length < 7) return undefined;
  // National numbers that start with 011 are shorter.
  return phoneDigits(number).length > 12 ? number.replace(/^011[\s.-]*/, "+") : number;
}
