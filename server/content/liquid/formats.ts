import { LRUCache } from "lru-cache";

const formats = new LRUCache<string, object>({ max: 1000 });

/** Making an `Intl` formatter costs far more than a whole rendering. */
export function cached<Format extends object>(key: string, create: () => Format): Format {
  let format = formats.get(key);
  if (!format) formats.set(key, (format = create()));
  return format as Format;
}

const plainTwins: Record<string, string> = { "\u2212": "-", "\u2013": "-", "\u2019": "'", "\uFFE5": "¥" };

/** One typographic space or sign would make an SMS UCS-2, which more than doubles its segments. */
export function forSms(formatted: string): string {
  const plain = formatted
    .replaceAll(/[\u00A0\u2009\u202F]/g, " ")
    .replaceAll(/[\u2212\u2013\u2019\uFFE5]/g, (sign) => plainTwins[sign] ?? sign);
  // Arabic or Hebrew script is UCS-2 anyway, and needs its direction marks.
  const unmarked = plain.replaceAll(/[\u200E\u200F\u061C]/g, "");
  return /[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(unmarked) ? plain : unmarked;
}
