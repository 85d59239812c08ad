import stringify from "safe-stable-stringify";
import { plural } from "#app/_ui/format.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { type Channel, channels } from "#server/channels/registry.ts";
import { languageName } from "../languages.ts";
import type { Editor } from "./context.ts";

/** Somewhere that people would not get today's words in their own language. */
interface Gap {
  locale: string;
  channel: Channel;
  status: "outdated" | "missing" | "untranslated";
  recipients: number;
  sentence: string;
}

export function gapsOf({ coverage, definition, defaultLocale }: Editor): Gap[] {
  const original = languageName(defaultLocale);
  return (coverage?.locales ?? []).flatMap(({ locale, recipients, channels: statuses }) =>
    channels.flatMap((channel): Gap | [] => {
      const known = statuses[channel];
      const content = definition.content[locale]?.[channel];
      const gap = { locale, channel, recipients };
      const subject = `${channelNames[channel]} in ${languageName(locale)}`;
      const affected = recipients > 0 ? ` This affects ${plural(recipients, "recipient")}.` : "";
      const isCopy =
        content &&
        new Intl.Locale(locale).language !== new Intl.Locale(defaultLocale).language &&
        stringify(content) === stringify(definition.content[defaultLocale]?.[channel]);
      if (isCopy)
        return {
          ...gap,
          status: "untranslated",
          sentence: `${subject} is still a copy of the ${original}.${affected}`,
        };
      if (known?.status === "outdated" && content) {
        return {
          ...gap,
          status: "outdated",
          sentence: `${subject} is older than the last change to the ${original}.${affected}`,
        };
      }
      if (known?.status !== "missing" || content) return [];
      const sentence = `${subject} is missing, so ${plural(recipients, "recipient")} will get ${languageName(known.gets)}.`;
      return { ...gap, status: "missing", sentence };
    }),
  );
}

/** The gaps that are worth a warning, with the one that affects most people first. */
export function feltGapsOf(editor: Editor): Gap[] {
  return gapsOf(editor)
    .filter(({ recipients }) => recipients > 0)
    .toSorted((one, other) => other.recipients - one.recipients);
}
