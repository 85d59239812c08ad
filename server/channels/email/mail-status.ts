import {
  aboutUs,
  bouncedBefore,
  mailboxFull,
  namesMailbox,
  noSuchDomain,
  noSuchUser,
  notInAccessTable,
  notInDirectory,
  passingTrouble,
  refusesMessage,
  unknownDespiteCode,
} from "./mail-phrases.ts";
import { wordsOf } from "../adapter/wording.ts";

export type Bounce = { type: "bounced" } | { type: "failed"; soft?: true };

const dead: Bounce = { type: "bounced" };
const soft: Bounce = { type: "failed", soft: true };
const refused: Bounce = { type: "failed" };

const codePattern = /(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)/g;
const replyCodePattern = /(?<=^|[\s:;])[45][0-5]\d(?=[ -])/;
/** A reply of several lines repeats its codes in the middle of a sentence. */
const repeatedCodes = /(?<=\S) [45]\d\d(?:[ -][45]\.\d+\.\d+ |-)/g;
const saysNothing = (code: string): boolean => /^(?:5\.[01]|4\.0)\.0$/.test(code);

// A temporary code has the meaning of its permanent twin.
const ofAddress = /^.\.(?:1\.(?:1|2|3|6|10)|2\.1)$/;
const ofSenderOrPolicy = /^.\.(?:1\.[78]|7\.\d+)$/;
const ofMailboxOrRoute = /^.\.(?:2\.[02]|4\.\d+)$/;
/** A full mailbox, size or content. */
const rulesOutAddress = /^.\.(?:2\.[23]|3\.4|6\.\d+)$/;

/** The enhanced status code (RFC 3463) in a server's reply, such as `5.1.1`. */
export function enhancedCode(reply: string): string | undefined {
  return reply.match(codePattern)?.[0];
}

export function hasAddressCode(reply: string): boolean {
  return ofAddress.test(enhancedCode(reply) ?? "");
}

export function saysMailboxFull(reply: string): boolean {
  const words = wordsOf(reply);
  return (enhancedCode(words) === "5.2.2" || mailboxFull.test(words)) && !/\b(?:sender|your)\b/i.test(words);
}

/**
 * Japanese carriers say "user unknown" after the message when the recipient's own filter has refused it. Of an
 * address that does not exist they say it before, at RCPT TO.
 */
function mayBeFilter(words: string, code: string | undefined): boolean {
  const afterMessage = code === "5.2.0" || /\bend of data\b/i.test(words);
  return afterMessage && /\b(?:user unknown|unknown user)\b/i.test(words);
}

/**
 * Whether a reply whose words we do not know may be a block, although its code is a dead address's. Sendmail reports
 * every 550 at RCPT TO as 5.1.1, and AOL gives its blocks the code of a disabled mailbox.
 */
function doubtsCode(reply: string, status: string): boolean {
  const hasWords = /\p{L}{2}/u.test(reply) && !namesMailbox.test(`${reply} ${status}`);
  const addedByReporter = replyCodePattern.test(reply) && !hasAddressCode(reply);
  return hasWords && (addedByReporter || enhancedCode(reply) === "5.2.1");
}

/**
 * What a failure means, from the receiver's words and the report's `status`. Undefined if they say nothing.
 * Where they disagree, the address is given the benefit of the doubt.
 */
export function bounceOf(diagnostic: string, status = ""): Bounce | undefined {
  const whole = wordsOf(diagnostic);
  const words = whole.replaceAll(repeatedCodes, " ");
  const codes = `${whole} ${status}`.match(codePattern) ?? [];
  const code = codes.find((one) => !saysNothing(one));
  const coded = (pattern: RegExp): boolean => pattern.test(code ?? "");
  // Gmail reports a domain that does not exist as 4.0.0.
  const temporary =
    replyCodePattern.exec(whole)?.[0].startsWith("4") ||
    /\btry (?:again )?later\b/i.test(words) ||
    codes.some((one) => one.startsWith("4.") && !(one === "4.0.0" && /nxdomain|null mx/i.test(words)));
  const gone = temporary ? soft : dead;

  // This reads like a block.
  if (bouncedBefore.test(words)) return gone;
  // A server that gives up quotes the last answer that it had, with that answer's code.
  if (codes.some((one) => ofSenderOrPolicy.test(one)) && !unknownDespiteCode.test(whole)) return refused;
  if (coded(/^.\.2\.2$/) && mailboxFull.test(words)) return soft;
  if (aboutUs.test(notInDirectory.test(whole) ? words.replaceAll(/access denied/gi, "") : words))
    return refused;
  if (mailboxFull.test(words) || passingTrouble.test(words)) return soft;

  const missing =
    noSuchUser.test(words) ||
    [noSuchDomain, notInDirectory, notInAccessTable].some((phrase) => phrase.test(whole));
  if (missing && !coded(rulesOutAddress)) return !coded(ofAddress) && mayBeFilter(words, code) ? soft : gone;
  if (refusesMessage.test(words)) return refused;
  if (coded(ofAddress)) return doubtsCode(whole, status) ? undefined : gone;
  if (!code) return undefined;
  return coded(ofMailboxOrRoute) ? soft : refused;
}

/**
 * A bounce that an email service has put its own `label` on. A policy block can be labelled permanent too, so the
 * receiving server's words count first. Services sort by code, so they take a dead address with an odd code for a
 * block. One with the usual code that they call anything else is left as they call it.
 */
export function labelledBounce(label: Bounce, diagnostic: string, status?: string): Bounce {
  const read = bounceOf(diagnostic, status);
  if (read?.type !== "bounced") return read ?? label;
  const code = enhancedCode(diagnostic);
  const odd = code ? !ofAddress.test(code) : /\b55[24]\b/.test(diagnostic);
  return odd ? read : label;
}
