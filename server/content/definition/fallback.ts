import { LRUCache } from "lru-cache";
import { normalizeLocale } from "#server/platform/text/locale.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Definition, LocaleContent } from "./definition.ts";

const lineages = new LRUCache<string, string[]>({
  max: 2000,
  memoMethod(tag) {
    const { language, script, region } = new Intl.Locale(tag).maximize();
    const regional = region && tag.includes(`-${region}`) ? [`${language}-${region}`] : [];
    return [tag, ...regional, `${language}-${script}`, language];
  },
});

/** A tag and its wider forms: `zh-TW`, `zh-Hant`, `zh`. */
export function lineageOf(spelling: string | null | undefined): string[] {
  const tag = spelling ? normalizeLocale(spelling) : undefined;
  return tag ? lineages.memo(tag) : [];
}

/**
 * The first of `available` along the chain: the person's locale, the template's default, the workspace's,
 * English. When none of them has content, a message in another language is better than no message.
 */
export function chooseAmong(available: string[], chain: (string | null | undefined)[]): string | undefined {
  if (available.length <= 1) return available[0];
  for (const wanted of [...chain, "en"]) {
    const found = lineageOf(wanted).find((tag) => available.includes(tag));
    if (found) return found;
  }
  return available[0];
}

/** What someone who wants this locale gets of a definition, on one of its channels. */
export function contentFor(
  { content, defaultLocale }: Definition,
  channel: Channel,
  wanted: string | null | undefined,
  workspaceLocale: string,
): { locale: string; content: LocaleContent } {
  const available = Object.keys(content).filter((tag) => content[tag]?.[channel]);
  const locale = chooseAmong(available, [wanted, defaultLocale, workspaceLocale]) ?? workspaceLocale;
  return { locale, content: { [channel]: content[locale]?.[channel] } };
}
