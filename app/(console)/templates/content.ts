import { type Channel, channelDefinitions, channels } from "#server/channels/registry.ts";
import type { Definition, LocaleContent } from "#server/content/definition/definition.ts";

export type ChannelContent<C extends Channel> = NonNullable<LocaleContent[C]>;

export function blankContent<C extends Channel>(channel: C): ChannelContent<C> {
  const blankEmail: ChannelContent<"email"> = {
    subject: "",
    blocks: [
      { type: "heading", text: "" },
      { type: "text", markdown: "" },
    ],
  };
  const needed = Object.entries(channelDefinitions[channel].fields).filter(([, field]) => !field.optional);
  const blank = channel === "email" ? blankEmail : Object.fromEntries(needed.map(([name]) => [name, ""]));
  return blank as ChannelContent<C>;
}

/** Sets one channel of one locale. `undefined` removes it. */
export function withContent<C extends Channel>(
  definition: Definition,
  locale: string,
  channel: C,
  content: LocaleContent[C],
): Definition {
  const inLocale = { ...definition.content[locale], [channel]: content };
  return { ...definition, content: { ...definition.content, [locale]: inLocale } };
}

export function withoutLocale(definition: Definition, locale: string): Definition {
  const { [locale]: _removed, ...content } = definition.content;
  return { ...definition, content };
}

export function channelsIn({ content }: Definition): Channel[] {
  return channels.filter((channel) => Object.values(content).some((inLocale) => inLocale[channel]));
}
