import { type Condition, type Filter, membersOf, problemWith } from "#server/audience/segments/filter.ts";
import { type Entry, entryOf, type Test, withListOfValues } from "#server/audience/segments/describe.ts";

/** A filter while it is being built: its parts have identities, and may be unfinished. */
export type Draft = DraftGroup | DraftCondition;

export interface DraftGroup {
  id: number;
  match: "all" | "any";
  members: Draft[];
}

export interface DraftCondition {
  id: number;
  condition: Condition;
  entry: Entry;
}

/** Stands for a new segment in the address. No real key starts like it. */
export const unsavedKey = "_new";

let lastId = 0;

export function newGroup(match: DraftGroup["match"], members: Draft[]): DraftGroup {
  return { id: ++lastId, match, members };
}

const firstValues: Partial<Record<Entry, Condition["value"]>> = { days: 30, boolean: true };

export function conditionFor(
  field: string,
  { op, entry }: Pick<Test, "op" | "entry">,
): Omit<DraftCondition, "id"> {
  return { entry, condition: { field, op, value: firstValues[entry] } };
}

/** A condition whose field is yet to be chosen. */
export function newCondition(): DraftCondition {
  return { id: ++lastId, ...conditionFor("", { op: "eq", entry: "text" }) };
}

function toDraft(filter: Filter): Draft {
  if (!("field" in filter)) return newGroup("all" in filter ? "all" : "any", membersOf(filter).map(toDraft));
  return { id: ++lastId, condition: withListOfValues(filter), entry: entryOf(filter) };
}

export function draftOf(filter: Filter): DraftGroup {
  const draft = toDraft(filter);
  return "members" in draft ? draft : newGroup("all", [draft]);
}

export function isFinished(draft: Draft): boolean {
  return "members" in draft ? draft.members.every(isFinished) : !problemWith(draft.condition);
}

function hasFinishedPart(draft: Draft): boolean {
  return isFinished(draft) || ("members" in draft && draft.members.some(hasFinishedPart));
}

/** The filter that the finished conditions make. With none yet, that is everyone. */
export function filterOf(draft: Draft): Filter {
  if (!("members" in draft)) return draft.condition;
  const members = draft.members.filter(hasFinishedPart).map(filterOf);
  return draft.match === "all" || !hasFinishedPart(draft) ? { all: members } : { any: members };
}

export function countConditions(draft: Draft): number {
  return "members" in draft ? draft.members.reduce((sum, member) => sum + countConditions(member), 0) : 1;
}
