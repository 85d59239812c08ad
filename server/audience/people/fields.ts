import { z } from "zod";
import { localeSchema, timeZoneSchema } from "#server/platform/text/locale.ts";
import { emailSchema } from "#server/channels/messages/addresses.ts";

export const maxNameLength = 300;
/** Of a recipient's attributes, written as JSON. */
export const maxAttributesLength = 65_536;

export const nameSchema = z.string().trim().max(maxNameLength);
/** It becomes E.164 when it is saved, because that may need the workspace's default country. */
const phoneSchema = z.string().max(50);

export const phoneAdvice =
  "Use a phone number with its country code, such as +442079460958, or set a default country.";

/** What a caller may say about a person. A field left out stays as it is, and `null` clears it. */
export const recipientFields = {
  email: emailSchema.nullish(),
  phone: phoneSchema.nullish(),
  name: nameSchema.nullish(),
  locale: localeSchema.nullish(),
  timeZone: timeZoneSchema.nullish(),
  attributes: z.record(z.string().max(200), z.unknown()).nullish(),
};

export type RecipientFields = z.output<z.ZodObject<typeof recipientFields>>;
