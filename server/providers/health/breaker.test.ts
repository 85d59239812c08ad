import fc from "fast-check";
import { expect, it } from "vitest";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import { type Breaker, type Call, observe } from "./breaker.ts";

const accepted: Outcome = { kind: "accepted" };
const failed: Outcome = { kind: "transient", detail: "500" };

function call(outcome: Outcome, id: number, startedAt: number): Call {
  return { outcome, startedAt, deliveryId: id, recipientId: id, firstFailureAt: null };
}

/** One call a second. */
function after(calls: [Outcome, number][], start: Breaker = {}, from = 1000): Breaker {
  return calls.reduce(
    (breaker, [outcome, id], n) => observe(breaker, [call(outcome, id, from + n * 1000)], from + n * 1000),
    start,
  );
}

it("opens once more than half of the calls fail, across three deliveries", () => {
  const even: [Outcome, number][] = [1, 2, 3].flatMap((id): [Outcome, number][] => [
    [accepted, 10 + id],
    [failed, id],
  ]);
  expect(after(even).open).toBeUndefined();
  expect(after([...even, [failed, 1]]).open).toMatchObject({ cause: "failing" });
});

it("forgets failures after 30 seconds", () => {
  expect(
    after(
      [[failed, 3]],
      after([
        [failed, 1],
        [failed, 2],
      ]),
      40_000,
    ).open,
  ).toBeUndefined();
});

it("opens quickly when a busy provider dies, and closes only on a call that began afterwards", () => {
  const many = (outcome: Outcome, count: number): Call[] =>
    Array.from({ length: count }, (_, id) => call(outcome, id, 1000));
  const open = observe(observe({}, many(accepted, 5000), 1000), many(failed, 50), 2000);
  expect(observe(open, [call(accepted, 1, 1900)], 2100).open).toBeDefined();
  expect(observe(open, [call(accepted, 1, 2050)], 2100).open).toBeUndefined();
});

it("is never opened by throttling, dead addresses, messages that are too large, or two deliveries that always fail", () => {
  const harmless = fc.constantFrom<Outcome>(
    accepted,
    { kind: "throttled", scope: "provider", detail: "429" },
    { kind: "dead_address", detail: "550" },
    { kind: "rejected", detail: "413", fault: "certain" },
  );
  const calls = fc.array(fc.oneof(fc.tuple(harmless, fc.nat()), fc.tuple(fc.constant(failed), fc.nat(1))), {
    maxLength: 60,
  });
  fc.assert(
    fc.property(calls, (sequence) => after(sequence).open === undefined),
    { seed: 7 },
  );
});

it("takes the same refusal of five recipients in a row for an outage, whatever its words", () => {
  const refusal = fc.oneof(
    fc
      .string()
      .map((detail) => (n: number): Outcome => ({ kind: "rejected", detail: `${detail} ${"x".repeat(n)}` })),
    fc.string().map((words) => (n: number): Outcome => ({
      kind: "rejected",
      fault: "likely",
      detail: `${words} <p${n}@example.com> id=${n}`,
    })),
  );
  fc.assert(
    fc.property(refusal, fc.nat(4), (refuse, successAt) => {
      const five = [0, 1, 2, 3, 4].map((n): [Outcome, number] => [refuse(n), n]);
      expect(after(five).open).toMatchObject({ cause: "recipients" });
      expect(after(five.toSpliced(successAt, 1, [accepted, 9])).open).toBeUndefined();
      expect(after(five.map(([outcome, n]) => [outcome, n % 4])).open).toBeUndefined();
    }),
    { seed: 7 },
  );
});

it("takes five messages that are each refused for a fault of their own for no outage", () => {
  const faults = ["a virus", "mailbox full", "a bad header", "no body", "a bad attachment"];
  expect(
    after(faults.map((detail, n) => [{ kind: "rejected", fault: "likely", detail }, n])).open,
  ).toBeUndefined();
});
