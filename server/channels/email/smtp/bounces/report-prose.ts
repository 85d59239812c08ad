import { bounceOf } from "../../mail-status.ts";
import { addressesIn, anyOf, wordsOf } from "../../../adapter/wording.ts";
import { mayHoldProof } from "../mime/proof.ts";

// Reads what a server has written for people. Each names the addresses that failed, and gives a reason after each.

/** What a report says of one address. */
export interface Passage {
  /** Undefined if the report names none. */
  address?: string;
  /** The address that forwards to this one. */
  forwardedFrom?: string;
  /** Empty if none is given. */
  reason: string;
  /** The report says that the message was blocked, or was refused before its recipient was named. */
  blocked?: boolean;
}

const maxParagraphs = 30;
const maxAddresses = 100;

const announcesBlock = anyOf(/(?:was|been|is) blocked|as spam|(?:for|by|due to)(?: \w+){0,2} polic(?:y|ies)/);
const failure = anyOf(
  /(?:not|n't|unable to|failed to|cannot|error)(?: \w+){0,3} (?:deliver\w*|relayed|sent|reach)|undeliver\w+|non-?deliver\w+/,
  /deliver\w*(?: \w+){0,5} (?:fail\w+|problems?|errors?)|(?:permanent|fatal) (?:\w+ )?(?:errors?|failure)|address(?:\(es\)|es)? failed/,
  /(?:was|been) (?:rejected|blocked|refused|returned|bounced)|rejected your|not a member of/,
  /nicht zugestellt|unzustellbar|pas (?:pu )?(?:etre|ete) (?:remis|distribue|delivre)|no se (?:pudo|ha podido|puede) entregar|nao (?:foi|pode ser) entregue|recapito non|echec de la remise|nie zostala dostarczona|niet (?:worden )?(?:bezorgd|afgeleverd)/,
  /не (?:может быть |было )?доставлено|(?:送信|配信|配送|お届け)(?:できません|に失敗|されません)|无法(?:发送|投递|送达)|無法(?:傳送|傳遞)|退信/,
);
const delay = anyOf(
  /warning(?: message)? only|only a (?:warning|temporary)|just a warning|will (?:be retried|retry|keep (?:on )?trying|continue (?:trying|to (?:try|attempt)))/,
  /(?:is|been) delayed|not yet been delivered|not been delivered yet|n't been delivered yet|attempts will continue|still (?:being retried|undelivered|trying)/,
  /(?:do not|don't|no) need to re-?send|delivery incomplete|verzogert|retardee?|再送を(?:続け|試み)|遅延/,
);
const success = anyOf(
  /successfully (?:delivered|relayed)|(?:was|been) (?:delivered|relayed)|delivered successfully/,
);

const reply = (kind: string): RegExp =>
  new RegExp(String.raw`(?:^|[\s:;(<])${kind}[0-5]\d(?:[ :,-]|$)|(?<![\d.])${kind}\.\d\.\d{1,3}(?!\.?\d)`);
const [permanentReply, temporaryReply] = [reply("5"), reply("4")];
/** A transcript's commands that come before any recipient is named. */
const opens = /^\s*(?:>>>|-->)\s*(?:mail|helo|ehlo)\b/i;
/** The replies that went well, and the lines that only say who sent the message. */
const saysNothing =
  /^\s*(?:(?:<<<|<--|in:|out:)\s*[23]\d\d|(?:original )?sender(?:[ -](?:address|mta))?: *\S*$)/i;
const refusedEarly = /\bin reply to (?:mail from|helo|ehlo)\b/i;
/** What servers add to every report, in words that a block would use. */
const courtesy =
  /\b(?:return\w*(?: \w+)? to (?:the )?sender|(?:contact|ask|notify) your [\w -]{1,30}|from: ?<[^>]*>(?= rcpt)|m-filter)/gi;

const forwarding = /\b(?:expanded|generated|forwarded|redirected) (?:from|by)\b/i;
/** What comes before an address that is not a failed one. */
const otherParty = /\b(?:from|sender|contact|mail to|message-id|f)\W{1,4}$/i;
const helpAddress = /^(?:postmaster|mailer-daemon|abuse|support|helpdesk)@/;

export const isReply = (line: string): boolean => permanentReply.test(line) || temporaryReply.test(line);

export function explains(line: string): boolean {
  return isReply(line) || (line.length > 8 && bounceOf(line.replaceAll(courtesy, "")) !== undefined);
}

/** What the text says of the message as a whole, if anything. */
export function outcomeIn(lines: string[]): "delayed" | "failed" | "delivered" | undefined {
  const words = wordsOf(lines.join(" "));
  if (delay.test(words)) return "delayed";
  if (failure.test(words)) return "failed";
  return success.test(words) ? "delivered" : undefined;
}

const inOneLine = (lines: string[]): string =>
  lines.join(" ").replaceAll(courtesy, "").replaceAll(/\s+/g, " ").trim();

/** The paragraph that quotes another server's reply, less any later attempt that only timed out. */
function replyIn(lines: string[]): string | undefined {
  // Microsoft 365 explains the code at length before it quotes the reply.
  const quoted = lines.findIndex((line) => /^\W*reported error:/i.test(line) && permanentReply.test(line));
  const permanent = quoted >= 0 ? quoted : lines.findIndex((line) => permanentReply.test(line));
  const at = permanent >= 0 ? permanent : lines.findIndex((line) => temporaryReply.test(line));
  if (at < 0) return undefined;
  const ends = (line: string): boolean =>
    !line || (permanent >= 0 && /^\W*4\d\d /.test(line) && !permanentReply.test(line));
  const end = lines.findIndex((line, index) => index > at && ends(line));
  return inOneLine(lines.slice(lines.slice(0, at).findLastIndex(ends) + 1, end < 0 ? undefined : end));
}

/** One paragraph, since the advice around it lists causes that may not apply. */
function reasonIn(lines: string[]): string | undefined {
  const paragraphs = lines.join("\n").split("\n\n", maxParagraphs);
  return replyIn(lines) ?? paragraphs.map((text) => inOneLine([text])).find((text) => bounceOf(text));
}

function failedAddressIn(line: string, sender: string | undefined): string | undefined {
  const lower = line.toLowerCase();
  return addressesIn(line).find((address) => {
    const before = lower.slice(0, lower.indexOf(address)).slice(-40);
    const helps = helpAddress.test(address) && /[a-z]/.test(before);
    // "Delivering your mail to" leads to the failed address, and "send mail to" does not.
    const other = otherParty.test(before) && !/(?:your|deliver\w*) mail to\W+$/.test(before);
    return !helps && !other && address !== sender && !mayHoldProof(address);
  });
}

export const saysWhy = ({ reason }: Passage): boolean => reason !== "";

/** `sender` is our message's own, which some reports greet by its address. */
export function passagesOf(lines: string[], sender: string | undefined): Passage[] {
  const opening: string[] = [];
  const sections = new Map<string, { lines: string[]; forwardedFrom?: string }>();
  let current: { lines: string[]; forwardedFrom?: string } = { lines: opening };
  let inReply = false;
  for (const line of lines.filter((one) => !opens.test(one) && !saysNothing.test(one))) {
    const [own = "", origin] = line.split(forwarding);
    const address = failedAddressIn(own, sender);
    const leads = address !== undefined && line.toLowerCase().replace(/^\W+/, "").startsWith(address);
    inReply = isReply(line) || (inReply && line !== "");
    // A reply may name the mailbox as its own server knows it.
    if (address && (sections.has(address) || !inReply || leads || sections.size === 0)) {
      current = sections.get(address) ?? { lines: [] };
      sections.set(address, current);
    }
    current.forwardedFrom = addressesIn(origin ?? "")[0] ?? current.forwardedFrom;
    current.lines.push(line);
  }

  // A block that is announced at the start holds for every address, whatever is said of each.
  // So does a refusal that came before any recipient was named.
  const block = (
    opening.find((line) => announcesBlock.test(wordsOf(line))) ??
    lines.find((line, index) => opens.test(line) && permanentReply.test(lines[index + 1] ?? ""))
  )?.trim();
  const passages = [...sections].slice(0, maxAddresses).map(([address, section]) => ({
    address,
    forwardedFrom: section.forwardedFrom,
    reason: [block, reasonIn(section.lines)].filter(Boolean).join(" "),
    blocked: block !== undefined || refusedEarly.test(inOneLine(section.lines)),
  }));
  if (passages.length > 1) return passages.some(saysWhy) ? passages.filter(saysWhy) : passages;
  // With one address, the reason may come before it.
  const [only] = passages;
  return [{ ...only, reason: only?.reason || (reasonIn(opening) ?? "") }];
}
