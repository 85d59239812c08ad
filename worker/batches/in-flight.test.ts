import { setImmediate, setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { lanes } from "#server/channels/registry.ts";
import { sum } from "#server/platform/base/collections.ts";
import { type InFlight, shareInFlight, maxInFlight } from "./in-flight.ts";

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

/** A campaign's stream that has just sent 5,000 to a near provider, and has all of its 800 in flight. */
function fullStream(answerMs = 5, sent = 5000): InFlight {
  const inFlight = shareInFlight(8, () => 0)("promotional");
  inFlight.hold(sent + 800);
  inFlight.remove(sent, sent, answerMs);
  return inFlight;
}

it("claims ahead only for a provider that is near and fast, and only once", () => {
  const fast = fullStream();
  expect([fast, fullStream(200), fullStream(5, 500)].map((one) => one.ahead())).toEqual([400, 0, 0]);
  const booking = fast.book(400);
  expect(fast.ahead()).toBe(0);
  booking.release();
  expect(fast.ahead()).toBe(400);
});

it("gives the room that comes free to a booking, and to no other claim", async () => {
  const inFlight = fullStream();
  const booking = inFlight.book(400);
  const held = booking.isHeld();
  inFlight.remove(399, 399);
  expect(inFlight.room()).toBe(0);
  expect(await Promise.race([held, setImmediate("waiting")])).toBe("waiting");
  inFlight.remove(401, 401);
  expect(await held).toBe(true);
  expect(inFlight.room()).toBe(400);
});

it("gives up a booking whose room does not come, and returns the part that did", async () => {
  const inFlight = fullStream();
  const booking = inFlight.book(400);
  inFlight.remove(100, 100);
  const [isHeld] = await Promise.all([booking.isHeld(), setTimeout(300)]);
  expect(isHeld).toBe(false);
  booking.release();
  inFlight.remove(300, 300);
  expect(inFlight.room()).toBe(400);
});

it("keeps to the worker's limit when campaigns on every channel book ahead", async () => {
  const steps = fc.array(fc.tuple(fc.nat(3), fc.nat(3)), { maxLength: 200, size: "max" });
  let bookings = 0;
  const property = fc.asyncProperty(steps, async (sequence) => {
    const inFlightFor = shareInFlight(12, () => 0);
    const streams = Array.from({ length: 4 }, () => {
      const inFlight = inFlightFor("promotional");
      inFlight.hold(5000);
      inFlight.remove(5000, 5000);
      return { inFlight, batches: [] as number[], abandon: undefined as (() => void) | undefined };
    });
    for (const [index, action] of sequence) {
      const stream = streams[index]!;
      const { inFlight, batches } = stream;
      const [room, ahead] = [inFlight.room(), inFlight.ahead()];
      const start = (size: number): void => {
        batches.push(size);
        inFlight.hold(size);
      };
      if (action === 0) inFlight.remove(batches.shift() ?? 0, 0);
      else if (action === 1) stream.abandon?.();
      else if (room > 0) start(room);
      else if (ahead > 0) {
        bookings += 1;
        const booking = inFlight.book(ahead);
        const end = (isSent: boolean): void => {
          if (stream.abandon !== abandon) return;
          stream.abandon = undefined;
          if (isSent) start(ahead);
          booking.release();
        };
        const abandon = (): void => end(false);
        stream.abandon = abandon;
        void booking.isHeld().then(end);
      }
      await setImmediate();
      expect(sum(streams.flatMap((one) => one.batches))).toBeLessThanOrEqual(maxInFlight);
    }
    for (const { abandon } of streams) abandon?.();
    for (const { inFlight, batches } of streams) inFlight.remove(sum(batches), 0);
    expect(streams.map(({ inFlight }) => inFlight.room())).toEqual([400, 400, 400, 400]);
  });
  await fc.assert(property, { seed: 19, numRuns: 30 });
  expect(bookings).toBeGreaterThan(100);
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
