import { z } from "zod";
import { localeSchema, timeZoneSchema } from "#server/platform/text/locale.ts";
import { emailSchema } from "#server/channels/messages/addresses.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";

export const maxNameLength = 300;
/** Of a recipient's attributes, written as JSON. */
export const maxAttributesLength = 65_536;

export const phoneAdvice =
  "Use a phone number with its country code, such as +442079460958, or set a default country.";

/** What a caller may say about a person. A field left out stays as it is, and `null` clears it. */
export const recipientFields = {
  email: emailSchema.nullish(),
  /** It becomes E.164 when it is saved, because that may need the workspace's default country. */
  phone: z.string().max(50).nullish(),
  name: z.string().trim().max(maxNameLength).nullish(),
  locale: localeSchema.nullish(),
  timeZone: timeZoneSchema.nullish(),
  attributes: z.record(z.string().max(200), z.unknown()).nullish(),
};

export type RecipientFields = z.output<z.ZodObject<typeof recipientFields>>;

export const recipientSchema = z.object({
  id: z.string(),
  email: z.string().nullable(),
  phone: z.string().nullable(),
  name: z.string().nullable(),
  locale: z.string().nullable(),
  timeZone: z.string().nullable(),
  attributes: z.record(z.string(), z.unknown()),
  guest: z.boolean(),
  createdAt: timestampSchema,
  updatedAt: timestampSchema,
});
export type Recipient = z.output<typeof recipientSchema>;
