import fc from "fast-check";
import { expect, it } from "vitest";
import { isSameValue, mergeChanges } from "./three-way.ts";

const seeded = { seed: 43, numRuns: 300 };
const value = fc.jsonValue({ maxDepth: 3 });
const record = fc.dictionary(fc.constantFrom("a", "b", "c", "constructor"), value);

it("gives the other side when one has changed nothing, or both did the same", () => {
  fc.assert(
    fc.property(record, record, (base, changed) => {
      for (const [mine, theirs] of [
        [base, changed],
        [changed, base],
        [changed, changed],
      ]) {
        const merged = mergeChanges({ base, mine, theirs });
        expect([isSameValue(merged.value, changed), merged.clashes]).toEqual([true, []]);
      }
    }),
    seeded,
  );
});

it("keeps changes to different fields, and loses nobody's change to one without a clash", () => {
  const flat = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.nat(2));
  fc.assert(
    fc.property(flat, flat, flat, (base, mine, theirs) => {
      const { value: merged, clashes } = mergeChanges({ base, mine, theirs });
      const yielded = clashes.map(({ field }) => field);
      const conceded = mergeChanges({ base, mine, theirs }, yielded).value;
      for (const key of ["a", "b", "c"]) {
        expect(merged[key]).toBe(mine[key] === base[key] ? theirs[key] : mine[key]);
        expect(conceded[key]).toBe(theirs[key] === base[key] ? mine[key] : theirs[key]);
        expect(yielded.includes(key)).toBe(new Set([base[key], mine[key], theirs[key]]).size === 3);
      }
    }),
    seeded,
  );
});

it("merges separate stretches of a list, and asks about the same stretch", () => {
  const base = { blocks: ["a", "b", "c"] };
  const merge = (mine: string[], theirs: string[]): unknown => {
    const { value: merged, clashes } = mergeChanges({
      base,
      mine: { blocks: mine },
      theirs: { blocks: theirs },
    });
    return clashes.length > 0 ? "clash" : merged.blocks;
  };
  expect(merge(["A", "b", "c"], ["a", "b", "c", "d"])).toEqual(["A", "b", "c", "d"]);
  expect(merge(["a", "b", "C"], ["b", "c"])).toEqual(["b", "C"]);
  expect(merge(["a", "B", "c"], ["a", "c"])).toBe("clash");
  expect(merge(["a", "b", "c", "d"], ["a", "b", "c", "e"])).toBe("clash");
});

it("never mixes two kinds of schedule or filter", () => {
  const { clashes } = mergeChanges<object>({
    base: { schedule: { type: "at", at: "1" }, filter: { all: [1] } },
    mine: { schedule: { type: "at", at: "2" }, filter: { all: [1, 2] } },
    theirs: { schedule: { type: "local", at: "1" }, filter: { any: [1] } },
  });
  expect(clashes.map(({ field }) => field)).toEqual(["schedule", "filter"]);
});

it("counts what I have already saved as mine to lose, and nothing else", () => {
  const origin = { subject: "Old", footer: "Old", blocks: ["a"] };
  const base = { subject: "Mine", footer: "Old", blocks: ["a", "mine"] };
  const fieldsLostTo = (theirs: typeof base): string[] =>
    mergeChanges({ origin, base, mine: base, theirs }).clashes.map(({ field }) => field);
  expect(fieldsLostTo(origin)).toEqual(["subject", "blocks"]);
  expect(fieldsLostTo({ ...base, footer: "Theirs", blocks: ["A", "mine", "theirs"] })).toEqual([]);
});

it("keeps what either person added to a set or removed from it", () => {
  const set = fc.uniqueArray(fc.nat(6));
  fc.assert(
    fc.property(set, set, set, (base, mine, theirs) => {
      const sides = { base: { set: base }, mine: { set: mine }, theirs: { set: theirs }, sets: ["set"] };
      const { value, clashes } = mergeChanges(sides);
      const isKept = (item: number): boolean =>
        base.includes(item)
          ? mine.includes(item) && theirs.includes(item)
          : mine.includes(item) || theirs.includes(item);
      expect(value.set.toSorted((a, b) => a - b)).toEqual([0, 1, 2, 3, 4, 5, 6].filter(isKept));
      expect(clashes).toEqual([]);
    }),
    { seed: 1 },
  );
});

it("never takes half of one choice from each person", () => {
  const [base, mine, theirs] = [{ speed: {} }, { speed: { rate: 5 } }, { speed: { hours: 3 } }];
  expect(mergeChanges<object>({ base, mine, theirs, whole: ["speed"] })).toEqual({
    value: mine,
    clashes: [{ field: "speed", mine: mine.speed, theirs: theirs.speed }],
  });
});
