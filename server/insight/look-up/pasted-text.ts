import { normalizeEmail, phoneDigits } from "#server/channels/messages/addresses.ts";

// Reads an address or a number out of what support pasted from a ticket, a signature or a log.

/** Without what comes along from a log line, a header or a chat: quotes, brackets and invisible marks. */
export function bare(typed: string): string {
  const text = typed.replaceAll(/\p{Cf}/gu, "").replaceAll(/^[\s"'`<“‘«„*]+|[\s"'`>”’»“*,;.!?]+$/g, "");
  return /^[([]([^()[\]]+)[)\]]$/.exec(text)?.[1]?.trim() ?? text;
}

/** The first email address in a text, also with a comma for a dot, spaces around the @, or a spelt-out (at). */
export function emailIn(typed: string): string | undefined {
  const whole = normalizeEmail(bare(typed));
  if (whole) return whole;
  const text = typed
    .normalize("NFKC")
    .replaceAll(/\p{Cf}/gu, "")
    .replaceAll(/\s*(?:@|[([]at[)\]]|%40)\s*/gi, "@")
    .replaceAll(/\s*[([]dot[)\]]\s*/gi, ".");
  const [, local, domain] =
    /([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.,+'’%&-]*)@([\p{L}\p{M}\p{N}.,-]+)/u.exec(text) ?? [];
  if (local === undefined || domain === undefined) return undefined;
  const dotted = (part: string): string => part.replaceAll(/[.,]+/g, ".").replace(/\.$/, "");
  // In `a@example.com,b@example.com` the comma parts two addresses.
  const isList = text.includes(`${domain}@`);
  return normalizeEmail(`${dotted(local)}@${dotted(isList ? domain.replace(/,[^,]*$/, "") : domain)}`);
}

/** The digits that a phone number ends with, whatever country it is in. */
export function endingOf(number: string): string {
  return phoneDigits(number).replace(/^0+/, "");
}

/** A label needs a space or a mark after it, since `INV4155550123` is somebody's id. */
const labelled =
  /^(?:[\p{L}\p{M}\p{So} .#/-]*(?:[\s.:]|(?=\+))\s*)?([+(]*\d[\d\s()./-]*?)(?:\s*(?:x|ext\.?)\s*\d+|\s+\(?\p{L}[\p{L} ]*\)?)?$/iu;

/** The text as a plain phone number, if it is one: without labels or a typesetter's dashes, and with + for America's 011. */
export function numberIn(text: string): string | undefined {
  const number = labelled.exec(text.normalize("NFKC").replaceAll(/[\p{Pd}−]/gu, "-"))?.[1];
  if (number === undefined || endingOf(number).length < 7) return undefined;
  // National numbers that start with 011 are shorter.
  return phoneDigits(number).length > 12 ? number.replace(/^011[\s.-]*/, "+") : number;
}
