import { stringify } from "safe-stable-stringify";
import { isRecord } from "#server/platform/base/merge.ts";

export interface Change {
  /** A dotted path, such as `config.host`. */
  field: string;
  before: unknown;
  after: unknown;
}

/** A value whose change is recorded while the value itself is not. */
export class Secret {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

export const hidden = "[hidden]";

/** A second line of defence, for a secret that nobody marked. */
const secretName = /(password|secret|token|authorization|(api|private)_?key|webhook_?url)$/i;
const maxChanges = 200;
const maxLength = 2000;
const contextLength = 80;

const isBranch = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && !(value instanceof Secret) && !(value instanceof Date);

/** `value` as JSON, with each secret in it replaced. */
export function withoutSecretValues(value: unknown, name = ""): unknown {
  if (value === undefined || value === null) return null;
  if (value instanceof Secret || secretName.test(name)) return hidden;
  if (Array.isArray(value)) return value.map((member) => withoutSecretValues(member));
  if (!isBranch(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, withoutSecretValues(member, key)]));
}

/** Of long values, keeps the part where they begin to differ. */
function shortened(values: [unknown, unknown]): unknown[] {
  const texts = values.map((value) => (typeof value === "string" ? value : (stringify(value) ?? "")));
  const [first = "", second = ""] = texts;
  let same = 0;
  while (same < first.length && first[same] === second[same]) same++;
  const isLong = texts.some((text) => text.length > maxLength);
  const start = Math.max(0, same - contextLength);
  return texts.map((text, index) => {
    if (!isLong || values[index] === null) return values[index];
    // A cut may split a character in two, which Postgres refuses.
    const part = text.slice(start, start + maxLength).replaceAll(/\p{Surrogate}/gu, "");
    return `${start > 0 ? "…" : ""}${part}${start + maxLength < text.length ? "…" : ""}`;
  });
}

function* differences(before: unknown, after: unknown, path: string[]): Generator<Change> {
  const name = path.at(-1) ?? "";
  if (stringify(before ?? null) === stringify(after ?? null)) return;
  const [was, is] = [before ?? {}, after ?? {}];
  if (isBranch(was) && isBranch(is) && !secretName.test(name)) {
    const [old, fresh] = [new Map(Object.entries(was)), new Map(Object.entries(is))];
    for (const key of new Set([...old.keys(), ...fresh.keys()])) {
      yield* differences(old.get(key), fresh.get(key), [...path, key]);
    }
    return;
  }
  const shown = shortened([withoutSecretValues(before, name), withoutSecretValues(after, name)]);
  yield { field: path.join("."), before: shown[0], after: shown[1] };
}

/** Each field that differs. Something that did not exist, or no longer does, is null or undefined. */
export function changesBetween(before: unknown, after: unknown): Change[] {
  const changes = [...differences(before, after, [])];
  if (changes.length <= maxChanges) return changes;
  const rest = { field: "…", before: null, after: `${changes.length - maxChanges} more fields` };
  return [...changes.slice(0, maxChanges), rest];
}
