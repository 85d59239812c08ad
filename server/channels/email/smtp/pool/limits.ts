import { enhancedCode } from "../../mail-status.ts";
import { wordsOf } from "../../../adapter/wording.ts";

// Refusals that concern the connection, and say nothing about the message or about the server's health.

const tooManyConnections =
  /\b(?:(?:too many|max(?:imum)?|number of) (?:\w+ ){0,3}(?:connections|sessions|clients)|concurren\w+|simultaneous|connections? limit|sender thread limit)\b/i;
const tooManyRecipients =
  /\b(?:(?:too many|max(?:imum)?|number of) (?:\w+ ){0,2}(?:recipients|rcpts?)|recipients? (?:count )?limit)\b/i;
const tooManyMessages =
  /\b(?:(?:too many|max(?:imum)?|number of) (?:\w+ ){0,2}(?:messages|e?mails|commands|transactions)|messages? limit)\b/i;
const ofSession =
  /\b(?:(?:per|this|one|single|same|current|new|another)[ -](?:smtp )?(?:session|connection)|session (?:limit|expired)|reconnect)\b/i;
const ofTime =
  /\b(?:throttl\w*|rate|too fast|slow down|quota|daily|hourly|per (?:second|minute|hour|day))\b/i;
const ofRecipient = /\bgr[ae]y.?list|\brecipient thread\b/i;

const isRefusal = (reply: string): boolean => /^[45]\d\d\b/.test(reply);

/** Codes of class 1 and 2 concern an address or its mailbox. */
function concernsRecipient(reply: string): boolean {
  return /^\d\.[12]\./.test(enhancedCode(reply) ?? "") || ofRecipient.test(reply);
}

/** The account has too many connections at once. Microsoft 365 says so only after the message, with 432 4.3.2. */
export function limitsConnections(reply: string): boolean {
  if (!isRefusal(reply) || concernsRecipient(reply)) return false;
  if (/^432[ -]4\.3\.2\b/.test(reply)) return true;
  const words = wordsOf(reply);
  const ofOne = ofSession.test(words) || tooManyMessages.test(words) || tooManyRecipients.test(words);
  return tooManyConnections.test(words) && !ofOne;
}

/** The answer to a recipient for whom this message or connection has no room (RFC 5321, 4.5.3.1.10). */
export function limitsRecipients(reply: string): boolean {
  if (!isRefusal(reply)) return false;
  const words = wordsOf(reply);
  if (/^\d\.5\.3$/.test(enhancedCode(reply) ?? "") || ofSession.test(words)) return true;
  return tooManyRecipients.test(words) && !ofTime.test(words);
}

/** The connection has carried all that it may, or its sign-in has run out. */
export function sessionIsSpent(reply: string): boolean {
  if (limitsRecipients(reply) || /^53[05]\b/.test(reply)) return true;
  if (!isRefusal(reply) || concernsRecipient(reply)) return false;
  const words = wordsOf(reply);
  return (reply.startsWith("421") || tooManyMessages.test(words)) && !ofTime.test(words);
}

/** Before the message has left, asking again is cheap, so a passing refusal in unknown words counts too. */
export function sessionMayBeSpent(reply: string): boolean {
  const unexplained = reply.startsWith("4") && !concernsRecipient(reply) && !ofTime.test(wordsOf(reply));
  return unexplained || sessionIsSpent(reply);
}
