import { decodeHTMLAttribute } from "entities";

/** Where in a message the next character will stand. */
export interface Position {
  /** In an attribute or a field that holds one address and nothing else. */
  isAddress?: boolean;
  /** Finds what ends this position, and gives the one that follows. Plain text has no end. */
  exit?: { pattern: RegExp; next: (match: RegExpExecArray) => Position };
}

/** What reading one text does to the position. */
export interface Scan {
  from: Position;
  to: Position;
  /** The text since the position last changed, with its entities decoded. */
  tail: string;
  /** The position never changed, so `tail` carries on what came before it. */
  continues: boolean;
}

function until(pattern: RegExp, next: (match: RegExpExecArray) => Position, isAddress = false): Position {
  return { isAddress, exit: { pattern, next } };
}

export const inPlainText: Position = {};
export const inUrlField: Position = { isAddress: true };

const inComment = until(/-->/g, () => inHtmlText);
const inStyle = until(/<\/style/gi, () => inTag);
const inScript = until(/<\/script/gi, () => inTag);

/** Outlook reads what is in a conditional comment as HTML, so that is no comment here. */
export const inHtmlText: Position = until(
  /<(?:(!(?=--(?!\[if)))|(style\b)|(script\b)|\/?[a-z])/gi,
  (match) => {
    if (match[1]) return inComment;
    if (match[2]) return inStyle;
    return match[3] ? inScript : inTag;
  },
);

function afterEquals(isAddress: boolean): Position {
  const inDouble = until(/"/g, () => inTag, isAddress);
  const inSingle = until(/'/g, () => inTag, isAddress);
  const unquoted = until(/(?=[\s>])/g, () => inTag);
  return until(/["']|(?=\S)/g, ([quote]) => {
    if (quote === "") return unquoted;
    return quote === '"' ? inDouble : inSingle;
  });
}

const beforeAddress = afterEquals(true);
const beforeOtherValue = afterEquals(false);

const inTag: Position = until(/>|(?<![\w-])(href|src|background|action|poster)\s*=|=/gi, (match) => {
  if (match[0] === ">") return inHtmlText;
  return match[1] ? beforeAddress : beforeOtherValue;
});

/** An address that is shown to the reader carries on through these. */
const withinShownAddress = /<wbr\s*\/?>|(?<==)<(?:b|strong|i|em|u|span|code)\b[^<>]*>/gi;

/** Follows HTML just far enough to know text, attributes and addresses apart. It can stop and go on anywhere. */
export function scan(from: Position, given: string): Scan {
  if (!from.exit) return { from, to: from, tail: given, continues: true };
  const html = given.replaceAll(withinShownAddress, "");
  let to = from;
  let at = 0;
  let continues = true;
  while (to.exit) {
    const { pattern, next } = to.exit;
    pattern.lastIndex = at;
    const match = pattern.exec(html);
    if (!match) break;
    [to, at, continues] = [next(match), pattern.lastIndex, false];
  }
  return { from, to, tail: decodeHTMLAttribute(html.slice(at)), continues };
}
