/** More than any server says of one message. It bounds the time that a pattern can take. */
const maxLength = 4000;

const link = /\b[a-z]{2,8}:\/\/\S*/gi;
const address = /[^\s<>()[\]",;:@\u3000-\u303f\uff08-\uff1a]{1,100}@[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*/gu;
/** The name of a blocklist is kept, since it may be all that tells a block. */
const hostName =
  /(?<![\w.-])(?![\w.-]*(?:spamhaus|spamcop|sorbs|dnsbl|rbl\.))(?:[a-z\d_-]+\.)+[a-z]{2,}(?![\w-])/g;
const quotedName = /"[^"\s]*"|\bname=\S*/g;

const alternatives = (phrases: RegExp[]): string => phrases.map(({ source }) => source).join("|");

/** Matches any of the phrases, in any case. Where one starts or ends with a Latin letter, so must a word. */
export function anyOf(...phrases: RegExp[]): RegExp {
  const edge = String.raw`(?:(?<!\w)|(?!\w))`;
  return new RegExp(`${edge}(?:${alternatives(phrases)})${edge}`, "i");
}

/**
 * An answer in one line and without accents. The addresses, links, hosts and quoted names that it repeats may
 * spell anything, so each gives way to `_`.
 */
export function wordsOf(text: string): string {
  return text
    .slice(0, maxLength)
    .replaceAll(link, "_")
    .replaceAll(address, "_")
    .replaceAll(hostName, "_")
    .replaceAll(quotedName, "_")
    .replaceAll("’", "'")
    .replaceAll(/[\u00c0-\u017f]/g, (letter) => letter.normalize("NFD").charAt(0))
    .replaceAll(/\s+/g, " ");
}

/** The email addresses in a text, in lower case. */
export function addressesIn(text: string): string[] {
  const found = text.slice(0, maxLength).replaceAll(link, " ").toLowerCase().match(address) ?? [];
  return found.map((one) => one.replace(/^['`*.-]+/, ""));
}
