import { convert } from "html-to-text";
import PostalMime, { type Email } from "postal-mime";
import { anyOf, wordsOf } from "../../../adapter/wording.ts";

// Parts a server's own words from what it repeats of our message, whose subject and body may say anything.

/** A server's words come first, and are never this long. */
const maxTextLength = 32 * 1024;
const maxLineLength = 1000;

const returnedHeader =
  /^[\s>|]{0,8}(?:(?:received|return-path|dkim-signature|delivered-to|mime-version|authentication-results|x-trace-id|x-belfry-delivery) ?:|content-type: *(?:message|text)\/rfc822)/i;
const ruled = /^\s*[-=*_|]{2}/;
const returnedCopy = anyOf(
  /original(?! recipient)|returned|unsent|forwarded|copy of|headers?|message (?:text|body)|d'origine|ursprungliche|originale?|元の|オリジナル|原始|原邮件|исходное/,
);
const introducesCopy =
  /(?:message|mail|headers?) (?:follows?|is following)\W*$|^\W*(?:(?:below|included|here) is a copy|original (?:message|mail)(?: headers| body)?\W*$)/i;

const subjectLabel =
  /(?:\bsubject|\bbetreff|\bobjet|\basunto|\boggetto|\bassunto|\bonderwerp|тема|件名|主 ?[题旨]) ?[:：]/i;
const echoedHeader = /^\s*(?:to|cc|bcc|from|reply-to|sent|date|message-id) ?:/i;
const quotedSubject =
  /\b(subject|titled|entitled|your (?:message|e?mail))( of| was| is)? ["'“«[(].*["'”»\])]/i;

export interface ReportText {
  /** The server's own lines. */
  own: string[];
  /** What follows them in the same part: the returned message, or its headers. */
  returned: string;
}

/** The mail up to the end of its first part. Later parts are returned or attached, even if they are plain text. */
function upToSecondPart(raw: Buffer, contentType: string): Buffer {
  const boundary = /boundary="?([^";]{1,200})/i.exec(contentType)?.[1]?.trim();
  const first = boundary ? raw.indexOf(`\n--${boundary}`) : -1;
  const second = first < 0 ? -1 : raw.indexOf(`\n--${boundary}`, first + 1);
  return second < 0 ? raw : raw.subarray(0, second + 1);
}

function textOf({ text, html }: Pick<Email, "text" | "html">): string | undefined {
  if (text?.trim()) return text;
  return html && convert(html.slice(0, 2 * maxTextLength), { wordwrap: false, limits: { maxDepth: 50 } });
}

/** The text of a mail's first part, or its whole body if the parts cannot be told apart. */
export async function firstText(raw: Buffer, contentType: string): Promise<string> {
  const start = upToSecondPart(raw, contentType).subarray(0, 4 * maxTextLength);
  const email = await PostalMime.parse(start, { maxNestingDepth: 10, forceRfc822Attachments: true }).catch(
    () => ({}),
  );
  const whole = start.toString();
  const text = (textOf(email) ?? whole.slice(Math.max(whole.search(/\n\r?\n/), 0))).slice(0, maxTextLength);
  // Japanese servers often leave this character set undeclared.
  return text.includes("\u001b$B") ? new TextDecoder("iso-2022-jp").decode(Buffer.from(text)) : text;
}

const indentOf = (line: string): number => line.length - line.trimStart().length;

function startsCopy(line: string): boolean {
  return (
    returnedHeader.test(line) ||
    introducesCopy.test(line) ||
    (ruled.test(line) && returnedCopy.test(wordsOf(line)))
  );
}

/**
 * Many servers name the message by a few of its headers before they give their reason. Once they have `explained`,
 * such headers start the copy.
 */
export function splitText(text: string, explained: (line: string) => boolean): ReportText {
  const lines = text.split("\n").map((line) => line.slice(0, maxLineLength).trimEnd());
  const own: string[] = [];
  let reasonGiven = false;
  let subjectIndent = Infinity;
  for (const [index, line] of lines.entries()) {
    const subjectAt = line.search(subjectLabel);
    const echoed = subjectAt >= 0 || echoedHeader.test(line);
    if (startsCopy(line) || (echoed && reasonGiven && subjectAt <= indentOf(line))) {
      return { own, returned: lines.slice(index).join("\n") };
    }
    if (line && indentOf(line) > subjectIndent) continue;
    // A subject may be folded, or stand on the line below its label.
    subjectIndent =
      subjectAt < 0 ? Infinity : /[:：]$/.test(line) && line.length - subjectAt < 12 ? -1 : indentOf(line);
    // The line that qmail writes about both addresses starts like a header.
    if ((echoed && subjectAt < 0 && !/\bRCPT\b/.test(line)) || /^\s*>(?!>>)/.test(line)) continue;
    const said = (subjectAt < 0 ? line : line.slice(0, subjectAt)).replace(quotedSubject, "$1");
    own.push(said);
    reasonGiven ||= explained(said);
  }
  return { own, returned: "" };
}
