import { normalizeEmail } from "./addresses.ts";

export interface Mailbox {
  name: string;
  address: string;
}

/** Resend takes no more reply addresses than this. */
export const maxListLength = 50;

/** Reads `ada@example.com` or `Any name, quoted or not <ada@example.com>`. All before the last `<` is the name. */
function readOne(text: string): Mailbox | undefined {
  const [, before = "", typed = text.trim()] = /^(.*)<([^<>]*)>\s*$/s.exec(text) ?? [];
  const normal = normalizeEmail(typed);
  if (!normal) return undefined;
  const name = before.replaceAll(/\p{Cc}+/gu, " ").trim();
  // A longer one may not fit on a header's line.
  if (name.length > 400) return undefined;
  return {
    name: /^".*"$/.test(name) ? name.slice(1, -1).replaceAll(/\\(.)/g, "$1") : name,
    // Some relays match a verified sender by its exact letters.
    address: typed.toLowerCase() === normal ? typed : normal,
  };
}

const quoted = /"(?:[^"\\]|\\.)*"/.source;
const bracketedAddress = /<[^<>@]*@[^<>]*>/.source;
/** Chinese and Japanese keyboards type the wide comma and semicolon. */
const separator = /[,;，；、]/.source;
const tokens = new RegExp(`${quoted}|(${bracketedAddress})|(${separator})|(?<=\\S)(@)`, "gs");

/** A comma or semicolon parts two mailboxes only after an address, so `Doe, Jane <jane@example.com>` is one. */
function splitList(text: string): string[] {
  const members: string[] = [];
  let start = 0;
  let hasAddress = false;
  for (const { 0: token, 1: bracketed, 2: parting, 3: at, index } of text.matchAll(tokens)) {
    if (at) hasAddress = true;
    const ends = bracketed ?? (parting && (hasAddress || !text.slice(start, index).trim()));
    if (!ends) continue;
    members.push(text.slice(start, bracketed ? index + token.length : index));
    start = index + token.length;
    hasAddress = false;
  }
  return [...members, text.slice(start)].filter((member) => member.trim());
}

/** Reads one mailbox or several, as in `Al <al@example.com>, bo@example.com`. An address that repeats counts once. */
export function parseMailboxes(text: string): Mailbox[] | undefined {
  const members = splitList(text);
  if (members.length === 0 || members.length > maxListLength) return undefined;
  const byAddress = new Map<string, Mailbox>();
  for (const mailbox of members.map(readOne)) {
    if (!mailbox) return undefined;
    const key = mailbox.address.toLowerCase();
    if (!byAddress.has(key)) byAddress.set(key, mailbox);
  }
  return [...byAddress.values()];
}

/**
 * For a text that is already stored, and so must be sent somehow. Of several mailboxes it gives the last, which is
 * the one that the provider has seen before. New input is checked with `senderProblem`.
 */
export function parseMailbox(text: string): Mailbox | undefined {
  return parseMailboxes(text)?.at(-1) ?? readOne(text);
}

/** What is wrong with a text as an email's sender, if anything. */
export function senderProblem(text: string): string | undefined {
  const count = parseMailboxes(text)?.length;
  if (count === 1) return undefined;
  return count
    ? "An email has one sender. Give one address here, and any others as reply-to addresses."
    : "Use an address, or a name and address such as Shop <hello@example.com>.";
}

/** What is wrong with a text as one or more reply-to addresses or copies, if anything. */
export function listProblem(text: string): string | undefined {
  if (parseMailboxes(text)) return undefined;
  return splitList(text).length > maxListLength
    ? `Use at most ${maxListLength} addresses.`
    : "Use an address, or several with commas between them, such as Al <al@example.com>, bo@example.com.";
}

/** Quotes the name, so that no reader takes a comma in it for the end of the mailbox. */
export function formatMailbox({ name, address }: Mailbox): string {
  return name ? `"${name.replaceAll(/["\\]/g, "\\$&")}" <${address}>` : address;
}

export function domainOf(mailbox: string): string {
  return normalizeEmail(parseMailbox(mailbox)?.address ?? "")?.split("@")[1] ?? "";
}

/** Whether `reached` is `address` itself, or its name at one of its domain's own hosts, as a server may report it. */
export function isSameMailbox(address: string, reached: string): boolean {
  const at = address.lastIndexOf("@") + 1;
  const inside = reached.startsWith(address.slice(0, at)) && reached.endsWith(`.${address.slice(at)}`);
  return reached === address || inside;
}
