import fc from "fast-check";
import { expect, it } from "vitest";
import type { Cap } from "#server/workspace/settings/schema.ts";
import { turnBooker } from "./turns.ts";

const now = 1_800_000_000_000;

it("gives turns in order, and never more in a window than a limit allows, however the sends are split into claims", () => {
  const cap = fc.record({
    max: fc.integer({ min: 1, max: 8 }),
    windowSeconds: fc.integer({ min: 1, max: 600 }),
  });
  const claims = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(fc.array(cap, { minLength: 1, maxLength: 3 }), claims, (limits, sizes) => {
      const caps = limits.map((limit): Cap => ({ ...limit, lane: "standard", onExceed: "defer" }));
      const longest = Math.max(...caps.map(({ max }) => max));
      const turns: number[] = [];
      for (const size of sizes) {
        const book = turnBooker(new Map([[1, turns.slice(-longest)]]), caps, now);
        for (let count = 0; count < size; count++) {
          const delivery = { recipientId: 1, notificationId: turns.length, reason: null, dueAt: now };
          turns.push(book(delivery, now + 1000, Infinity));
          expect(book(delivery, now + 1000, Infinity), "another device").toBe(turns.at(-1));
        }
      }
      expect(turns).toEqual(turns.toSorted((a, b) => a - b));
      for (const { max, windowSeconds } of caps) {
        for (const [index, turn] of turns.slice(max).entries())
          expect(turn - turns[index]!).toBeGreaterThan(windowSeconds * 1000);
      }
    }),
    { seed: 16 },
  );
});
