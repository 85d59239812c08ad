import type { Block } from "#emails/schema.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { Definition } from "./definition.ts";

/** One piece of text in a definition's content. */
export interface Field {
  locale: string;
  channel: Channel;
  /** Within the channel, such as `subject` or `blocks.2.text`. */
  name: string;
  /** Within the definition. */
  path: string;
  source: string;
  blockType: Block["type"] | undefined;
}

const settings = new Set(["type", "align", "layout", "from", "replyTo"]);

/** A copy of a channel's content or of its blocks, with `change` applied to every text that may hold Liquid. */
export function mapLiquid<Part extends object>(
  part: Part,
  change: (source: string, name: string, owner: Partial<Block>) => string,
  prefix = "",
): Part {
  const entries = Object.entries(part).map(([key, value]: [string, unknown]): [string, unknown] => {
    if (typeof value === "string" && !settings.has(key)) return [key, change(value, prefix + key, part)];
    return [key, typeof value === "object" && value ? mapLiquid(value, change, `${prefix}${key}.`) : value];
  });
  return (Array.isArray(part) ? entries.map(([, value]) => value) : Object.fromEntries(entries)) as Part;
}

export function fieldsOf({ content }: Definition): Field[] {
  const fields: Field[] = [];
  for (const [locale, byChannel] of Object.entries(content)) {
    for (const channel of channels) {
      mapLiquid(byChannel[channel] ?? {}, (source, name, { type: blockType }) => {
        const path = `content.${locale}.${channel}.${name}`;
        fields.push({ blockType, locale, channel, name, path, source });
        return source;
      });
    }
  }
  return fields;
}

export function channelsOf({ content }: Pick<Definition, "content">): Channel[] {
  return channels.filter((channel) => Object.values(content).some((byChannel) => byChannel[channel]));
}
