import fc from "fast-check";
import { expect, it } from "vitest";
import { bisect } from "./bisect.ts";

it("does each good item exactly once, and sets aside each bad one", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 40 }), async (isBad) => {
      const items = [...isBad.keys()];
      const done: number[] = [];
      const aside: number[] = [];
      await bisect(
        items,
        async (part) =>
          part.some((item) => isBad[item]) ? Promise.reject(new Error("bad")) : done.push(...part),
        async (item) => void aside.push(item),
      );
      expect({ done, aside }).toEqual({
        done: items.filter((n) => !isBad[n]),
        aside: items.filter((n) => isBad[n]),
      });
    }),
    { seed: 16 },
  );
});

it("blames no item for an outage", async () => {
  const outage = Object.assign(new Error("down"), { code: "ECONNREFUSED" });
  const blame = (): Promise<void> => Promise.reject(new Error("blamed"));
  await expect(bisect([1], () => Promise.reject(outage), blame)).rejects.toBe(outage);
});
