import { type CountryCode, parsePhoneNumberFromString } from "libphonenumber-js";
import metadata from "libphonenumber-js/min/metadata";

/** Satellite, premium and other networks that belong to no country, and cost the most. */
const worldwide = new RegExp(String.raw`^\+(${Object.keys(metadata.nonGeographic).join("|")})`);

/** Countries share codes, as Jamaica does +1. A range too new for the library counts as the code's main country. */
export function countryOf(phone: string): CountryCode | undefined {
  const parsed = parsePhoneNumberFromString(phone);
  return parsed && (parsed.country ?? metadata.country_calling_codes[parsed.countryCallingCode]?.[0]);
}

/** `phone` is in E.164. Without a list, every country is allowed. */
export function isInAllowedCountry(phone: string, countries: CountryCode[] | undefined): boolean {
  if (!countries) return !worldwide.test(phone);
  const country = countryOf(phone);
  return country !== undefined && countries.includes(country);
}
