import { isDeepStrictEqual } from "node:util";
import { BelfryError, invalidField, notFound } from "#server/platform/base/errors.ts";
import { mergePatch } from "#server/platform/base/merge.ts";
import { maxAttributesLength, type Recipient, type RecipientFields } from "./fields.ts";
import { rowOfOwnId } from "./identity.ts";
import { isSomeoneElse } from "./same-person.ts";

/** Something said about one person, with its addresses in their normal form. */
export interface Change extends RecipientFields {
  /** Without it, the person is found by address. */
  id?: string;
  /** The addresses of a send to someone with no account. */
  guest?: true;
  /** From a sign-up form: it changes nobody who is known, and makes anyone else a guest. */
  unconfirmed?: true;
  /** From a file, whose ids may be its own numbering: it is refused if its id belongs to someone else. */
  doubtId?: true;
  /** Used only where nothing is known, for a source that is not trusted to overwrite. */
  defaults?: { name?: string; locale?: string };
}

export interface Person extends Omit<Recipient, "id" | "createdAt" | "updatedAt"> {
  /** 0 until the row is inserted. */
  id: number;
  externalId: string | null;
}

export interface Saved {
  person: Person;
  created: boolean;
}

export interface Plan {
  results: (Saved | BelfryError)[];
  created: Person[];
  changed: Person[];
}

/** People by id and by address, oldest first. */
class Directory {
  private readonly byId = new Map<string | number, Person>();
  private readonly byAddress = new Map<string, Person[]>();
  private readonly ranks = new Map<Person, number>();

  /** Files a person under their present id and addresses. Call it again when those change. */
  add(person: Person): void {
    const isNew = !this.ranks.has(person);
    if (isNew) this.ranks.set(person, this.ranks.size);
    if (person.id) this.byId.set(person.id, person);
    if (person.externalId !== null) this.byId.set(person.externalId, person);
    for (const address of [person.email, person.phone]) {
      if (address === null) continue;
      const holders = this.byAddress.get(address);
      if (!holders) this.byAddress.set(address, [person]);
      else if (isNew) holders.push(person);
      else if (!holders.includes(person)) {
        holders.push(person);
        holders.sort((one, other) => Number(this.ranks.get(one)) - Number(this.ranks.get(other)));
      }
    }
  }

  withId(publicId: string): Person | undefined {
    return this.byId.get(rowOfOwnId(publicId) ?? publicId);
  }

  private holding(address: string | null | undefined, fits: (person: Person) => boolean): Person | undefined {
    const holders = address ? this.byAddress.get(address) : undefined;
    return holders?.find((person) => (person.email === address || person.phone === address) && fits(person));
  }

  /** By email, then by phone. Two email addresses with one number are two people: families and offices share. */
  withAddress({ email, phone }: Change, fits: (person: Person) => boolean): Person | undefined {
    const byPhone = (person: Person): boolean => (!email || person.email === null) && fits(person);
    return (
      this.holding(email, (person) => !person.guest && fits(person)) ??
      this.holding(phone, (person) => !person.guest && byPhone(person)) ??
      this.holding(email, fits) ??
      this.holding(phone, byPhone)
    );
  }

  /** Exactly these addresses and no others, so that a guest's message goes nowhere the caller did not name. */
  guestAt({ email = null, phone = null }: Change): Person | undefined {
    return this.holding(
      email ?? phone,
      (person) => person.externalId === null && person.email === email && person.phone === phone,
    );
  }
}

function find(directory: Directory, change: Change): Person | BelfryError | undefined {
  if (change.guest) return directory.guestAt(change);
  if (change.id === undefined) return directory.withAddress(change, () => true);
  const known = directory.withId(change.id);
  if (known && change.doubtId && isSomeoneElse(known, change)) {
    return new BelfryError("confirmation_required", `The id "${change.id}" belongs to someone else.`);
  }
  if (known) return known;
  if (rowOfOwnId(change.id) !== undefined) return notFound("recipient", change.id);
  return directory.withAddress(change, (person) => person.externalId === null);
}

function merged(person: Person, change: Change): Person {
  if (change.unconfirmed && !person.guest) return person;
  // A send to an imported person's address only fills in what is not known of them.
  const fillOnly = change.guest && !person.guest;
  const pick = (known: string | null, given: string | null | undefined): string | null =>
    given === undefined || (fillOnly && known !== null) ? known : given || null;
  const byOwnId = change.id !== undefined && rowOfOwnId(change.id) !== undefined;
  const patched =
    change.attributes === undefined
      ? person.attributes
      : ((mergePatch(person.attributes, change.attributes) ?? {}) as Record<string, unknown>);
  return {
    id: person.id,
    externalId: byOwnId ? person.externalId : (change.id ?? person.externalId),
    guest: person.guest && (byOwnId || Boolean(change.guest ?? change.unconfirmed)),
    email: pick(person.email, change.email),
    phone: pick(person.phone, change.phone),
    name: pick(person.name, change.name) ?? change.defaults?.name ?? null,
    locale: pick(person.locale, change.locale) ?? change.defaults?.locale ?? null,
    timeZone: pick(person.timeZone, change.timeZone),
    attributes: fillOnly ? { ...patched, ...person.attributes } : patched,
  };
}

const stranger: Person = {
  id: 0,
  externalId: null,
  guest: true,
  email: null,
  phone: null,
  name: null,
  locale: null,
  timeZone: null,
  attributes: {},
};

/** Works out what `changes` do, taken one after another, to `known`: everyone they could concern. */
export function planChanges(known: Person[], changes: Change[]): Plan {
  const directory = new Directory();
  for (const person of known) directory.add(person);
  const created: Person[] = [];
  const changed = new Set<Person>();

  const results = changes.map((change): Saved | BelfryError => {
    const person = find(directory, change);
    if (person instanceof BelfryError) return person;
    const next = merged(person ?? stranger, change);
    if (person && isDeepStrictEqual(person, next)) return { person, created: false };
    if (change.attributes && JSON.stringify(next.attributes).length > maxAttributesLength) {
      return invalidField("attributes", "A recipient's attributes may take up to 64 KB in all.");
    }
    directory.add(person ? Object.assign(person, next) : next);
    if (!person) created.push(next);
    else if (person.id) changed.add(person);
    return { person: person ?? next, created: !person };
  });
  return { results, created, changed: [...changed] };
}
