import { expect, it } from "vitest";
import type { Emulator } from "#e2e/emulators/emulator.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";

const code = { template: "otp", data: { code: "493817" } };
const unheardOf = "554 5.0.0 Computer says no";

/** A relay that answers each message with `says.reply`, while that is set. */
async function relay(shop: Shop, key: string, fields?: object): Promise<[Emulator, { reply?: string }]> {
  const says: { reply?: string } = {};
  const objection = (step: string): string | undefined => (step === "message" ? says.reply : undefined);
  return [await shop.provider(key, (options) => startSmtp({ ...options, objection }), fields), says];
}

const wait = (shop: Shop, seconds: number): Promise<void> => runFor(shop.ctx, { seconds }, { chores: 1 });

async function sendOneByOne(shop: Shop, count: number, fields?: object): Promise<void> {
  for (const n of range(count)) {
    await shop.send(person(n), fields);
    await wait(shop, 1);
  }
}

const outages = [
  "554 Transaction failed: Sending paused for this account. For more information, please check the inbox",
  "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException; Failed to process message due to a permanent exception",
  "550 5.2.252 SendAsDenied; hello@shop.example not allowed to send as other@shop.example",
  "554 Message rejected: Email address is not verified. The following identities failed the check in region EU-WEST-1: hello@shop.example",
  unheardOf,
];

it.each(outages)("loses no password reset, and alerts, when every one gets %s", async (reply) => {
  const shop = await openShop();
  const [smtp, says] = await relay(shop, "mail");
  await shop.api("PUT", "/templates/reset", {
    category: "security",
    content: { en: { email: { subject: "Reset", html: "<p>Code {{ data.code }}</p>" } } },
  });
  says.reply = reply;
  await sendOneByOne(shop, 6, { ...code, template: "reset" });
  expect(await shop.totals()).toEqual({ queued: 6 });
  expect(await shop.openAlerts()).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining(reply.slice(0, 40)) }),
  );

  says.reply = undefined;
  await wait(shop, 10);
  expect(await shop.totals()).toEqual({ sent: 6 });
  expect((await smtp.read(smtp.received[0]!)).html).toContain("493817");
});

it.each(outages)(
  "sends every message through the fallback at once when the first provider says %s",
  async (reply) => {
    const shop = await openShop();
    const [, says] = await relay(shop, "first");
    const spare = await shop.provider("spare", startSmtp, { priority: 1 });
    says.reply = reply;
    for (const n of range(7)) {
      await shop.sendNow(person(n));
      expect(spare.received).toHaveLength(n + 1);
    }
  },
);

it("tries a spent quota with one message at a time, and says so once in its timeline", async () => {
  const shop = await openShop();
  const [smtp, says] = await relay(shop, "mail");
  says.reply = "550 5.4.5 Daily user sending limit exceeded";
  const id = await shop.send(person("first"));
  await sendOneByOne(shop, 6);
  const before = smtp.requests.length;
  await wait(shop, 120);
  expect(smtp.requests.length - before).toBeLessThan(30);
  expect(await shop.openAlerts()).toMatchObject([{ kind: "quota_spent" }]);
  expect((await shop.delivery(id)).explanation).toContain("quota is used up");
  expect((await shop.ctx.db.query(sql`select from belfry.delivery_events`)).length).toBeLessThanOrEqual(7);

  says.reply = undefined;
  await wait(shop, 31);
  expect(await shop.totals()).toEqual({ sent: 7 });
});

it("takes words that blame each message for an outage too, once they are repeated", async () => {
  const shop = await openShop();
  const [, says] = await relay(shop, "mail");
  says.reply = "554 5.6.0 Message content rejected";
  await sendOneByOne(shop, 6);
  expect(await shop.totals()).toEqual({ failed: 1, queued: 5 });
  expect((await shop.api("GET", "/operations")).providers).toMatchObject([{ breaker: "open" }]);
});

it.each([
  { reply: "552 5.3.4 Message size exceeds fixed maximum message size", totals: { failed: 6 } },
  { reply: "550 5.1.1 User unknown", totals: { bounced: 6 } },
])("holds nothing and sees no outage when every message gets $reply", async ({ reply, totals }) => {
  const shop = await openShop();
  const [, says] = await relay(shop, "mail");
  says.reply = reply;
  await sendOneByOne(shop, 6);
  expect(await shop.totals()).toEqual(totals);
  expect((await shop.api("GET", "/operations")).providers).toMatchObject([{ breaker: "closed" }]);
});

it("gives a refused message up only once the provider has accepted another and refused it again", async () => {
  const shop = await openShop();
  const [, says] = await relay(shop, "mail");
  await shop.send(person("earlier"));
  await wait(shop, 1);
  says.reply = unheardOf;
  const id = await shop.send(person("bad"));
  await wait(shop, 90);
  expect(await shop.delivery(id)).toMatchObject({
    state: "queued",
    explanation: expect.stringContaining("Computer says no"),
  });

  says.reply = undefined;
  await shop.sendNow(person("good"));
  says.reply = unheardOf;
  await wait(shop, 61);
  const dead = await shop.delivery(id);
  expect(dead).toMatchObject({ state: "failed", reason: "rejected" });
  expect(dead.timeline.filter((step: { type: string }) => step.type === "attempt_failed")).toHaveLength(2);
});

it("ends a message that every provider refuses, and one that is held until it expires, with the provider's words", async () => {
  const shop = await openShop();
  const [, first] = await relay(shop, "first");
  const [, second] = await relay(shop, "second", { priority: 1 });
  first.reply = second.reply = unheardOf;
  const expiring = await shop.send(person("lone"), code);
  await wait(shop, 601);
  const bad = await shop.send(person("bad"));
  await wait(shop, 0.5);
  first.reply = undefined;
  await shop.sendNow(person("good"));
  first.reply = unheardOf;
  await wait(shop, 10);
  const ended = {
    state: "failed",
    reason: "rejected",
    explanation: expect.stringContaining("Computer says no"),
  };
  expect([await shop.delivery(expiring), await shop.delivery(bad)]).toMatchObject([ended, ended]);
});

it("lets a campaign finish whose last message is refused", async () => {
  const shop = await openShop();
  const [, says] = await relay(shop, "mail");
  await shop.send(person(1), { template: "news" });
  await wait(shop, 1);
  says.reply = unheardOf;
  await shop.send(person(2), { template: "news" });
  await wait(shop, 30);
  expect(await shop.totals()).toEqual({ sent: 1, failed: 1 });
});

it.each([
  { start: startSmtp, action: "fail" },
  { start: startSmtp, action: "drop" },
  { start: startSmtp, action: "throttle" },
  { start: startSmtp, action: "rejectMessage" },
  { start: startSmtp, action: "offline" },
  { start: startResend, action: "fail" },
  { start: startResend, action: "drop" },
  { start: startResend, action: "throttle" },
] as const)(
  "moves a lone code to the next provider at its first failure ($action)",
  async ({ start, action }) => {
    const shop = await openShop();
    const broken = [
      await shop.provider<Emulator>("first", start),
      await shop.provider<Emulator>("second", start, { priority: 1 }),
    ];
    const third = await shop.provider("third", startSmtp, { priority: 2 });
    for (const provider of broken) {
      if (action === "offline") await provider.goOffline();
      else provider.behave({ action, retryAfterSeconds: 60 });
    }
    await shop.sendNow(person(1), code);
    expect(third.received).toHaveLength(1);
    expect(broken.map(({ requests }) => requests.length)).toEqual(action === "offline" ? [0, 0] : [1, 1]);
  },
);

it("waits seconds for a provider that hangs on a code, when there is another", async () => {
  const shop = await openShop();
  const first = await shop.provider("first", startResend);
  const second = await shop.provider("second", startSmtp, { priority: 1 });
  first.behave({ action: "acceptThenHang" });
  const id = await shop.sendNow(person(1), code);
  expect([first.received.length, second.received.length]).toEqual([1, 1]);
  expect(JSON.stringify((await shop.delivery(id)).timeline)).not.toContain("so it arrives once");
});

it.each([
  { lane: "standard", inDoubt: {} },
  { lane: "critical", inDoubt: { critical: "unknown" } },
])("repeats a $lane request in doubt at the provider that deduplicates it", async ({ lane, inDoubt }) => {
  const shop = await openShop();
  await shop.api("PATCH", "/settings", { inDoubt });
  const first = await shop.provider("first", startResend);
  const second = await shop.provider("second", startSmtp, { priority: 1 });
  first.behave({ action: "acceptThenDrop", times: 1 });
  await shop.send(person(1), { lane });
  await wait(shop, 2);
  expect(await shop.totals()).toEqual({ sent: 1 });
  expect([first.received.length, second.received.length]).toEqual([1, 0]);
});
