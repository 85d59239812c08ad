import fc from "fast-check";
import { expect, it } from "vitest";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import { settingsSchema } from "#server/workspace/settings/schema.ts";
import type { Person } from "./people.ts";
import { decide, type Question } from "./evaluate.ts";
import { type Slot, withSlot } from "./frequency.ts";

const now = Date.parse("2027-03-01T23:00:00Z");
const defaults = settingsSchema.parse({});
const ada = { id: 1, address: "ada@example.com", timeZone: null, preferences: null, slots: null } as Person;

function verdict(
  kind: CategoryKind,
  person: Partial<Person>,
  question?: Partial<Question>,
  settings = defaults,
): string {
  const category = { key: "c", name: "C", kind, optIn: false };
  const asked = {
    now,
    notificationId: 0,
    lane: "standard" as const,
    channel: "email" as const,
    category,
    ...question,
  };
  const decision = decide(asked, { ...ada, ...person }, settings);
  return "reason" in decision ? `${decision.kind} ${decision.reason}` : decision.kind;
}

const quiet = { preferences: { quietHours: { from: "22:00", to: "08:00" } } };
const [out, waits] = ["suppress opted_out", "wait quiet_hours"];

it.each<[string, Partial<Person>, Partial<Question>, string[]]>([
  [
    "a hard bounce",
    { suppressions: ["complaint", "hard_bounce"] },
    {},
    Array(3).fill("suppress hard_bounce"),
  ],
  ["a complaint", { suppressions: ["complaint"] }, {}, ["send", "send", "suppress complaint"]],
  ["a channel turned off", { preferences: { channels: { email: false } } }, {}, ["send", out, out]],
  ["a category turned off", { preferences: { categories: { c: { email: false } } } }, {}, ["send", out, out]],
  ["leaving all marketing", { preferences: { allMarketing: false } }, {}, ["send", "send", out]],
  ["an address that left marketing", { addressOptedOut: true }, {}, ["send", "send", out]],
  [
    "a pause",
    { preferences: { pausedUntil: "2027-04-01T00:00:00Z" } },
    {},
    ["send", "send", "suppress paused"],
  ],
  [
    "a pause that is over",
    { preferences: { pausedUntil: "2027-02-01T00:00:00Z" } },
    {},
    ["send", "send", "send"],
  ],
  ["SMS with no opt-in", {}, { channel: "sms" }, ["send", "send", "suppress not_opted_in"]],
  ["quiet hours, by email", quiet, {}, ["send", "send", waits]],
  ["quiet hours, by push", quiet, { channel: "push" }, ["send", waits, waits]],
  ["quiet hours, by critical push", quiet, { channel: "push", lane: "critical" }, ["send", "send", waits]],
  ["quiet hours, in-app", quiet, { channel: "inApp" }, ["send", "send", "send"]],
  [
    "quiet hours in another zone",
    { ...quiet, timeZone: "America/Denver" },
    { channel: "push" },
    ["send", "send", "send"],
  ],
  ["expiry, before any other rule", { address: null }, { expiresAt: now }, ["expire", "expire", "expire"]],
  [
    "a personal weekly limit",
    { preferences: { maxPerWeek: 1 }, slots: [[9, now - 6 * 86_400_000, "promotional", true]] },
    {},
    ["send", "send", "suppress frequency_cap"],
  ],
])("treats %s as each kind of category asks", (_, person, question, expected) => {
  expect(
    (["required", "ordinary", "marketing"] as const).map((kind) => verdict(kind, person, question)),
  ).toEqual(expected);
});

it("suppresses in quiet hours when the workspace says so", () => {
  expect(verdict("marketing", quiet, {}, { ...defaults, duringQuietHours: "suppress" })).toBe(
    "suppress quiet_hours",
  );
});

it("never lets more than a cap through in any window, and holds nothing back that would fit", () => {
  const cap = fc.record({
    lane: fc.constant("promotional" as const),
    max: fc.integer({ min: 1, max: 6 }),
    windowSeconds: fc.integer({ min: 1, max: 100 }),
    onExceed: fc.constantFrom("drop" as const, "defer" as const),
  });
  const gaps = fc.array(fc.nat(20), { maxLength: 60, size: "max" });
  const property = fc.property(fc.array(cap, { minLength: 1, maxLength: 3 }), gaps, (caps, seconds) => {
    const sent: number[] = [];
    let slots: Slot[] = [];
    let at = now;
    for (const [index, gap] of seconds.entries()) {
      at += gap * 1000;
      const send = {
        now: at,
        notificationId: index + 1,
        lane: "promotional" as const,
        channel: "email" as const,
      };
      const fits = caps.every(
        ({ max, windowSeconds }) => sent.filter((time) => time > at - windowSeconds * 1000).length < max,
      );
      expect(verdict("ordinary", { slots }, send, { ...defaults, caps }) === "send").toBe(fits);
      if (!fits) continue;
      sent.push(at);
      slots = withSlot({ ...send, marketing: false }, slots, caps);
    }
  });
  fc.assert(property, { seed: 5 });
});
