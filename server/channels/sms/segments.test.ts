import fc from "fast-check";
import { SegmentedMessage } from "sms-segments-calculator";
import { expect, it } from "vitest";
import { countSegments } from "./segments.ts";

it("agrees with the library on every body", () => {
  const character = fc.oneof(
    fc.string({ minLength: 1, maxLength: 1 }),
    fc.constantFrom("\n", "€", "é", "’", "🔔"),
  );
  const body = fc
    .tuple(character, fc.integer({ min: 60, max: 470 }), character)
    .map(([fill, count, last]) => fill.repeat(count) + last);
  fc.assert(
    fc.property(body, (text) => {
      expect(countSegments(text)).toBe(new SegmentedMessage(text).segmentsCount);
    }),
    { seed: 3, numRuns: 150 },
  );
});
