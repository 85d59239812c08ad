import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { createRoom, maxWaiting, maxWaitMs } from "./room.ts";

it("lets everyone in, in order, and never more than fits unless alone, however their work ends", async () => {
  const requests = fc.array(fc.record({ bytes: fc.integer({ min: 0, max: 130 }), fails: fc.boolean() }), {
    maxLength: 30,
  });
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), requests, async (scheduler, asked) => {
      const room = createRoom(100, 3);
      const inside = new Map<number, number>();
      const seen: { index: number; holders: number; used: number }[] = [];
      const all = asked.map(({ bytes, fails }, index) =>
        room.use(bytes, async () => {
          inside.set(index, bytes);
          seen.push({ index, holders: inside.size, used: [...inside.values()].reduce((a, b) => a + b) });
          await scheduler.schedule(Promise.resolve());
          inside.delete(index);
          if (fails) throw new Error("It failed.");
        }),
      );
      await scheduler.waitFor(Promise.allSettled(all));
      expect(seen.map(({ index }) => index)).toEqual([...asked.keys()]);
      expect(seen.filter(({ holders, used }) => holders > 3 || (holders > 1 && used > 100))).toEqual([]);
    }),
    { seed: 1 },
  );
});

it("refuses only when the queue is full or the wait too long, and then lets the next in", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const room = createRoom(100);
  await room.take(60);
  const tooWide = room.take(60).catch((error: unknown) => error);
  vi.advanceTimersByTime(maxWaitMs - 1);
  const behind = Array.from({ length: maxWaiting - 1 }, () => room.take(0));
  const refusal = { status: 503, retryAfterSeconds: 5 };
  await expect(room.take(0)).rejects.toMatchObject(refusal);

  vi.advanceTimersByTime(1);
  expect(await tooWide).toMatchObject(refusal);
  await Promise.all(behind);
  expect(room.hasQueue()).toBe(false);
});
