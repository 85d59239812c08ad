import { expect, it } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range } from "./testing.ts";

const news = { template: "news" };
const otp = { template: "otp", data: { code: "1" } };

it("drops promotions past the cap, counts each channel apart, and opens again as the window moves", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  const fcm = await shop.provider("fcm", startFcm);
  await shop.api("PUT", "/recipients/u_1", person(1));
  for (const token of ["a", "b"])
    await shop.api("POST", "/recipients/u_1/devices", { platform: "fcm", token });
  await Promise.all(range(7).map(() => shop.send("u_1", { ...news, channels: ["email", "push"] })));
  await shop.sendNow("u_1");
  expect(fcm.received).toHaveLength(10);
  expect(await shop.totals()).toEqual({ sent: 16, suppressed: 6 });

  shop.ctx.clock.advance({ hours: 24 });
  await runUntilIdle(shop.ctx);
  const id = await shop.sendNow("u_1", news);
  expect((await shop.delivery(id)).state).toBe("sent");
});

it("gives a slot back when the message certainly did not go, and keeps it over retries", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PATCH", "/settings", {
    caps: [{ lane: "promotional", max: 1, windowSeconds: 3600, onExceed: "drop" }],
  });
  const ids = [];
  for (const action of ["rejectMessage", "fail", undefined] as const) {
    if (action) smtp.behave({ action, times: 1 });
    ids.push(await shop.send(person(1), news));
    await runUntilIdle(shop.ctx);
  }
  await runFor(shop.ctx, { seconds: 2 });
  const ended = await Promise.all(ids.map((id) => shop.delivery(id)));
  expect(ended.map(({ state, reason }) => reason ?? state)).toEqual(["rejected", "sent", "frequency_cap"]);
});

it("makes a runaway application's messages wait at the standard guard, and never an OTP", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await Promise.all(range(130).map(() => shop.send(person(1))));
  await Promise.all(range(70).map(() => shop.send(person(1), otp)));
  await runFor(shop.ctx, { seconds: 59 });
  expect(smtp.received).toHaveLength(60 + 70);
  await runFor(shop.ctx, { seconds: 62 });
  expect(await shop.totals()).toEqual({ sent: 200 });
});

it("waits out quiet hours in the recipient's zone across a clock change, without using up the lifetime", async () => {
  // 23:00 in Berlin, on the night that loses an hour.
  const shop = await openShop({ now: "2027-03-27T22:00:00Z" });
  await shop.provider("twilio", startTwilio);
  await shop.provider("mail", startSmtp);
  await shop.api("PATCH", "/settings", { expiresAfterSeconds: 60 });
  await shop.api("PUT", "/recipients/u_1", { ...person(1), timeZone: "Europe/Berlin" });
  await shop.api("PATCH", "/recipients/u_1/preferences", { quietHours: { from: "22:00", to: "08:00" } });
  const order = await shop.send("u_1", { channels: ["email", "sms"] });
  const code = await shop.send("u_1", { ...otp, channels: ["sms"] });
  const deadline = await shop.send("u_1", { ...news, expiresAt: "2027-03-28T00:00:00Z" });
  await runFor(shop.ctx, { hours: 9 });

  expect(await shop.delivery(order, "email")).toMatchObject({ sentAt: "2027-03-27T22:00:00.000Z" });
  expect(await shop.delivery(code, "sms")).toMatchObject({ sentAt: "2027-03-27T22:00:00.000Z" });
  expect(await shop.delivery(order, "sms")).toMatchObject({ sentAt: "2027-03-28T06:00:00.000Z" });
  expect(await shop.delivery(deadline)).toMatchObject({ state: "failed", reason: "expired" });
});

it("holds a provider to its rate in segments, and sends an OTP at once through a backlog", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio, { ratePerSecond: 3 });
  const threeSegments = { channels: ["sms"], data: { n: "x".repeat(320) } };
  await shop.sendAll(range(30), threeSegments);
  await runFor(shop.ctx, { seconds: 10 });
  expect(twilio.received.length).toBeGreaterThanOrEqual(10);
  expect(twilio.received.length).toBeLessThanOrEqual(11);

  const id = await shop.sendNow(person(99), { ...otp, channels: ["sms"] });
  expect((await shop.delivery(id, "sms")).state).toBe("sent");
});

it("slows the promotional lane on a 429, and no other", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend, { ratePerSecond: 100 });
  resend.behave({ action: "throttle", times: 1, retryAfterSeconds: 5 });
  await shop.sendAll(range(300), news);
  await runFor(shop.ctx, { seconds: 1 });
  await Promise.all([shop.send(person(1)), shop.send(person(2), otp)]);
  await runFor(shop.ctx, { seconds: 3.9 });
  expect(resend.received).toHaveLength(2);
  await runFor(shop.ctx, { seconds: 2.1 });
  expect(resend.received.length).toBeGreaterThan(70);
  expect(resend.received.length).toBeLessThan(110);
  await runFor(shop.ctx, { seconds: 5 });
  expect(await shop.totals()).toEqual({ sent: 302 });
});

it("keeps the end of a daily quota for the lanes above, and starts again the next day", async () => {
  const shop = await openShop({ now: "2027-03-01T23:58:00Z" });
  const smtp = await shop.provider("mail", startSmtp, { dailyQuota: 20 });
  await shop.sendAll(range(25), news);
  await runUntilIdle(shop.ctx);
  expect(smtp.received).toHaveLength(18);
  await shop.sendAll(range(3), otp);
  await runFor(shop.ctx, { minutes: 1 });
  expect(smtp.received).toHaveLength(20);
  await runFor(shop.ctx, { minutes: 1, seconds: 2 });
  expect(await shop.totals()).toEqual({ sent: 28 });
});

it("keeps to a daily quota when workers race with whole batches", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend, { dailyQuota: 100 });
  const notifications = range(140).map((n) => ({
    template: "order",
    channels: ["email"],
    to: person(n),
    ...(n % 2 && otp),
  }));
  await shop.api("POST", "/notifications/batch", { notifications });
  const workers = await Promise.all(range(2).map(() => testWorker(shop.ctx)));
  for (const worker of workers) await worker.runNextJob();
  await Promise.all(workers.map((worker) => worker.drain()));
  // The standard lane stops at 95, so the total depends on who went first.
  expect(resend.received.length).toBeGreaterThanOrEqual(95);
  expect(resend.received.length).toBeLessThanOrEqual(100);
});

it("spends none of a daily quota on an outage", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp, { dailyQuota: 5 });
  const end = smtp.behave({ action: "fail" });
  await shop.sendAll(range(3));
  await runFor(shop.ctx, { seconds: 10 }, { chores: 1 });
  end();
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 3 });
});
