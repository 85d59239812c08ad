import type { Context } from "hono";
import { parseAccept } from "hono/utils/accept";
import { normalizeLocale } from "#server/platform/text/locale.ts";
import { ar } from "./ar.ts";
import { de } from "./de.ts";
import { en } from "./en.ts";
import { es } from "./es.ts";
import { fr } from "./fr.ts";
import { ja } from "./ja.ts";

export const wordsByLanguage = { en, de, fr, es, ja, ar };
export type Language = keyof typeof wordsByLanguage;

export function languageOf(locale: string | null | undefined): Language | undefined {
  const [language = ""] = normalizeLocale(locale ?? "")?.split("-") ?? [];
  return Object.hasOwn(wordsByLanguage, language) ? (language as Language) : undefined;
}

/** The first that the pages speak, of: the one picked on the page, the person's, their browser's, the workspace's. */
export function chooseLanguage(c: Context, locales: { person?: string | null; workspace: string }): Language {
  const browser = parseAccept(c.req.header("accept-language") ?? "").flatMap(({ type, q }) =>
    q > 0 ? type : [],
  );
  const wanted = [c.req.query("lang"), locales.person, ...browser, locales.workspace];
  return wanted.map(languageOf).find((language) => language !== undefined) ?? "en";
}
