import { expect, it } from "vitest";
import type { Received } from "#e2e/emulators/emulator.ts";
import { startGateway } from "#e2e/emulators/gateway.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio, type TwilioEmulator } from "#e2e/emulators/twilio.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";
import { recipientsAt } from "#server/channels/testing.ts";

const briton = { id: "u_gb", phone: "+447400123456" };
const code = { template: "otp", lane: "critical", data: { code: "481516" } };

const last = ({ received }: { received: Received[] }): Received => received.at(-1)!;

/** Sends one text message a moment later, and lets it go as far as it can. */
function text(shop: Shop, to: object, fields?: object): Promise<string> {
  shop.ctx.clock.advance({ milliseconds: 10 });
  return shop.sendNow(to, { channels: ["sms"], ...fields });
}

async function standing(shop: Shop, key = "main"): Promise<{ breaker: string; alerts: string[] }> {
  await runUntilIdle(shop.ctx);
  const { providers } = await shop.api("GET", "/operations");
  const alerts: { kind: string; message: string }[] = await shop.openAlerts();
  return {
    breaker: providers.find((one: { key: string }) => one.key === key).breaker,
    alerts: alerts.filter(({ kind }) => kind !== "dead_letters").map(({ message }) => message),
  };
}
const healthy = { breaker: "closed", alerts: [] };

async function withFallback(
  url?: string,
): Promise<{ shop: Shop; main: TwilioEmulator; spare: TwilioEmulator }> {
  const shop = await openShop(url ? { config: { url } } : undefined);
  const main = await shop.provider("main", startTwilio);
  return { shop, main, spare: await shop.provider("spare", startTwilio, { priority: 1 }) };
}

it("sends a code that was refused with 30034 elsewhere, and the same country's later messages too", async () => {
  const { shop, main, spare } = await withFallback();
  const id = await text(shop, person(1), code);
  const refused = last(main);
  await runFor(shop.ctx, { seconds: 5 });
  await main.fail(refused, 30_034);
  await runUntilIdle(shop.ctx);
  expect(await spare.read(last(spare))).toMatchObject({ body: "Code 481516" });

  // Twilio goes on accepting, and delivers abroad.
  await text(shop, briton);
  await main.report(last(main), "delivered");
  await main.fail(refused, 30_034);
  await text(shop, person(2));
  expect(main.received.map(({ to }) => to)).toEqual([person(1).phone, briton.phone]);
  expect(spare.received.map(({ to }) => to)).toEqual([person(1).phone, person(2).phone]);
  expect(await standing(shop)).toEqual({
    breaker: "open",
    alerts: [expect.stringMatching(/"main".*United States.*30034.*Register a brand/)],
  });
  expect(await shop.delivery(id, "sms")).toMatchObject({ state: "sent", provider: "spare" });
  expect(await shop.totals()).toEqual({ sent: 2, delivered: 1 });
  await runFor(shop.ctx, { minutes: 3 }, { chores: 1 });
  expect(await shop.ctx.db.query(sql`select from belfry.notification_secrets`)).toEqual([]);
});

it("probes with one message at a time, loses none, and comes back once the sender is registered", async () => {
  const { shop, main, spare } = await withFallback();
  await text(shop, person(0));
  await main.fail(last(main), 30_032);
  await runFor(shop.ctx, { seconds: 20 }, { chores: 1 });
  for (const n of range(3, 1)) await shop.send(person(n), { channels: ["sms"] });
  await text(shop, person(4));
  await text(shop, person(5));
  expect(main.received).toHaveLength(2);
  await main.fail(last(main), 30_032);
  await runFor(shop.ctx, { seconds: 20 }, { chores: 1 });
  expect(spare.received).toHaveLength(6);

  await text(shop, person(6));
  expect((await standing(shop)).breaker).toBe("open");
  await main.report(last(main), "delivered");
  expect(await standing(shop)).toEqual(healthy);
  await text(shop, person(7));
  expect(last(main).to).toBe(person(7).phone);
});

it("sends nothing again to someone who has replied STOP meanwhile", async () => {
  const { shop, main, spare } = await withFallback();
  await text(shop, person(1));
  await main.reply(person(1).phone, "STOP");
  await main.fail(last(main), 30_002);
  await text(shop, briton);
  expect(spare.received.map(({ to }) => to)).toEqual([briton.phone]);
  expect(await shop.totals()).toEqual({ suppressed: 1, sent: 1 });
});

it("holds a lone provider's messages after five refusals, but no code, until a test is delivered", async () => {
  const shop = await openShop();
  const main = await shop.provider("main", startTwilio);
  for (const n of range(5)) {
    await text(shop, person(n));
    await main.fail(last(main), 30_034);
  }
  const held = await text(shop, person(5));
  await text(shop, person(6), code);
  await main.fail(last(main), 30_034);
  expect(await shop.totals()).toEqual({ failed: 5, queued: 2 });
  expect(JSON.stringify(await shop.delivery(held, "sms"))).toContain("provider is not delivering");

  shop.ctx.clock.advance({ seconds: 1 });
  const testing = shop.api("POST", "/providers/main/test", { to: person(9).phone });
  await main.waitFor(7);
  main.settleSilently(last(main), "delivered");
  expect(await testing).toMatchObject({ outcome: "accepted", explanation: "The message was delivered." });
  expect(await standing(shop)).toEqual(healthy);
  await runFor(shop.ctx, { minutes: 1 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ failed: 5, sent: 2 });
});

it.each([
  ["filtered", 30_007, "open"],
  ["refused with an unknown code", 39_999, "open"],
  ["unreachable", 30_003, "closed"],
  ["blocked as fraud", 30_450, "closed"],
])("with five people in a row %s (%i), the provider is %s", async (_, errorCode, breaker) => {
  const { shop, main, spare } = await withFallback();
  for (const n of range(10)) {
    expect(await standing(shop)).toEqual(healthy);
    await text(shop, person(n));
    await (n === 4 ? main.report(last(main), "delivered") : main.fail(last(main), errorCode));
  }
  expect((await standing(shop)).breaker).toBe(breaker);
  expect(spare.received).toHaveLength(breaker === "open" ? 1 : 0);
});

it("takes five failures at a gateway for an outage", async () => {
  const shop = await openShop();
  const main = await shop.provider("main", startGateway);
  const spare = await shop.provider("spare", startTwilio, { priority: 1 });
  for (const n of range(5)) {
    await text(shop, person(n));
    await main.report(last(main), "failed");
  }
  await text(shop, person(5));
  expect(spare.received.map(({ to }) => to)).toEqual([person(4).phone, person(5).phone]);
});

it("on a LAN, names no callback and learns of the refusal by asking", async () => {
  const { shop, main, spare } = await withFallback("http://192.168.1.20:3000");
  await text(shop, person(1), code);
  expect(await main.fail(last(main), 30_034)).toBeUndefined();
  await runFor(shop.ctx, { seconds: 4 });
  expect(await spare.read(last(spare))).toMatchObject({ body: "Code 481516" });
  expect((await standing(shop)).breaker).toBe("open");
});

it("answers a test with the refusal that follows its acceptance, and blocks the provider until it is saved again", async () => {
  const shop = await openShop();
  const main = await shop.provider("main", startTwilio);
  const testing = shop.api("POST", "/providers/main/test", { to: person(1).phone });
  await main.waitFor(1);
  await main.fail(last(main), 30_032);
  expect(await testing).toMatchObject({
    outcome: "misconfigured",
    detail: expect.stringContaining("30032"),
    explanation: expect.stringContaining("toll-free verification"),
  });
  expect((await standing(shop)).breaker).toBe("open");
  await shop.api("PUT", "/providers/main", main.providerBody({ from: "+15005550007" }));
  await main.fail(last(main), 30_032);
  expect(await standing(shop)).toEqual(healthy);
});

it("fails over when Resend reports its quota used up, and gives a test's report when it comes", async () => {
  const shop = await openShop();
  const main = await shop.provider("main", startResend);
  const spare = await shop.provider("spare", startSmtp, { priority: 1 });
  const overQuota = ({ id, deliveryId }: Received): Promise<Response> =>
    main.sendEvent(id, {
      type: "email.failed",
      created_at: shop.ctx.clock.now().toISOString(),
      data: { email_id: id, tags: { delivery_id: deliveryId }, failed: { reason: "reached_daily_quota" } },
    });
  await shop.sendNow(person(1), code);
  await overQuota(last(main));
  await shop.send(person(2));
  expect(await standing(shop)).toEqual({
    breaker: "open",
    alerts: [expect.stringContaining("reached_daily_quota")],
  });
  expect(recipientsAt(spare)).toEqual([person(1).email, person(2).email]);

  const { id, awaitingReport } = await shop.api("POST", "/providers/main/test", { to: person(3).email });
  expect(awaitingReport).toBe(true);
  await overQuota(last(main));
  expect(await shop.api("GET", `/providers/main/tests/${id}`)).toMatchObject({
    outcome: "misconfigured",
    awaitingReport: false,
  });
});
