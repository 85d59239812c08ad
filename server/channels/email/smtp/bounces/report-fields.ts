/** A group of header-like fields: each name's values, by its lower case. */
export type Fields = Map<string, string[]>;

/** Of the machine-readable part, and of the returned message's headers. */
export const maxFieldsLength = 128 * 1024;

export function groupsOf(text: string): Fields[] {
  return text
    .slice(0, maxFieldsLength)
    .replaceAll("\r", "")
    .split(/\n[ \t]*\n/)
    .map((group) => {
      const fields: Fields = new Map();
      for (const line of group.split(/\n(?![ \t])/)) {
        const [, name, value = ""] = /^([\w-]{1,76}) ?:(.*)$/s.exec(line) ?? [];
        const key = name?.toLowerCase();
        if (key && !fields.get(key)?.push(value.trim())) fields.set(key, [value.trim()]);
      }
      return fields;
    });
}

export function firstOf(fields: Fields | undefined, name: string): string {
  return fields?.get(name)?.[0] ?? "";
}

/** A value without its type, such as `rfc822;` or `smtp;`. */
export function valueOf(fields: Fields | undefined, name: string): string {
  return firstOf(fields, name).replace(/^[\w-]{1,40} ?;\s*/, "");
}
