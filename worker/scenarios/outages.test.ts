import { expect, it } from "vitest";
import type { Emulator } from "#e2e/emulators/emulator.ts";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { alertsOf, openShop, person, range } from "./testing.ts";
import { recipientsAt } from "#server/channels/testing.ts";

it.each([
  { orders: 900, bursts: 60 },
  { orders: 40, bursts: 40 },
])(
  "makes mail late, not lost, when email is down for 40 minutes and $orders orders ship",
  async ({ orders, bursts }) => {
    const shop = await openShop();
    const { ctx } = shop;
    const smtp = await shop.provider("mail", startSmtp);
    const fcm = await shop.provider("fcm", startFcm);
    const alerts = await alertsOf(shop);
    for (const n of range(30)) {
      await shop.api("PUT", `/recipients/u_${n}`, person(n));
      await shop.api("POST", `/recipients/u_${n}/devices`, { platform: "fcm", token: `token-${n}` });
    }

    const recover = await smtp.goOffline();
    const perBurst = orders / bursts;
    for (const burst of range(bursts)) {
      const numbers = range(perBurst, burst * perBurst);
      await Promise.all(
        numbers.map((n) => shop.send(`u_${n % 30}`, { channels: ["email", "push"], data: { n } })),
      );
      await runUntilIdle(ctx);
      expect(fcm.received).toHaveLength((burst + 1) * perBurst);
      await runFor(ctx, { minutes: 40 / bursts }, { chores: 1 });
    }
    expect(await shop.totals()).toEqual({ sent: orders, queued: orders });

    await recover();
    await runFor(ctx, { minutes: 1 });
    expect(await shop.totals()).toEqual({ sent: 2 * orders });
    expect(smtp.received).toHaveLength(orders);
    expect(new Set(smtp.received.map((message) => message.deliveryId)).size).toBe(orders);

    await runFor(ctx, { minutes: 6 });
    expect(alerts.map(({ type, alert }) => `${type} ${alert.kind}`)).toEqual([
      "alert.opened provider_down",
      "alert.resolved provider_down",
    ]);
  },
  300_000,
);

it("retries one poisoned message with backoff, dead-letters it, alerts and replays it, and holds up no other", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const resend = await shop.provider("resend", startResend);
  const alerts = await alertsOf(shop);
  const cure = resend.behave({ action: "fail", to: "ppoison@example.com" });
  const id = await shop.sendNow(person("poison"));
  for (const n of range(20)) {
    await runFor(ctx, { seconds: 1 });
    await shop.sendNow(person(n));
    expect(resend.received).toHaveLength(n + 1);
  }

  const dead = await shop.delivery(id);
  expect(dead).toMatchObject({ state: "failed", reason: "attempts_exhausted", attempts: 5 });
  const times = (dead.timeline as { type: string; at: string }[])
    .filter((step) => step.type === "attempt_failed")
    .map((step) => Date.parse(step.at));
  for (const [index, seconds] of [1, 2, 4, 8].entries()) {
    expect(Math.abs((times[index + 1]! - times[index]!) / 1000 / seconds - 1)).toBeLessThan(0.16);
  }
  expect(alerts).toMatchObject([{ alert: { kind: "dead_letters" } }]);
  const causes = (await shop.api("GET", "/dead-letters/causes")).data;
  expect(causes).toMatchObject([
    { reason: "attempts_exhausted", provider: "resend", template: "order", count: 1 },
  ]);

  cure();
  expect(await shop.api("POST", "/dead-letters/replay", { filter: { provider: "resend" } })).toMatchObject({
    replayed: 1,
  });
  await runUntilIdle(ctx);
  expect(await shop.totals()).toEqual({ sent: 21 });
});

it("frees the others when one member fails a whole batch request", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "fail", to: "p3@example.com" });
  await shop.sendAll(range(50));
  await runFor(shop.ctx, { seconds: 1.2 });
  expect(await shop.totals()).toEqual({ sent: 49, queued: 1 });
});

it.each([
  { channel: "sms", start: startTwilio, bad: person(0).phone },
  { channel: "push", start: startFcm, bad: "token-0" },
])("fails only the $channel delivery whose recipient is refused", async ({ channel, start, bad }) => {
  const shop = await openShop();
  const emulator = await shop.provider<Emulator>("main", start);
  emulator.behave({ action: "refuseRecipient", to: bad });
  for (const n of [0, 0, 0, 0, 0, 0, 1, 0, 2]) {
    await shop.api("PUT", `/recipients/u_${n}`, person(n));
    await shop.api("POST", `/recipients/u_${n}/devices`, { platform: "fcm", token: `token-${n}` });
    await shop.send(`u_${n}`, { template: "otp", channels: [channel], data: { code: "1" } });
    await runFor(shop.ctx, { seconds: 1 }, { chores: 1 });
  }
  await runFor(shop.ctx, { seconds: 10 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 2, failed: 7 });
  expect((await shop.api("GET", "/suppressions")).data).toEqual([]);
});

it("takes refusals across recipients for an outage, and tells them apart once something succeeds", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio);
  const end = twilio.behave({ action: "refuseRecipient" });
  await shop.sendAll(range(8), { channels: ["sms"] });
  await runFor(shop.ctx, { minutes: 1 });
  expect(await shop.totals()).toEqual({ queued: 8 });

  end();
  twilio.behave({ action: "refuseRecipient", to: /000[0-5]$/ });
  await runFor(shop.ctx, { minutes: 3 });
  expect(await shop.totals()).toEqual({ sent: 2, failed: 6 });
});

it("lets no run of refused recipients hold up a good one, and fails over when all are refused", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio);
  twilio.behave({ action: "refuseRecipient", to: /^\+14155551/ });
  await shop.sendAll(range(10, 1000), { channels: ["sms"] });
  await runUntilIdle(shop.ctx);
  const spare = await shop.provider("spare", startTwilio, { priority: 1 });
  await shop.api("POST", "/operations/pause", { provider: "spare" });
  await shop.sendNow(person(1), { channels: ["sms"] });
  expect(await shop.totals()).toEqual({ queued: 10, sent: 1 });

  await shop.api("POST", "/operations/resume", { provider: "spare" });
  await shop.sendAll(range(6, 1100), { channels: ["sms"] });
  await runUntilIdle(shop.ctx);
  expect(spare.received).toHaveLength(6);
});

it("fails over in priority order when credentials are refused, alerts once, and comes back", async () => {
  const shop = await openShop();
  const first = await shop.provider("first", startResend, { priority: 1 });
  const third = await shop.provider("third", startSmtp, { priority: 3 });
  const second = await shop.provider("second", startSmtp, { priority: 2 });
  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  const end = first.behave({ action: "refuseCredentials" });
  for (const n of range(5)) {
    await shop.send(person(n));
    await runFor(shop.ctx, { seconds: 2 });
  }
  expect(recipientsAt(second)).toEqual(["ops@example.com", ...range(5).map((n) => person(n).email)]);
  expect((await shop.deliveries()).map((delivery) => delivery.attempts)).toEqual([1, 1, 1, 1, 1]);
  expect(await shop.openAlerts()).toMatchObject([{ kind: "credentials_rejected" }]);

  end();
  await shop.send(person(9));
  await runFor(shop.ctx, { seconds: 2 });
  expect([first.received.length, third.received.length]).toEqual([1, 0]);
  expect(await shop.openAlerts()).toEqual([]);
});

it("fails a lone message over after its fifth attempt, since a quiet provider never trips its breaker", async () => {
  const shop = await openShop();
  const first = await shop.provider("first", startResend, { priority: 1 });
  const second = await shop.provider("second", startSmtp, { priority: 2 });
  first.behave({ action: "fail" });
  const id = await shop.send(person(1));
  await runFor(shop.ctx, { seconds: 20 });
  expect(await shop.delivery(id)).toMatchObject({ state: "sent", provider: "second", attempts: 6 });
  expect(second.received).toHaveLength(1);
});

it("lets no stale code out after an outage or a pause", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio);
  const otp = { template: "otp", channels: ["sms"], data: { code: "1" } };
  const end = twilio.behave({ action: "fail" });
  const duringOutage = await shop.send(person(1), otp);
  await runFor(shop.ctx, { minutes: 1 });
  await shop.api("POST", "/operations/pause", { lane: "critical" });
  end();
  const duringPause = await shop.send(person(2), otp);
  const receipt = await shop.send(person(3), { channels: ["sms"] });
  await runFor(shop.ctx, { minutes: 11 });
  await shop.api("POST", "/operations/resume", { lane: "critical" });
  const fresh = await shop.send(person(4), otp);
  await runFor(shop.ctx, { seconds: 2 });

  const states = [duringOutage, duringPause, receipt, fresh].map((id) => shop.delivery(id, "sms"));
  expect((await Promise.all(states)).map(({ state, reason }) => reason ?? state)).toEqual([
    "expired",
    "expired",
    "sent",
    "sent",
  ]);
  expect((await shop.delivery(duringOutage, "sms")).explanation).toContain("Twilio was down or busy");
  const { id } = await shop.delivery(duringPause, "sms");
  expect(await shop.api("POST", "/dead-letters/replay", { ids: [id] })).toMatchObject({
    replayed: 0,
    refused: [{ count: 1 }],
  });
  expect(await shop.api("POST", "/dead-letters/discard", { filter: {} })).toEqual({ discarded: 2 });
  expect((await shop.api("GET", "/dead-letters")).data).toEqual([]);
});

it("counts all that expired during an outage as that provider's, tried or not", async () => {
  const shop = await openShop();
  (await shop.provider("twilio", startTwilio)).behave({ action: "fail" });
  const otp = { template: "otp", channels: ["sms"], data: { code: "1" } };
  for (const n of range(3)) await shop.send(person(n), otp);
  await runFor(shop.ctx, { seconds: 30 });
  const expiresAt = new Date(shop.ctx.clock.now().getTime() + 1000).toISOString();
  for (const n of range(5, 3)) await shop.send(person(n), { ...otp, expiresAt });
  await runFor(shop.ctx, { seconds: 5 });

  expect((await shop.api("GET", "/dead-letters/causes")).data).toMatchObject([
    { reason: "expired", provider: "twilio", count: 5 },
  ]);
  expect(await shop.totals()).toEqual({ queued: 3, failed: 5 });
  const { deliveries } = await shop.api("GET", "/search?q=u_7");
  expect(deliveries[0].explanation).toContain("Twilio was down or busy");
  const { timeline } = await shop.api("GET", `/deliveries/${deliveries[0].id}`);
  expect(timeline.at(-1).title).toBe("Expired while twilio was down or busy");
});

it("advises replaying what expired, unless the application's own deadline has passed", async () => {
  const shop = await openShop();
  await shop.api("PATCH", "/settings", { expiresAfterSeconds: 60 });
  await shop.api("POST", "/operations/pause", {});
  const plain = await shop.send(person(1));
  const expiresAt = new Date(shop.ctx.clock.now().getTime() + 30_000).toISOString();
  const withDeadline = await shop.send(person(2), { expiresAt });
  await runFor(shop.ctx, { minutes: 2 });
  await shop.api("POST", "/operations/resume", {});
  await runFor(shop.ctx, { seconds: 2 });

  expect(await Promise.all([plain, withDeadline].map((id) => shop.delivery(id)))).toMatchObject([
    { reason: "expired", replayable: true, nextStep: expect.stringContaining("replay it") },
    { reason: "expired", replayable: false, nextStep: expect.stringContaining("send it again") },
  ]);
});

it("sends around a paused provider, and nothing while all sending is paused", async () => {
  const shop = await openShop();
  const first = await shop.provider("first", startSmtp, { priority: 1 });
  const second = await shop.provider("second", startSmtp, { priority: 2 });
  await shop.api("POST", "/operations/pause", { provider: "first" });
  await shop.api("POST", "/operations/pause", {});
  const id = await shop.send(person(1));
  await runFor(shop.ctx, { minutes: 2 });
  expect((await shop.delivery(id)).explanation).toContain("paused sending");
  expect((await shop.api("GET", "/alerts")).data).toEqual([]);
  await shop.api("POST", "/operations/resume", {});
  await runFor(shop.ctx, { seconds: 1 });
  expect([first.received.length, second.received.length]).toEqual([0, 1]);
});
