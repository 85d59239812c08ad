import { z } from "zod";
import { byChannel, type Channel, channels, type Content, lanes } from "./registry.ts";
import type { ChannelDefinition, Field } from "./messages/channel.ts";

export const channelSchema = z.enum(channels);
export const laneSchema = z.enum(lanes);

type Fields = ChannelDefinition["fields"];

function shapeOf(fields: Fields, text: (field: Field) => z.ZodString): z.ZodRawShape {
  const entries = Object.entries(fields);
  return Object.fromEntries(
    entries.map(([name, field]) => [name, field.optional ? text(field).optional() : text(field)]),
  );
}

type Schemas = { [C in Channel]: z.ZodOptional<z.ZodType<Content[C], Content[C]>> };

/** What an author may write for each channel. */
export const writtenContentShape = byChannel(({ fields }) =>
  z.strictObject(shapeOf(fields, ({ maxLength }) => z.string().max(maxLength))).optional(),
) as unknown as Schemas;

/** Each different set of fields. The largest come first, since a union takes the first member that fits. */
export const fieldSets = [...new Set(Object.values(byChannel(({ fields }) => fields)))].toSorted(
  (a, b) => Object.keys(b).length - Object.keys(a).length,
);

/** One channel's message in an answer. */
export function contentSchemaOf(fields: Fields): z.ZodObject {
  return z.object(shapeOf(fields, () => z.string()));
}

/** Each channel's message in an answer. */
export const contentShape = byChannel(({ fields }) =>
  contentSchemaOf(fields).optional(),
) as unknown as Schemas;
