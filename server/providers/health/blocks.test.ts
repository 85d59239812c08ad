import fc from "fast-check";
import { expect, it } from "vitest";
import {
  blockOn,
  type Blocks,
  noteBlockProbes,
  observeVerdicts,
  openBlocks,
  type Verdict,
} from "./blocks.ts";

const start = Date.parse("2027-03-01T12:00:00Z");
const american = "+14155550100";
const unregistered = { scope: "country", certain: true, detail: "30034", advice: "Register." } as const;

const verdicts = fc.array(
  fc.record({
    sentAt: fc.integer({ min: start - 20, max: start }),
    recipientId: fc.nat(8),
    country: fc.constantFrom("US", "GB"),
    refusal: fc.constantFrom(undefined, unregistered),
  }),
);

function oneByOne(given: Verdict[], from?: Blocks): Blocks | undefined {
  return given.reduce((blocks, verdict) => observeVerdicts(blocks, [verdict], start), from);
}

it("blocks a country whose latest message was refused, in whatever order the reports come", () => {
  fc.assert(
    fc.property(verdicts, (given) => {
      const latest = (refused: boolean): number =>
        Math.max(
          0,
          ...given
            .filter((one) => one.country === "US" && Boolean(one.refusal) === refused)
            .map(({ sentAt }) => sentAt),
        );
      const block = blockOn(oneByOne(given), american, start);
      if (latest(true) > latest(false)) expect(block).toBeDefined();
      if (latest(true) === 0) expect(block).toBeUndefined();
    }),
    { seed: 1 },
  );
});

it("stays lifted by a later delivery, however the earlier reports repeat", () => {
  fc.assert(
    fc.property(verdicts, (given) => {
      const refusal = { sentAt: start, recipientId: 1, country: "US", refusal: unregistered };
      const delivered = { sentAt: start + 1, recipientId: 1, country: "US" };
      expect(blockOn(oneByOne([...given, refusal, delivered, ...given]), american, start)).toBeUndefined();
    }),
    { seed: 1 },
  );
});

it("is lifted by a probe that nobody refuses in ten minutes, and never by time alone", () => {
  const refusal = { sentAt: start, recipientId: 1, country: "US", refusal: unregistered };
  const blocks = oneByOne([refusal]);
  const probed = noteBlockProbes(blocks, [american], start + 60_000);
  expect(openBlocks(blocks, start + 86_400_000 * 9)).toHaveLength(1);
  expect(openBlocks(probed, start + 600_000)).toHaveLength(1);
  expect(openBlocks(probed, start + 660_000)).toEqual([]);
  const refusedAgain = observeVerdicts(probed, [{ ...refusal, sentAt: start + 60_000 }], start + 61_000);
  expect(openBlocks(refusedAgain, start + 660_000)).toHaveLength(1);
});
