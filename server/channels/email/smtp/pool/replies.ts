import { minuteMs } from "#server/platform/time/durations.ts";
import { accountRefusal } from "../../../adapter/account-refusals.ts";
import type { Outcome } from "../../../adapter/adapter.ts";
import { noSuchUser, notInAccessTable } from "../../mail-phrases.ts";
import { bounceOf, enhancedCode, hasAddressCode, saysMailboxFull } from "../../mail-status.ts";
import { faultIn, misconfigured, namesSize, rejected, throttled } from "../../../adapter/outcomes.ts";
import { addressesIn, wordsOf } from "../../../adapter/wording.ts";

export interface Reply {
  /** 0 when the connection was lost instead. */
  code: number;
  text: string;
}

export type Stage = "connect" | "sender" | "recipient" | "message";

/** The envelope's sender, and its recipient followed by the copies. */
interface Parties {
  from: string;
  to: string[];
}

const tooFast = /\b(?:throttl|rate.?limit|too (?:many|fast)|slow down|sending rate|quota exceeded)/i;
const greylisting = /\bgr[ae]y.?list/i;
const ofMailbox = /^[45]\.2\.[1-3]$/;
const ofSize = /^5\.(?:2\.3|3\.4)$/;
const ofContent = /^5\.6\.\d+$/;
const ofSender = /^5\.1\.[78]$/;
const ofRecipient = /\b(?:recipient|rcpt|tried to reach)/i;
/** Yahoo takes the whole message before it says that there is no such mailbox. */
const ofYahoo = /aborted, mailbox not found|user doesn't have an? \S+ account|mailbox is disabled \(554/i;
const ourAccountToo =
  /^(?!.*\b(?:user|mailbox)\b).*\baccount\b|\b(?:account|user)\b.{0,30}\b(?:disabled|suspended|locked|inactive|expired|deactivated|closed|deleted|discontinued|no longer)/i;

function temporary(stage: Stage, { code, text: detail }: Reply): Outcome {
  const enhanced = enhancedCode(detail) ?? "";
  const words = wordsOf(detail);
  const later = throttled("recipient", detail, 60_000);
  if (stage === "connect" && code !== 421) return { kind: "transient", detail };
  // One mailbox that is full or busy says nothing about the server.
  if (enhanced.startsWith("4.2.") || greylisting.test(words)) return later;
  if (!enhanced.startsWith("4.7.") && !tooFast.test(words)) return { kind: "transient", detail };
  // Greylisting that does not name itself looks like throttling, but concerns one recipient.
  const greylisted = stage === "recipient" && code !== 421 && !tooFast.test(words);
  return greylisted ? later : throttled("provider", detail);
}

/**
 * Whether a reply that speaks of a dead address surely means the recipient's. A relay uses the same words of our
 * own account and sender, and after the message it may mean a copy.
 */
function meansRecipient(stage: Stage, text: string, parties?: Parties): boolean {
  if (notInAccessTable.test(text)) return false;
  const named = addressesIn(text);
  const names = (address = ""): boolean => named.includes(address.toLowerCase());
  if (names(parties?.to[0])) return true;
  if (names(parties?.from) || (stage === "message" && (parties?.to.length ?? 1) > 1)) return false;
  const words = wordsOf(text);
  if (hasAddressCode(text) || ofRecipient.test(words) || ofYahoo.test(words)) return true;
  return stage === "recipient" && noSuchUser.test(words) && !ourAccountToo.test(words);
}

function permanent(stage: Stage, detail: string, parties?: Parties): Outcome {
  const enhanced = enhancedCode(detail) ?? "";
  const words = wordsOf(detail);
  if (namesSize(detail) || (ofSize.test(enhanced) && !/policy|quota|full|mailbox size/i.test(words))) {
    return rejected(detail, "certain");
  }
  // Postfix holds its verdict on the sender until RCPT TO, and gives it the recipient's codes.
  if (stage === "sender" || ofSender.test(enhanced)) return misconfigured("recipient", detail);
  if (bounceOf(detail)?.type === "bounced" && meansRecipient(stage, detail, parties)) {
    return { kind: "dead_address", detail };
  }
  // After the message, a full mailbox that is not said to be the recipient's may be our own.
  const full = saysMailboxFull(detail) && (stage === "recipient" || ofRecipient.test(words));
  const flawed = ofContent.test(enhanced) && !/spam|policy/i.test(words);
  return rejected(detail, full || flawed ? "likely" : faultIn(detail));
}

/** Whether a limit is on what one person may receive, and not on what we may send. */
function limitsOneMailbox(detail: string): boolean {
  const words = wordsOf(detail);
  const theirs =
    ofMailbox.test(enhancedCode(detail) ?? "") ||
    /\b(?:recipient's|(?:the|this) recipient (?:has|is)|receiving)\b/i.test(words);
  return theirs && !/submission|sender|sending/i.test(words);
}

export function outcomeOfRefusal(stage: Stage, reply: Reply, parties?: Parties): Outcome {
  const { code, text: detail } = reply;
  if (code < 400) return { kind: "transient", detail };
  const ours = accountRefusal(detail);
  if (ours?.kind === "throttled")
    return limitsOneMailbox(detail) ? throttled("recipient", detail, 15 * minuteMs) : ours;
  if (code < 500) return temporary(stage, reply);
  if (stage === "connect" || code === 530 || code === 535) return misconfigured("provider", detail);
  return ours && !namesSize(detail) ? ours : permanent(stage, detail, parties);
}

/** Postfix, Exim and Amazon SES each name the queued message in their own way. */
export function queueIdIn({ text }: Reply): string | undefined {
  return /(?:queued as |\bid=|^250 Ok (?=[\da-f]{16}-))<?([\w.@-]{1,200})/i.exec(text)?.[1];
}
