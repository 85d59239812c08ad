/** Merge tags as other tools write them. */
const foreignTag = new RegExp(
  [
    /\*\|[A-Z]\w{1,40}(:[^|\n]{0,200})?\|\*/,
    // The same in a link, once an editor has percent-encoded it.
    /\*%7[Cc][A-Z][\w:]{1,80}%7[Cc]\*/,
    /\*\|[a-z]\w{2,40}\|\*/,
    /%%[A-Za-z_]\w{2,60}%%/,
    // Not the middle of a percent-encoded address.
    /%(?![\dA-F]{2})[A-Z][A-Z_]{3,60}%/,
    /%recipient\.\w{1,60}%/,
    /\[\w{1,40},\s?fallback=[^\]]{0,60}\]/,
    /<%[=-][^%]{1,100}%>/,
    /\{\{[{-]?\s{0,9}[#./>][^{}]{1,100}\}\}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const rawBlock = /\{%-?\s*raw\s*-?%\}.*?(endraw|$)/gs;
const markdownEscape = /\\(?=[!-/:-@[-`{-~])/g;

/** Each merge tag of another tool, and where it is. Markdown's backslashes do not hide one. */
export function foreignTagsIn(source: string): { tag: string; offset: number }[] {
  const text = source.replaceAll(rawBlock, (raw) => " ".repeat(raw.length));
  const removedAt = [...text.matchAll(markdownEscape)].map(({ index }, earlier) => index - earlier);
  let removed = 0;
  return [...text.replaceAll(markdownEscape, "").matchAll(foreignTag)].map(({ 0: tag, index }) => {
    while ((removedAt[removed] ?? Infinity) < index) removed++;
    return { tag, offset: index + removed };
  });
}
