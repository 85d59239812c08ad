import { expect, it } from "vitest";
import { lineTo } from "./connections.ts";

const connection = { send: () => Promise.resolve({ outcomes: [] }), close: () => Promise.resolve() };

it("makes more calls at once to a distant provider, but not because its own calls queue", () => {
  const line = lineTo(connection);
  const after = (ms: number): number => {
    line.noteAnswer(ms);
    return line.calls.concurrency;
  };
  expect(line.calls.concurrency).toBe(100);
  expect([200, 50, 900, 1, 300].map(after)).toEqual([1600, 400, 400, 100, 100]);
});

it("keeps to the number that an adapter insists on, as that changes", () => {
  let most = 200;
  const line = lineTo({ ...connection, resize: () => most });
  line.noteAnswer(200);
  expect(line.calls.concurrency).toBe(200);
  most = 2;
  line.noteAnswer(300);
  expect(line.calls.concurrency).toBe(2);
});

it("does not take the wait for a socket for a provider's distance", () => {
  const line = lineTo({ ...connection, fastestMs: () => 2 });
  line.noteAnswer(200);
  expect(line.calls.concurrency).toBe(100);
});

it("goes by its own timing while the connection has had no answer, as when the sandbox took the message", () => {
  const line = lineTo({ ...connection, fastestMs: () => Infinity });
  line.noteAnswer(2);
  expect(line.calls.concurrency).toBe(100);
});
