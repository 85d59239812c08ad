import { expect, it } from "vitest";
import { until } from "#e2e/belfry.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { wake } from "#server/ledger/backlog/backlog.ts";
import { reserveDue } from "#server/ledger/backlog/reservations.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { sql } from "#server/platform/db/sql.ts";
import { recoverWorker } from "../recover.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range } from "./testing.ts";

const news = { template: "news" };

it("sends again after a lost answer in the standard lane, and never in the promotional one", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp, { priority: 1 });
  const spare = await shop.provider("spare", startSmtp, { priority: 2 });
  smtp.behave({ action: "acceptThenDrop", times: 2 });
  const [order, promotion] = [await shop.send(person(1)), await shop.send(person(2), news)];
  await runFor(shop.ctx, { minutes: 2 });

  const repeated = await shop.delivery(order);
  expect(repeated).toMatchObject({ state: "sent", attempts: 2 });
  expect(repeated.timeline[2].detail).toContain("may arrive twice");
  expect(smtp.received.filter((message) => message.deliveryId === repeated.id)).toHaveLength(2);
  expect(await shop.delivery(promotion)).toMatchObject({ state: "unknown", reason: "in_doubt" });
  expect([smtp.received.length, spare.received.length]).toEqual([3, 0]);

  expect(await shop.api("POST", "/dead-letters/replay", { filter: {} })).toMatchObject({ replayed: 0 });
  expect(await shop.api("POST", "/dead-letters/replay", { filter: { state: "unknown" } })).toMatchObject({
    replayed: 1,
  });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 2 });
});

it("repeats a Resend request unchanged, through changes and errors, so that each message arrives once", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "fail", times: 1 });
  resend.behave({ action: "acceptThenDrop", times: 1 });
  await Promise.all(range(20).map((n) => shop.send({ ...person(n), name: "Before" }, news)));
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ queued: 20 });

  await shop.api("PUT", "/recipients/u_1", { name: "After" });
  await resend.report(resend.received[0]!, "delivered");
  await runFor(shop.ctx, { seconds: 10 });
  expect(await shop.totals()).toEqual({ sent: 19, delivered: 1 });
  expect(resend.requests.map((request) => request.length)).toEqual([20, 20, 20]);
  expect(resend.received).toHaveLength(20);
});

it("applies the lane's rule when a member of the request in doubt may no longer be sent", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "drop", times: 2 });
  await Promise.all(range(3).flatMap((n) => [shop.send(person(n), news), shop.send(person(n))]));
  await runUntilIdle(shop.ctx);
  await shop.api("PATCH", "/recipients/u_0/preferences", { channels: { email: false } });
  await runFor(shop.ctx, { seconds: 10 });
  expect(await shop.totals()).toEqual({ unknown: 4, sent: 2 });
  expect(resend.received.map((message) => message.to).toSorted()).toEqual([person(1).email, person(2).email]);
});

it("leaves a promotional message unknown, not among the dead letters, when its repeats run out", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "acceptThenDrop", to: person(1).email });
  await shop.send(person(1), news);
  for (const n of range(6, 10)) {
    await runFor(shop.ctx, { seconds: 4 }, { chores: 1 });
    await shop.send(person(n));
  }
  expect(await shop.api("POST", "/dead-letters/replay", { filter: {} })).toMatchObject({ replayed: 0 });
  expect(await shop.deliveries("lane=promotional")).toMatchObject([{ state: "unknown" }]);
});

it("finds work again whose job was set for next week while a claim held it, and that claim's worker then died", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  await shop.send(person(1), { sendAt: "2027-03-08T12:00:00Z" });
  await shop.send(person(2));
  const stream = { lane: "standard", step: "fan-out" } as const;
  await reserveDue(ctx.db, stream, ctx.clock.now().getTime(), 1);
  await ctx.db.query(sql`select belfry_queue.remove_job('standard:fan-out')`);
  await wake(ctx.db, stream);
  await runUntilIdle(ctx);
  expect(await shop.totals()).toEqual({});
  await ctx.db.query(sql`update belfry.backlog set reserved_until = reserved_until - interval '8 s'`);
  await runUntilIdle(ctx);
  expect(await shop.totals()).toEqual({ sent: 1 });
});

it("fails a code that was sealed under another secret, and sends those behind it", async () => {
  const shop = await openShop();
  const otp = { template: "otp", data: { code: "1" } };
  await shop.send(person(1), otp);
  await shop.ctx.db.query(
    sql`update belfry.notification_secrets set sealed = ${createSecrets("other").seal({})}`,
  );
  await shop.send(person(2), otp);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 1, failed: 1 });
});

it("recovers a dead worker's batches by each lane's rule, and lets a webhook settle an unknown one", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const resend = await shop.provider("resend", startResend);
  const twilio = await shop.provider("twilio", startTwilio);
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.api("PATCH", "/recipients/u_1/preferences", { categories: { marketing: { sms: true } } });
  const ends = [resend, twilio].map((emulator) => emulator.behave({ action: "acceptThenHang" }));
  const order = await shop.send("u_1", { channels: ["email", "sms"] });
  const promotion = await shop.send("u_1", { ...news, channels: ["email", "sms"] });

  const doomed = await testWorker(ctx);
  while (await doomed.runNextJob());
  await until("all four calls hang", () => resend.hung() + twilio.hung() === 4);
  doomed.kill();
  for (const end of ends) end();
  expect(await shop.totals()).toEqual({ sending: 4 });

  await recoverWorker(ctx, doomed.id);
  await runUntilIdle(ctx);
  expect(resend.received).toHaveLength(2);
  expect(twilio.received).toHaveLength(3);
  expect(await shop.delivery(order, "sms")).toMatchObject({ state: "sent" });
  const unknown = await shop.delivery(promotion, "sms");
  expect(unknown.state).toBe("unknown");

  await twilio.report(
    twilio.received.find((message) => message.deliveryId === unknown.id)!,
    "delivered",
  );
  expect(await shop.totals()).toEqual({ sent: 3, delivered: 1 });
  expect((await shop.api("GET", "/dead-letters?state=unknown")).data).toEqual([]);
});

it("lets a worker that was given up for dead settle its deliveries with a late answer", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const slow = await testWorker(shop.ctx);
  const id = await shop.send(person(1), news);
  smtp.behave({ action: "delay", delayMs: 1500 });
  while (await slow.runNextJob());
  await smtp.waitFor(1);
  await recoverWorker(shop.ctx, slow.id);
  await slow.drain();
  expect(await shop.delivery(id)).toMatchObject({ state: "sent", reason: null, failedAt: null });
  expect(smtp.received).toHaveLength(1);
});

it("records the rest of a batch while one call hangs, and lets no hung channel delay another", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("twilio", startTwilio);
  const smtp = await shop.provider("mail", startSmtp);
  smtp.behave({ action: "hang" });
  twilio.behave({ action: "hang", to: person(0).phone });
  await Promise.all(range(120).map((n) => shop.send(person(n), { channels: ["sms", "email"] })));
  const worker = await testWorker(shop.ctx);
  await until("the other text messages are recorded", async () => {
    while (await worker.runNextJob());
    return (await shop.deliveries("state=sent")).length === 119;
  });
  expect(await shop.totals()).toEqual({ sent: 119, sending: 101, queued: 20 });
});
