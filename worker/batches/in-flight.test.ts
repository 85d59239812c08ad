import fc from "fast-check";
import { expect, it } from "vitest";
import { lanes } from "#server/channels/registry.ts";
import { shareInFlight, maxInFlight } from "./in-flight.ts";

it("never has more than the worker's limit in flight, and always has room for a stream with none", () => {
  const steps = fc.array(fc.tuple(fc.nat(11), fc.boolean(), fc.nat(50)), { maxLength: 400, size: "max" });
  const property = fc.property(steps, (sequence) => {
    let now = 0;
    const inFlightFor = shareInFlight(12, () => now);
    const streams = lanes.flatMap((lane) =>
      Array.from({ length: 4 }, () => ({ inFlight: inFlightFor(lane), held: 0 })),
    );
    for (const [index, finishes, gap] of sequence) {
      const stream = streams[index]!;
      now += gap;
      if (finishes) stream.inFlight.remove(stream.held, stream.held);
      if (finishes) stream.held = 0;
      const room = stream.inFlight.room(100);
      expect(room > 0 || stream.held > 0).toBe(true);
      stream.inFlight.hold(room);
      stream.held += room;
      expect(streams.reduce((sum, { held }) => sum + held, 0)).toBeLessThanOrEqual(maxInFlight);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 30 });
});

it("grows to fill a provider that takes 200 ms, and shrinks when that slows down", () => {
  let now = 0;
  const inFlight = shareInFlight(8, () => now)("promotional");
  const round = (ms: number): number => {
    const size = inFlight.room();
    inFlight.hold(size);
    now += ms;
    inFlight.remove(size, size);
    return size;
  };
  expect(Array.from({ length: 4 }, () => round(200))).toEqual([20, 100, 300, 400]);
  now += 2000;
  expect(round(3000)).toBe(20);
});

it("tops up a distant provider's calls sooner than a near one's", () => {
  const rooms = [5, 200].map((answerMs) => {
    const inFlight = shareInFlight(8, () => 0)("promotional");
    inFlight.hold(5000);
    inFlight.remove(4500, 4500, answerMs);
    return inFlight.room();
  });
  expect(rooms).toEqual([0, 300]);
});

it("holds fewer large messages, and as many as before once they are small again", () => {
  const inFlight = shareInFlight(8, () => 0)("promotional");
  inFlight.hold(5000);
  inFlight.remove(5000, 5000);
  const rooms = [200_000, 2_000_000, 6000, 0].map((characters) => {
    inFlight.weigh(characters);
    return inFlight.room(100);
  });
  expect(rooms).toEqual([60, 20, 400, 400]);
});

it("grows to fill a provider that takes over a second to answer", () => {
  let now = 0;
  const inFlight = shareInFlight(8, () => now)("promotional");
  const sizes = Array.from({ length: 4 }, () => {
    const size = inFlight.room();
    inFlight.hold(size);
    now += 1500;
    inFlight.remove(size, size, 1500);
    return size;
  });
  expect(sizes).toEqual([20, 100, 300, 400]);
});
