// This file is pure, so the console may use it too.

const plainName = (name: string): string =>
  name
    .normalize("NFKD")
    .replaceAll(/\p{M}/gu, "")
    .toLowerCase()
    .replaceAll(/[\s_-]+/g, " ")
    .trim();

/** Whether people would take the two for one list. */
export function isSameListName(one: string, other: string): boolean {
  return plainName(one) === plainName(other);
}
