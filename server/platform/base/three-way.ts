// The console uses this file too.
import { isRecord } from "./merge.ts";

const isNothing = (value: unknown): boolean => value === undefined || value === null || Number.isNaN(value);

/** Equal as JSON, where a field that is null is the same as one that is not there. */
export function isSameValue(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, index) => isSameValue(item, other[index]));
  if (isRecord(one) && isRecord(other))
    return Object.keys({ ...one, ...other }).every((key) => isSameValue(own(one, key), own(other, key)));
  return one === other || (isNothing(one) && isNothing(other));
}

/** People name attributes and variables, and may call one `constructor`. */
function own(record: unknown, key: string): unknown {
  return isRecord(record) && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A field that two people gave different values. */
export interface Clash {
  /** A dotted path. */
  field: string;
  mine: unknown;
  theirs: unknown;
}

/** Fields, by their dotted paths, that are not merged member by member. */
export interface MergeRules {
  /** Each is one choice, so two changes to it always clash. */
  whole?: readonly string[];
  /** Lists whose order means nothing. What either person added or removed is added or removed. */
  sets?: readonly string[];
}

export interface Sides<Value> extends MergeRules {
  /** What both began with. */
  base: Value;
  mine: Value;
  theirs: Value;
  /** What I began with before saving `base`. Whatever I have written since then is still mine to lose. */
  origin?: Value;
}

export interface Merged<Value> {
  value: Value;
  clashes: Clash[];
}

/** The one stretch of `base` that `changed` replaces, and what with. */
function spliceOf(base: unknown[], changed: unknown[]): { from: number; to: number; items: unknown[] } {
  const shortest = Math.min(base.length, changed.length);
  let [from, tail] = [0, 0];
  while (from < shortest && isSameValue(base[from], changed[from])) from++;
  while (from + tail < shortest && isSameValue(base.at(-1 - tail), changed.at(-1 - tail))) tail++;
  return { from, to: base.length - tail, items: changed.slice(from, changed.length - tail) };
}

/** Undefined unless the two changed separate stretches of the list. */
function mergeLists(base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] | undefined {
  const [one, other] = [spliceOf(base, mine), spliceOf(base, theirs)];
  const [first, second] = one.from <= other.from ? [one, other] : [other, one];
  const addTheSame = first.items.some((item) => second.items.some((twin) => isSameValue(item, twin)));
  if (first.to > second.from || first.from === second.from || addTheSame) return undefined;
  return [
    ...base.slice(0, first.from),
    ...first.items,
    ...base.slice(first.to, second.from),
    ...second.items,
    ...base.slice(second.to),
  ];
}

function mergeSets(base: unknown[], mine: unknown[], theirs: unknown[]): unknown[] {
  const has = (list: unknown[], item: unknown): boolean => list.some((each) => isSameValue(each, item));
  return [
    ...theirs.filter((item) => has(mine, item) || !has(base, item)),
    ...mine.filter((item) => !has(base, item) && !has(theirs, item)),
  ];
}

/** Half of one kind of schedule, filter or email and half of another is nothing that either person wrote. */
function changesKind(base: unknown, changed: unknown, rival: unknown): boolean {
  if (!isRecord(base) || !isRecord(changed)) return false;
  if (base.type !== changed.type) return true;
  const gains = Object.keys(changed).some((key) => own(base, key) === undefined);
  const dropsTheirs = (key: string): boolean =>
    own(changed, key) === undefined && !isSameValue(base[key], own(rival, key));
  return gains && Object.keys(base).some(dropsTheirs);
}

/** Keeps both people's changes. Where they clash it takes mine, unless the field is one of `yielded`. */
export function mergeChanges<Value>(sides: Sides<Value>, yielded: readonly string[] = []): Merged<Value> {
  const clashes: Clash[] = [];

  function merge(base: unknown, mine: unknown, theirs: unknown, origin: unknown, path: string[]): unknown {
    if (isSameValue(theirs, base) || isSameValue(theirs, mine)) return mine;
    const isUnedited = isSameValue(mine, base);
    if (isUnedited && isSameValue(mine, origin)) return theirs;
    const field = path.join(".");
    const isWhole =
      sides.whole?.includes(field) ||
      (path.length > 0 && (changesKind(base, mine, theirs) || changesKind(base, theirs, mine)));
    if (isRecord(mine) && isRecord(theirs) && !isWhole) {
      const members = Object.keys({ ...mine, ...theirs }).map((key) => [
        key,
        merge(own(base, key), own(mine, key), own(theirs, key), own(origin, key), [...path, key]),
      ]);
      return Object.fromEntries(members.filter(([key, value]) => value !== undefined || isBlank(mine, key)));
    }
    if (Array.isArray(base) && Array.isArray(mine) && Array.isArray(theirs) && !isWhole) {
      if (sides.sets?.includes(field)) return mergeSets(base, mine, theirs);
      // They may add to a list that I saved, or change the rest of it, and take nothing of mine away.
      const isMine = (item: unknown): boolean =>
        !Array.isArray(origin) || !origin.some((old) => isSameValue(old, item));
      const { from, to } = spliceOf(base, theirs);
      const isKept = (item: unknown): boolean => theirs.some((kept) => isSameValue(kept, item));
      const takesMine = base.slice(from, to).some((item) => isMine(item) && !isKept(item));
      const merged = takesMine ? undefined : isUnedited ? theirs : mergeLists(base, mine, theirs);
      if (merged) return merged;
    }
    clashes.push({ field, mine, theirs });
    return yielded.includes(field) ? theirs : mine;
  }

  const { base, mine, theirs, origin = base } = sides;
  return { value: merge(base, mine, theirs, origin, []) as Value, clashes };
}

/** A form clears a field by holding `undefined` for it, so the field must stay. */
function isBlank(record: Record<string, unknown>, key: unknown): boolean {
  return Object.hasOwn(record, key as string) && record[key as string] === undefined;
}
