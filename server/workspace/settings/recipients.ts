import { countrySchema } from "#server/channels/messages/addresses.ts";

export const recipientSettings = {
  /** The country of phone numbers that are written without their country code. */
  defaultCountry: countrySchema.optional(),
};
