import fc from "fast-check";
import { expect, it } from "vitest";
import { lanes } from "#server/channels/messages/lanes.ts";
import { createWindows, maxInFlight } from "./window.ts";

it("never has more than the worker's limit in flight, and always has room for a stream with none", () => {
  const steps = fc.array(fc.tuple(fc.nat(11), fc.boolean(), fc.nat(50)), { maxLength: 400, size: "max" });
  const property = fc.property(steps, (sequence) => {
    let now = 0;
    const windowFor = createWindows(12, () => now);
    const streams = lanes.flatMap((lane) =>
      Array.from({ length: 4 }, () => ({ window: windowFor(lane), held: 0 })),
    );
    for (const [index, finishes, gap] of sequence) {
      const stream = streams[index]!;
      now += gap;
      if (finishes) stream.window.remove(stream.held, stream.held);
      if (finishes) stream.held = 0;
      const room = stream.window.room(100);
      expect(room > 0 || stream.held > 0).toBe(true);
      stream.window.add(room);
      stream.held += room;
      expect(streams.reduce((sum, { held }) => sum + held, 0)).toBeLessThanOrEqual(maxInFlight);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 30 });
});

it("grows to fill a provider that takes 200 ms, and shrinks when that slows down", () => {
  let now = 0;
  const window = createWindows(8, () => now)("promotional");
  const round = (ms: number): number => {
    const size = window.room();
    window.add(size);
    now += ms;
    window.remove(size, size);
    return size;
  };
  expect(Array.from({ length: 4 }, () => round(200))).toEqual([20, 100, 300, 400]);
  now += 2000;
  expect(round(3000)).toBe(20);
});

it("tops up a distant provider's window sooner than a near one's", () => {
  const rooms = [5, 200].map((answerMs) => {
    const window = createWindows(8, () => 0)("promotional");
    window.add(5000);
    window.remove(4500, 4500, answerMs);
    return window.room();
  });
  expect(rooms).toEqual([0, 300]);
});

it("holds fewer large messages, and as many as before once they are small again", () => {
  const window = createWindows(8, () => 0)("promotional");
  window.add(5000);
  window.remove(5000, 5000);
  const rooms = [200_000, 2_000_000, 6000, 0].map((characters) => {
    window.weigh(characters);
    return window.room(100);
  });
  expect(rooms).toEqual([60, 20, 400, 400]);
});

it("grows to fill a provider that takes over a second to answer", () => {
  let now = 0;
  const window = createWindows(8, () => now)("promotional");
  const sizes = Array.from({ length: 4 }, () => {
    const size = window.room();
    window.add(size);
    now += 1500;
    window.remove(size, size, 1500);
    return size;
  });
  expect(sizes).toEqual([20, 100, 300, 400]);
});
