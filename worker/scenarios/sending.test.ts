import { expect, it } from "vitest";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { enqueue } from "#server/ledger/backlog/backlog.ts";
import { parseDeliveryId } from "#server/channels/messages/ids.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { openShop, person } from "./testing.ts";

it("sends a redirected message only to its address, unless channels are named", async () => {
  const shop = await openShop();
  const content = { en: { sms: { body: "1234" }, inApp: { title: "Code", body: "1234" } } };
  await shop.api("PUT", "/templates/verify", { category: "security", content });
  const send = { template: "verify", to: person(1), address: { phone: person(2).phone } };
  const channelsOf = async (body: object): Promise<string[]> => {
    const { id } = await shop.api("POST", "/notifications", body);
    await runUntilIdle(shop.ctx);
    const { deliveries } = await shop.api("GET", `/notifications/${id}`);
    return deliveries.map(({ channel }: { channel: string }) => channel).toSorted();
  };
  expect(await channelsOf(send)).toEqual(["sms"]);
  expect(await channelsOf({ ...send, channels: ["sms", "inApp"] })).toEqual(["inApp", "sms"]);
  const elsewhere = { ...send, address: { email: "a@example.com" } };
  const { body } = await shop.request("POST", "/api/v1/notifications", elsewhere);
  expect(body.error.details[0].field).toBe("address");
});

it("decides, sends and records each channel of an intent on its own, and never twice", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const resend = await shop.provider("resend", startResend, { ratePerSecond: 1 });
  const twilio = await shop.provider("twilio", startTwilio);
  const fcm = await shop.provider("fcm", startFcm);
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.api("POST", "/recipients/u_1/devices", { platform: "fcm", token: "token-1" });
  await shop.send(person(2));
  await runUntilIdle(ctx);

  const id = await shop.send("u_1", { channels: undefined });
  await shop.api("PATCH", "/recipients/u_1/preferences", { channels: { sms: false } });
  resend.behave({ action: "throttle", times: 1, retryAfterSeconds: 3 });
  await runUntilIdle(ctx);
  expect(await shop.delivery(id, "sms")).toMatchObject({
    state: "suppressed",
    reason: "opted_out",
    explanation: expect.stringMatching(/turned off SMS on 1 March at 12:00:00 UTC, through the API/),
  });
  expect(await shop.delivery(id, "push")).toMatchObject({ state: "sent", provider: "fcm", attempts: 1 });
  expect(await shop.delivery(id)).toMatchObject({ state: "queued", reason: null });

  await runFor(ctx, { seconds: 3 });
  expect(await shop.delivery(id)).toMatchObject({ state: "queued", reason: "throttled", attempts: 0 });
  await runFor(ctx, { seconds: 5 });
  expect(await shop.delivery(id)).toMatchObject({
    state: "sent",
    attempts: 1,
    content: { subject: "Order 1 shipped" },
  });

  ctx.clock.advance({ minutes: 4 });
  expect((await resend.report(resend.received[1]!, "bounced")).ok).toBe(true);
  const email = await shop.delivery(id);
  expect(email).toMatchObject({ state: "bounced", reason: "hard_bounce" });
  expect(email.timeline.map((step: { type: string }) => step.type)).toEqual([
    "requested",
    "queued",
    "attempt_failed",
    "sent",
    "bounced",
  ]);
  expect((await shop.api("GET", "/suppressions?address=p1@example.com")).data).toMatchObject([
    { channel: "email", reason: "hard_bounce" },
  ]);

  // The fan-out and each channel's job run again, as after a crash that followed their commits.
  const { notificationId } = parseDeliveryId(email.id)!;
  const work = { lane: "standard" as const, dueAt: ctx.clock.now(), notificationIds: [notificationId] };
  await ctx.db.query(sql`update belfry.notifications set state = 'created'`);
  await enqueue(ctx.db, [
    { ...work, step: "fan-out", deliveryIds: null },
    ...(await shop.deliveries(`notification=${id}`)).map((one) => ({
      ...work,
      step: one.channel,
      deliveryIds: [parseDeliveryId(one.id)!.id],
    })),
  ]);
  await runFor(ctx, { seconds: 5 });
  expect([resend.received.length, twilio.received.length, fcm.received.length]).toEqual([2, 0, 1]);
  expect(await shop.totals()).toEqual({ sent: 2, bounced: 1, suppressed: 1 });

  const later = await shop.send("u_1", { template: "otp", data: { code: "1" } });
  await runUntilIdle(ctx);
  expect(await shop.delivery(later)).toMatchObject({ state: "suppressed", reason: "hard_bounce" });
});

it("keeps messages in the sandbox until there is a provider, and then holds the channels that have none", async () => {
  const shop = await openShop();
  const first = await shop.send(person(1));
  await runUntilIdle(shop.ctx);
  expect(await shop.delivery(first)).toMatchObject({ state: "sent", sandbox: true });

  await shop.provider("mail", startSmtp);
  const held = await shop.send(person(1), { channels: ["sms", "push"] });
  await runFor(shop.ctx, { seconds: 10 });
  expect(await shop.delivery(held, "push")).toMatchObject({ state: "suppressed", reason: "no_address" });
  expect(await shop.delivery(held, "sms")).toMatchObject({
    state: "queued",
    explanation: expect.stringContaining("no provider is set up for SMS"),
  });

  const twilio = await shop.provider("twilio", startTwilio);
  await runFor(shop.ctx, { seconds: 2 });
  expect(twilio.received).toHaveLength(1);
});

it("reads the address and the template when it sends, and shows afterwards what was sent", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const id = await shop.send({ ...person(1), name: "Ada" }, { sendAt: "2027-03-01T13:00:00Z" });
  await runFor(shop.ctx, { minutes: 59 });
  expect(await shop.api("GET", `/notifications/${id}`)).toMatchObject({ state: "created", deliveries: [] });

  const publish = (subject: string): Promise<unknown> =>
    shop.api("PUT", "/templates/order", {
      category: "transactional",
      confirm: true,
      content: { en: { email: { subject, html: "<p>For {{ recipient.name }}</p>" } } },
    });
  await shop.api("PUT", "/recipients/u_1", { email: "new@example.com" });
  await publish("Second");
  await runFor(shop.ctx, { minutes: 1 });
  await shop.api("PUT", "/recipients/u_1", { name: "Grace" });
  await publish("Third");

  const { subject, html } = await smtp.read(smtp.received[0]!);
  expect([smtp.received[0]!.to, subject, html]).toEqual([
    "new@example.com",
    "Second",
    expect.stringContaining("Ada"),
  ]);
  expect((await shop.delivery(id)).content).toMatchObject({ subject, html: html!.trimEnd() });
});

it("sends to each device, and removes only the token that is dead", async () => {
  const shop = await openShop();
  const fcm = await shop.provider("fcm", startFcm);
  await shop.api("PUT", "/recipients/u_1", {});
  for (const token of ["old", "new"])
    await shop.api("POST", "/recipients/u_1/devices", { platform: "fcm", token });
  fcm.behave({ action: "deadAddress", to: "old" });
  await shop.send("u_1", { channels: ["push"] });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 1, bounced: 1 });
  expect(await shop.ctx.db.query(sql`select token from belfry.devices`)).toEqual([{ token: "new" }]);
});

it("carries the trace id to the provider, and a send's own address, copies and attachment", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  const email = { cc: "boss@example.com", attachments: [{ filename: "a.txt", content: btoa("receipt") }] };
  const { body } = await shop.request(
    "POST",
    "/api/v1/notifications",
    { template: "order", channels: ["email"], to: person(1), address: { email: "Other@Example.com" }, email },
    { traceparent: `00-${traceId}-00f067aa0ba902b7-01` },
  );
  await runUntilIdle(shop.ctx);
  expect(body.traceId).toBe(traceId);
  expect(smtp.received[0]!.to).toBe("other@example.com");
  expect(await smtp.read(smtp.received[0]!)).toMatchObject({ traceId, headers: { cc: "boss@example.com" } });
  expect(smtp.received[0]!.raw).toContain(btoa("receipt"));
  expect(await shop.deliveries(`q=${traceId}`)).toMatchObject([{ traceId, recipientId: "u_1" }]);
  expect((await shop.api("GET", "/recipients/u_1")).email).toBe("p1@example.com");
});

it("never stores or shows a secret variable in the clear, and forgets it when the send has ended", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const twilio = await shop.provider("twilio", startTwilio);
  const id = await shop.send(person(1), {
    template: "otp",
    channels: ["sms"],
    data: { code: "s3cr3t-code" },
  });
  const stored = sql`select (select json_agg(n) from belfry.notifications n)::text
    || coalesce((select json_agg(d) from belfry.deliveries d)::text, '') as text,
    (select count(*) from belfry.notification_secrets) as secrets`;
  expect(await ctx.db.query(stored)).toEqual([{ text: expect.not.stringContaining("s3cr3t"), secrets: 1 }]);

  await runUntilIdle(ctx);
  expect(await twilio.read(twilio.received[0]!)).toMatchObject({ body: "Code s3cr3t-code" });
  expect(await ctx.db.query(stored)).toEqual([{ text: expect.not.stringContaining("s3cr3t"), secrets: 0 }]);
  const delivery = await shop.delivery(id, "sms");
  expect(delivery).toMatchObject({ content: { body: "Code ••••••" }, secretsDeleted: true });
  expect((await shop.request("POST", `/api/v1/deliveries/${delivery.id}/resend`)).body.error).toMatchObject({
    code: "conflict",
    message: expect.stringContaining("secret variables"),
  });
});

it("resends as a new intent that is linked to the first", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const first = await shop.send(person(1), { data: { n: 7 } });
  await runUntilIdle(shop.ctx);
  const { id } = await shop.api("POST", `/deliveries/${(await shop.delivery(first)).id}/resend`);
  await runUntilIdle(shop.ctx);
  expect(await shop.api("GET", `/notifications/${id}`)).toMatchObject({ resendOf: first });
  expect(await smtp.read(smtp.received[1]!)).toMatchObject({ subject: "Order 7 shipped" });
});

it("cancels what has not gone yet, and nothing else", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const waiting = await shop.send(person(1), { channels: ["email", "sms"], cancelKey: "cart" });
  const future = await shop.send(person(1), { sendAt: "2027-03-01T12:01:00Z", cancelKey: "cart" });
  await runUntilIdle(shop.ctx);
  expect(await shop.api("POST", "/notifications/cancel", { cancelKey: "cart" })).toEqual({ cancelled: 2 });
  await runUntilIdle(shop.ctx);
  expect(await shop.ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);
  await runFor(shop.ctx, { minutes: 2 });
  expect((await shop.delivery(waiting, "sms")).state).toBe("cancelled");
  expect(await shop.api("GET", `/notifications/${future}`)).toMatchObject({
    state: "cancelled",
    deliveries: [],
  });
  expect(smtp.received).toHaveLength(1);
});
