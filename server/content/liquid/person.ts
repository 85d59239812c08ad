import { type Channel, contactFieldOf } from "#server/channels/registry.ts";
import type { RecipientValues, WorkspaceDefaults } from "../definition/version.ts";
import { dateFilters, numberFilters } from "./locale-filters.ts";
import type { Path } from "./uses.ts";

export const recipientFields = ["id", "name", "email", "locale", "timeZone"] as const;

/** Whether a person whom this channel reaches can be without the value. */
export function someoneMayLack([root, field]: Path, channel: Channel): boolean {
  if (root !== "recipient") return false;
  return field === "email"
    ? contactFieldOf(channel) !== "email"
    : ["name", "locale", "attributes"].includes(String(field));
}

const key = String.raw`(?:\.([^\s.|,:()[\]{}%"'=<>!]+)|\[["']([^"'\\]+)["']\])`;
const mention = new RegExp(String.raw`\brecipient\b(?:${key}${key}?)?`, "g");

function usesFilter(tags: string, filters: object): boolean {
  return new RegExp(String.raw`\|\s*(${Object.keys(filters).join("|")})\b`).test(tags);
}

/**
 * Makes the function that picks out what these sources can read of a person. It goes by the text of the tags,
 * so it also sees inside `where_exp` strings, and keeps everything below a name it cannot follow.
 */
export function personPicker(
  tags: string,
): (person: RecipientValues, workspace: WorkspaceDefaults) => RecipientValues {
  const fields = new Set<(typeof recipientFields)[number]>();
  const attributes = new Set<string>();
  let allAttributes = false;
  for (const match of tags.matchAll(mention)) {
    const name = match[1] ?? match[2];
    const attribute = match[3] ?? match[4];
    const field = recipientFields.find((known) => known === name);
    if (field) fields.add(field);
    else if (name === "attributes" && attribute && attribute !== "size") {
      // A dash before the closing braces trims white space, and is no part of the name.
      attributes.add(attribute).add(attribute.replace(/-$/, ""));
    } else {
      allAttributes = true;
      if (name !== "attributes") for (const known of recipientFields) fields.add(known);
    }
  }
  if (usesFilter(tags, dateFilters)) fields.add("timeZone").add("locale");
  if (usesFilter(tags, numberFilters)) fields.add("locale");

  return (person, workspace) => {
    const used: RecipientValues = {};
    for (const field of fields) {
      const value = person[field];
      if (value) used[field] = value;
    }
    if (fields.has("timeZone")) used.timeZone ??= workspace.timeZone;
    if (allAttributes) used.attributes = person.attributes;
    else if (attributes.size > 0) {
      const own = person.attributes ?? {};
      used.attributes = {};
      for (const name of attributes) if (Object.hasOwn(own, name)) used.attributes[name] = own[name];
    }
    return used;
  };
}
