/** Read backwards from the end. White space, quotes and the punctuation of Chinese and Japanese end a link. */
const lastWordPattern = /(?<=([^\s<>"“”„«»\u3000-\u303F\uFF01-\uFF0F\uFF1A-\uFF1F]*))$/y;

export function lastWord(text: string): string {
  lastWordPattern.lastIndex = text.length;
  return lastWordPattern.exec(text)?.[1] ?? "";
}

/** What phones and mail clients make a link of. "Tel:" and "Node.js/" are ordinary words. */
const linkStart = new RegExp(
  [
    /(?<![A-Za-z\d+])[A-Za-z][A-Za-z\d+-]*:\/\//,
    /(?<![A-Za-z\d])(?:mailto|tel|sms|smsto|geo):/,
    /(?<![\w.-])[a-z][a-z\d+-]*:[\w/.-]*\?[\w.[\]-]+=/,
    /(?<![\w.@-])(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?\//,
    /(?<![\w.@-])(?:[\w-]+\.)+[A-Za-z]{2,}(?::\d+)?(?:\/[^?]*)?\?[\w.[\]-]+=/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

export function holdsLink(text: string): boolean {
  return linkStart.test(text.slice(0, 1000));
}

/** The link that is still open at the end of a word, if there is one. */
export function openLinkIn(word: string): string | undefined {
  if (/^https?:\/\/[^)\]]*$/.test(word)) return word;
  const start = /[:/?]/.test(word) ? word.search(linkStart) : -1;
  if (start === -1) return undefined;
  const link = word.slice(start);
  // A bracket that the link did not open closes the one around it.
  const closed = link
    .replaceAll(/\([^()]*\)|\[[^[\]]*\]/g, (pair) => "_".repeat(pair.length))
    .search(/[)\]]/);
  return closed === -1 ? link : openLinkIn(link.slice(closed + 1));
}

const endsInUnspacedScript = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]$/u;

/** Whether a value that touches the end of a link in a sentence is the sentence going on. */
export function followsLink(link: string, value: string, next: string): boolean {
  if (/[=/?&#]$|^\w+:$/.test(link)) return false;
  if (endsInUnspacedScript.test(link)) return true;
  if (/[?#]/.test(link)) return false;
  if (/^[\s,;!)\u3000-\u30FF]|^\.(\s|$)/.test(value)) return true;
  return /[,;!]$/.test(link) || (/[.:]$/.test(link) && !/^[\w./-]/.test(next));
}
