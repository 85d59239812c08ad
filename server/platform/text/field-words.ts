// This file imports nothing, so the console may use it too.

const abbreviations = /\b(ab|api|dkim|html|id|imap|sid|sms|smtp|tls|url|utm)\b/g;

/** `hard_bounce` becomes "Hard bounce". */
export function humanize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
}

/** `firstName` becomes "first name". Capitals that start no word, as in `iOS`, stay as they are. */
export function splitCamelCase(name: string): string {
  return name.replaceAll(/(?<=[\p{Ll}\d])\p{Lu}(?=\p{Ll})/gu, (letter) => ` ${letter.toLowerCase()}`);
}

/** "Client ID", from `clientId`. */
export function inWords(field: string): string {
  const words = splitCamelCase(field).replaceAll(abbreviations, (word) =>
    word === "ab" ? "A/B" : word.toUpperCase(),
  );
  return humanize(words);
}
