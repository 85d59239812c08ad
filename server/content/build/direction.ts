import { directionOf } from "#emails/words.ts";

const rightToLeftLetter =
  /(?=\p{L})[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const rightToLeftMark = "\u200F";

/**
 * A subject has no markup, so a mail client takes its direction from its first letter. One that starts with a
 * variable or a Latin name gets the invisible mark that stands for a right-to-left letter.
 */
export function subjectWithDirection(subject: string, locale: string): string {
  const first = subject.search(rightToLeftLetter);
  const mayTurn = first > 0 && /\p{L}/u.test(subject.slice(0, first)) && !subject.startsWith(rightToLeftMark);
  return mayTurn && directionOf(locale) === "rtl" ? rightToLeftMark + subject : subject;
}

/** Where the content of the body starts, or of the whole if it is only a fragment. */
export function startOfBody(html: string): number {
  const body = /<body\b[^>]*>/i.exec(html) ?? /^\s*<!doctype[^>]*>/i.exec(html);
  return body ? body.index + body[0].length : 0;
}

export function endOfBody(html: string): number {
  return [...html.matchAll(/<\/body>/gi)].at(-1)?.index ?? html.length;
}

/** Gives HTML its language's direction, unless its author chose one. Webmail drops the attributes of `<body>`. */
export function htmlWithDirection(html: string, locale: string): string {
  const isChosen = /<(html|body)\b[^>]{0,1000}\sdir\s*=/i.test(html);
  if (isChosen || directionOf(locale) === "ltr" || !rightToLeftLetter.test(html)) return html;
  const [start, end] = [startOfBody(html), endOfBody(html)];
  if (end < start) return html;
  return `${html.slice(0, start)}<div dir="rtl">${html.slice(start, end)}</div>${html.slice(end)}`;
}
