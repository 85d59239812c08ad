import type { Outcome } from "./adapter.ts";
import { anyOf, wordsOf } from "./wording.ts";
import { misconfigured, quotaSpent, throttled } from "./outcomes.ts";

// What email services and relays say when they refuse our account or our sender, and not the recipient.

const overQuota = anyOf(
  /(?:daily|monthly)\b.{0,40}\b(?:quota|limit)|(?:quota|limit)\b.{0,30}\b(?:per|a|this|for the) (?:day|month)/,
  /submissionquotaexceeded\w*|(?:sending|submission|relay|outgoing|outbound) (?:\w+ )?quota/,
  /credits? (?:exceeded|exhausted)|(?:not enough|insufficient|out of|no more) credits?/,
);
const rateExceeded = anyOf(
  /(?:sending|mail|message|submission) rate (?:\w+ )?exceeded|(?:hourly|sending|request|recipient) limit (?:\S+ )?(?:exceeded|reached)/,
  /max (?:e?mails|messages) per hour|on probation|large batches/,
);
const stopped =
  "(?:paused|suspended|disabled|blocked|locked|deactivated|closed|terminated|restricted|denied|frozen|expired)";
const accountStopped = anyOf(
  new RegExp(
    `(?:sending|outgoing(?: e?mail)?|(?:your|smtp|sending|sender's) (?:\\w+ )?account) (?:(?:is|was|has|been|currently|temporarily) ){0,3}${stopped}`,
  ),
  /account (?:is )?(?:not yet activated|under review)|unusual sending activity|unauthorized ip address/,
  /sender throttled|bad outbound sender|outboundspam\w*|tenant has exceeded|traffic not accepted from this ip/,
  /invalid credentials for relay|client (?:was )?not authenticated|unauthenticated senders/,
  /configuration set (?:\S+ )?does not exist|invalidlicense\w*/,
  // Microsoft 365 files a copy in the sender's mailbox first, so this is our own that is full.
  /storedrv\.submission\S{0,80}quotaexceeded\w*/,
);
const senderRefused = anyOf(
  /(?:address|domain|sender|identity) (?:\S+ )?(?:is )?not (?:yet )?verified|unverified (?:sender|domain)|verified sender/,
  /sendasdenied\w*|send as|sender signature|not (?:allowed|authori[sz]ed|permitted) to (?:send|relay|perform)/,
  /relay(?:ing)? (?:access )?(?:denied|disallowed|not (?:permitted|allowed))|unable to relay/,
  /sender (?:address )?(?:is )?(?:rejected|refused|denied|unknown|not|verify|invalid)|from (?:address|header|domain|field)/,
  /pending approval|for test purposes|unregistered domains?/,
);

/** Undefined if the words do not blame our account or our sender. */
export function accountRefusal(detail: string): Outcome | undefined {
  const words = wordsOf(detail);
  if (overQuota.test(words)) return quotaSpent(detail);
  if (rateExceeded.test(words)) return throttled("provider", detail);
  if (accountStopped.test(words)) return misconfigured("provider", detail);
  // A template or a send may name its own sender, and a trial account may write to some people.
  return senderRefused.test(words) ? misconfigured("recipient", detail) : undefined;
}
