// Takes the people out of an answer. It goes by the names of fields, so that it also covers a new operation.
import { isRecord } from "#server/platform/base/merge.ts";
import { maskEmail, maskPhone } from "../recipient-pages/mask.ts";
import { deviceChannels, type Channel } from "#server/channels/registry.ts";

const dots = "•••";

const emailPattern =
  /(?<![^\s<>()[\],;:"=/?&])(?:"[^"@]{1,64}"|[^\s<>()[\],;:"@]{1,64}?)(?:@|%40)[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*/gu;
/** Providers quote a number with or without its plus, and some put spaces or brackets in it. */
const phonePattern =
  /(?:\+|%2B)\d(?:[ ().-]{0,2}\d){6,14}|(?<![\w.-])(?:\d{9,15}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?![\w-])/gi;

/** Masks each address in a text, such as a provider's answer. */
export function maskAddresses(text: string): string {
  return text
    .replaceAll(emailPattern, (email) => maskEmail(email.replace("%40", "@")))
    .replaceAll(phonePattern, (phone) => maskPhone(phone));
}

function maskName(name: string): string {
  const [initial = ""] = name;
  return initial + dots;
}

/** A link that someone followed may hold their order, or sign them in. The `url` of a report is the campaign's own. */
const withoutPaths = (text: string): string => text.replaceAll(/(https?:\/\/[^\s/?#]+)[/?#]\S+/g, "$1/…");

/** What was written to a person, or is known of them. */
const contentFields = new Set(["headline", "theirValue"]);
const recordFields = new Set(["attributes", "data", "variables"]);
/** These name a member of the team or a key, as `createdBy` and `by` do. */
const teamField = /(?:[a-z]By|^by|^actor)$/;

type Holder = Record<string, unknown>;

/** A list has a key and a campaign a number, so what has a text for an id is taken for a person. */
const isPerson = (holder: Holder): boolean =>
  typeof holder.id === "string" || "email" in holder || "phone" in holder;

function maskText(field: string, text: string, holder: Holder): string {
  if (teamField.test(field)) return text;
  if (field === "recipientName" || (field === "name" && isPerson(holder))) return maskName(text);
  if (field === "token" || (field === "address" && deviceChannels.includes(holder.channel as Channel)))
    return dots;
  return maskAddresses(field === "url" ? text : withoutPaths(text));
}

/** `standIns` has what replaces a whole text, such as an id that is itself an address. */
export function maskPeople(answer: unknown, standIns: ReadonlyMap<string, string>): unknown {
  function mask(value: unknown, field: string, holder: Holder): unknown {
    // A campaign's content and data are the same for everyone, and the team wrote them.
    if ((field === "content" || field === "data") && "audience" in holder && "schedule" in holder)
      return value;
    if (contentFields.has(field) || (field === "content" && isRecord(value))) return null;
    if (recordFields.has(field) && isRecord(value)) return {};
    if (field === "suggestions") return [];
    if (typeof value === "string")
      return (isIdField(field) && standIns.get(value)) || maskText(field, value, holder);
    if (Array.isArray(value)) return value.map((item) => mask(item, isRecord(item) ? "" : field, holder));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, member]) => [maskAddresses(name), mask(member, name, value)]),
    );
  }
  return mask(answer, "", {});
}

const isIdField = (field: string): boolean => field === "id" || field === "recipientId";

/** The ids in an answer that masking would spoil. Some applications use an address as a person's id. */
export function addressIdsIn(value: unknown, field = ""): string[] {
  if (typeof value === "string") return isIdField(field) && maskAddresses(value) !== value ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, member]) => addressIdsIn(member, name));
}
