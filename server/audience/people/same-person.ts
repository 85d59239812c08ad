export interface Identity {
  email?: string | null;
  phone?: string | null;
  name?: string | null;
}

function wordsOf(name: string): string[] {
  const plain = name.normalize("NFKD").replaceAll(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? []).toSorted();
}

/**
 * Whether `given`, which has the id of `known`, looks like another person. People change their address or their
 * name, but seldom both at once. A number alone proves little, since families and offices share them.
 */
export function isSomeoneElse(known: Identity, given: Identity): boolean {
  if (given.email && given.email === known.email) return false;
  const [before, after] = [wordsOf(known.name ?? ""), wordsOf(given.name ?? "")];
  const bothNamed = before.length > 0 && after.length > 0;
  if (bothNamed && before.join() === after.join()) return false;

  const otherEmail = Boolean(known.email && given.email);
  if (given.phone && given.phone === known.phone) return otherEmail && bothNamed;
  const otherName = bothNamed && !after.some((word) => before.includes(word));
  return otherEmail || Boolean(known.phone && given.phone) || otherName;
}
