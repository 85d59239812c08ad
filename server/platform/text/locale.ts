import { LRUCache } from "lru-cache";
import { z } from "zod";
import { unlessThrows } from "../base/errors.ts";

/** `Intl` is slow, and a million people share a handful of spellings. */
function remembered(convert: (text: string) => string): (text: string) => string | undefined {
  const known = new LRUCache<string, string>({
    max: 2000,
    memoMethod: (text) => unlessThrows(() => convert(text)) ?? "",
  });
  return (text) => (text.length > 64 ? undefined : known.memo(text.trim()) || undefined);
}

/** `fr_ca`, `FR-CA` and `fr_CA.UTF-8` are all `fr-CA`. */
export const normalizeLocale = remembered((text) => {
  const locale = new Intl.Locale(text.replace(/\..*/, "").replaceAll("_", "-"));
  // "English" is a well-formed tag, but no language has it.
  return locale.language.length <= 3 ? locale.baseName : "";
});

/** An IANA zone in its proper letter case. */
export const normalizeTimeZone = remembered((text) => {
  const timeZone = text.replaceAll(" ", "_");
  const resolved = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  // `Intl` swaps some current names for old ones (Kolkata for Calcutta): keep the name the person chose.
  const renamed = resolved.toLowerCase() !== timeZone.toLowerCase() && /^[A-Z].*\/[A-Z]/.test(timeZone);
  return renamed ? timeZone : resolved;
});

/** Text that `normalize` turns into its one spelling, or refuses with `message`. */
export function normalizing(
  normalize: (text: string) => string | undefined,
  message: string,
): z.ZodType<string, string> {
  return z.string().transform((text, check) => {
    const normal = normalize(text);
    if (normal === undefined) check.addIssue(message);
    return normal ?? z.NEVER;
  });
}

export const localeSchema = normalizing(normalizeLocale, "Use a language tag, such as en or fr-CA.");
export const timeZoneSchema = normalizing(normalizeTimeZone, "Use a time zone's name, such as Europe/Paris.");
