import { expect, it } from "vitest";
import { deliveryReasons, deliveryStates } from "#server/ledger/deliveries/states.ts";
import { channels } from "#server/channels/registry.ts";
import { describeDelivery, type Facts, sentences } from "./sentences.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import { timeWords } from "#server/ledger/deliveries/words.ts";

const now = new Date("2027-03-03T09:00:12Z");

function factsOf(row: object, more: Partial<Facts> = {}): Facts {
  const times = { createdAt: now, claimedAt: now, sentAt: now, dueAt: new Date(+now + 1000), expiresAt: now };
  return {
    row: { ...times, attempts: 5, campaignId: null, ...row } as DeliveryRow,
    at: timeWords("UTC", now),
    now,
    past: true,
    channel: "email",
    category: "Orders",
    detail: null,
    provider: "Resend",
    reportsDelivery: true,
    reportedAt: undefined,
    openedAt: undefined,
    secretsGone: false,
    change: undefined,
    obstacle: undefined,
    ...more,
  };
}

const cases = deliveryStates.flatMap((state) =>
  Object.keys(sentences[state]).map((reason) => ({ state, reason: reason === "none" ? null : reason })),
);

it("has a sentence for every state and every reason", () => {
  expect(deliveryStates.filter((state) => !cases.some((one) => one.state === state))).toEqual([]);
  expect(deliveryReasons.filter((reason) => !cases.some((one) => one.reason === reason))).toEqual([]);
});

it("words each in whole sentences, with a next step, and guesses nobody's gender", () => {
  for (const row of cases) {
    for (const channel of channels) {
      for (const text of Object.values(describeDelivery(factsOf(row, { channel })))) {
        expect(text, JSON.stringify(row)).toMatch(/^[A-Z].{15,}\.$/);
        expect(text).not.toMatch(/undefined|null|NaN|Invalid|_| {2}|\b(?:s?he|her|him|his)\b/);
      }
    }
  }
});

it("never advises sending again what has lost its code", () => {
  for (const row of cases) {
    for (const channel of channels) {
      for (const [providerType, openedAt] of [
        [null, undefined],
        ["resend", now],
      ] as const) {
        const facts = factsOf({ ...row, providerType }, { channel, openedAt, secretsGone: true });
        const { nextStep } = describeDelivery(facts);
        expect(nextStep, JSON.stringify(row)).not.toMatch(/send it again|replay/i);
        expect(nextStep, JSON.stringify(row)).not.toMatch(/ask for a new one.*\bask/i);
      }
    }
  }
});

it("says when a provider accepted a message, and when and why it then bounced", () => {
  const report = { reportedAt: new Date("2027-03-03T09:03:40Z"), detail: "550 No such mailbox." };
  expect(describeDelivery(factsOf({ state: "bounced", reason: "hard_bounce" }, report)).explanation).toBe(
    "Resend accepted it on 3 March at 09:00:12 UTC. On 3 March at 09:03:40 UTC their mail server refused it " +
      "(550 No such mailbox), so the email address was suppressed.",
  );
});

it("keeps a colleague's name out of what is pasted, and gives the year of an old change", () => {
  const change = {
    at: "2026-03-03T08:14:00Z",
    what: "turned off SMS for Orders",
    where: "in the console",
    source: "console",
    actor: "agent@example.com",
  } as Facts["change"];
  expect(describeDelivery(factsOf({ state: "suppressed", reason: "opted_out" }, { change }))).toEqual({
    explanation:
      "Not sent: the team turned off SMS for Orders on 3 March 2026 at 08:14:00 UTC, in the console.",
    nextStep: expect.stringContaining("agent@example.com"),
  });
});
