import { domainToASCII } from "node:url";
import {
  type CountryCode,
  isSupportedCountry,
  parsePhoneNumberFromString,
  type PhoneNumber,
} from "libphonenumber-js";
import { LRUCache } from "lru-cache";
import { normalizing } from "#server/platform/text/locale.ts";

const atom = /[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+/u.source;
const localPart = new RegExp(String.raw`^${atom}(?:\.${atom})*$`, "u");
const label = /[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?/.source;
/** A name with no dot is nearly always a slip (`ada@gmail`), except for a country's own domain. */
const domainName = new RegExp(String.raw`^(?:(?:${label}\.)+(?!\d+$)${label}|[a-z]{2}|localhost)$`);
const beyondAscii = /[^ -~]/;
/** Direction marks and zero-width spaces, which come along when text is copied. */
const invisible = /\p{Cf}/gu;

/**
 * The one spelling of an email address: lower case, with an ASCII domain, and without the `mailto:` or
 * `Name <…>` around it. Quoted local parts and IP literals are refused, as providers refuse them.
 */
export function normalizeEmail(text: string): string | undefined {
  if (text.length > 500 || /[\r\n]/.test(text)) return undefined;
  const plain = beyondAscii.test(text)
    ? text.normalize("NFKC").replaceAll(invisible, "").replaceAll("’", "'")
    : text;
  const typed = plain.trim().toLowerCase();
  const [, name, bracketed] = /^([^<>]*)<([^<>]*)>$/.exec(typed) ?? [];
  // In `al@example.com, Bo <bo@example.com>`, Al is a second address and no part of a name.
  if (name && /\S@\S+\s*[,;]/.test(name.replaceAll(/"[^"]*"/g, ""))) return undefined;
  const address = (bracketed?.trim() ?? typed).replace(/^mailto:/, "");
  const at = address.indexOf("@");
  const local = address.slice(0, Math.max(at, 0));
  const given = address.slice(at + 1);
  const international = beyondAscii.test(given) && /^[\p{L}\p{M}\p{N}.。-]+$/u.test(given);
  const domain = international ? domainToASCII(given) : given;
  const fits = local.length <= 64 && local.length + domain.length < 254;
  return fits && localPart.test(local) && domainName.test(domain) ? `${local}@${domain}` : undefined;
}

function readPhone(typed: string, defaultCountry?: CountryCode): PhoneNumber | undefined {
  const parsed = parsePhoneNumberFromString(typed, { defaultCountry, extract: false });
  return parsed?.isPossible() && !parsed.ext ? parsed : undefined;
}

/** The country code and any trunk prefix lie within so many characters. */
const startLength = 6;
const heads = new LRUCache<string, string>({ max: 50_000 });

/**
 * The library takes longer over a number than an import does over the rest of its row. Numbers of one length
 * that start alike are read alike, so it is asked once for each such start.
 */
function readQuickly(typed: string, defaultCountry?: CountryCode): string | undefined {
  const digits = typed.replaceAll(/[ ().-]/g, "");
  if (!/^\+?\d{9,}$/.test(digits)) return readPhone(typed, defaultCountry)?.number;
  const tail = digits.slice(startLength);
  const start = `${defaultCountry} ${digits.slice(0, startLength)} ${tail.length}`;
  const head = heads.get(start);
  if (head !== undefined) return head + tail;
  const parsed = readPhone(digits, defaultCountry);
  if (parsed?.number.endsWith(tail)) heads.set(start, parsed.number.slice(0, -tail.length));
  return parsed?.number;
}

/**
 * A phone number in E.164. One that does not start with `+` or `00` needs `defaultCountry`. Only its length
 * is checked, since new ranges open sooner than any library learns of them.
 */
export function normalizePhone(text: string, defaultCountry?: CountryCode): string | undefined {
  if (text.length > 50) return undefined;
  const typed = (beyondAscii.test(text) ? text.replaceAll(invisible, "") : text)
    .trim()
    .replace(/^(?:tel:|')/i, "")
    .replace(/^\((\+|00)/, "$1(");
  if (typed.startsWith("00")) {
    const dialled = defaultCountry && readPhone(typed, defaultCountry);
    return dialled?.isValid() ? dialled.number : readQuickly(`+${typed.slice(2)}`);
  }
  // A spreadsheet takes the plus off a foreign number.
  if (defaultCountry && /^[1-9]\d{10,}$/.test(typed) && !readPhone(typed, defaultCountry)?.isValid()) {
    const foreign = readPhone(`+${typed}`);
    if (foreign?.isValid()) return foreign.number;
  }
  return readQuickly(typed, defaultCountry);
}

/** The digits of part of a phone number, for searching. The `(0)` of `+44 (0)20` is not stored. */
export function phoneDigits(typed: string): string {
  return typed.replace("(0)", "").replaceAll(/\D/g, "");
}

function normalizeCountry(text: string): CountryCode | undefined {
  const code = text.trim().toUpperCase().replace(/^UK$/, "GB");
  return isSupportedCountry(code) ? code : undefined;
}

export const emailSchema = normalizing(normalizeEmail, "Use an email address, such as ada@example.com.");

export const countrySchema = normalizing(
  normalizeCountry,
  "Use a country's two-letter code, such as GB.",
).transform((code) => code as CountryCode);
