import fc from "fast-check";
import { expect, it } from "vitest";
import { startApns } from "#e2e/emulators/apns.ts";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { capacitiesFor } from "#server/sending/campaigns/plan/capacity.ts";
import { watchProviders } from "#server/providers/health/health.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";

const news = { template: "news", lane: "standard" };

async function rowsWritten({ ctx }: Shop): Promise<number> {
  const statement = sql`select last_value from belfry.backlog_id_seq`;
  return (await ctx.db.one<{ lastValue: number }>(statement)).lastValue;
}

it("holds what no provider takes, visibly and at rest, until a provider or the template changes", async () => {
  const shop = await openShop();
  const routing = { lanes: ["standard"], categories: ["transactional"] };
  const receipts = await shop.provider("receipts", startSmtp, routing);
  await shop.sendAll(range(150), news);
  const code = await shop.sendNow(person(1), { template: "otp", data: { code: "1" } });
  await shop.sendAll(range(3));
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 3, queued: 151 });

  expect((await shop.delivery(code)).explanation).toContain("no email provider takes the critical lane");
  const written = await rowsWritten(shop);
  await runFor(shop.ctx, { seconds: 30 }, { chores: 2 });

  expect(await shop.openAlerts()).toMatchObject([
    {
      kind: "no_provider",
      message: "Messages are waiting, because no email provider takes the critical lane.",
    },
  ]);
  await runFor(shop.ctx, { minutes: 1 }, { chores: 1 });
  expect(await rowsWritten(shop)).toBe(written);

  await shop.provider("codes", startSmtp, { lanes: ["critical"] });
  await runUntilIdle(shop.ctx);
  await runUntilIdle(shop.ctx);
  expect(await shop.delivery(code)).toMatchObject({ state: "sent", provider: "codes" });
  expect(await shop.openAlerts()).toMatchObject([
    { message: expect.stringContaining('takes the category "marketing" in the standard lane') },
  ]);

  const content = { en: { email: { subject: "Terms", html: "<p>New terms</p>" } } };
  await shop.api("PUT", "/templates/news", { category: "transactional", content, confirm: true });
  await runUntilIdle(shop.ctx);
  expect(receipts.received).toHaveLength(153);
});

it("keeps one category's rate limit and outage from delaying another, and fails over only where allowed", async () => {
  const shop = await openShop();
  const slow = await shop.provider("slow", startSmtp, { categories: ["marketing"], ratePerSecond: 5 });
  const fast = await shop.provider("fast", startSmtp, { categories: ["transactional"], priority: 1 });
  await shop.sendAll(range(120), news);
  await runUntilIdle(shop.ctx);
  await shop.sendAll(range(20));
  await runUntilIdle(shop.ctx);
  expect(fast.received).toHaveLength(20);
  await runFor(shop.ctx, { seconds: 4 }, { chores: 1 });
  expect(slow.received.length).toBeGreaterThanOrEqual(20);
  expect(slow.received.length).toBeLessThanOrEqual(22);

  slow.behave({ action: "refuseCredentials" });
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  await shop.sendAll(range(20));
  await runUntilIdle(shop.ctx);
  expect(fast.received).toHaveLength(40);

  const spare = await shop.provider("spare", startSmtp, { priority: 2 });
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect([slow.received.length + spare.received.length, fast.received.length]).toEqual([120, 40]);
  expect(await shop.totals()).toEqual({ sent: 160 });
});

it("shares a burst by weight though both providers have a rate, and gives a failing peer's share to the other", async () => {
  const shop = await openShop();
  const big = await shop.provider("big", startSmtp, { weight: 3, ratePerSecond: 300 });
  const small = await shop.provider("small", startSmtp, { ratePerSecond: 300 });
  await shop.sendAll(range(100));
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect(big.received.length + small.received.length).toBe(100);
  expect(Math.abs(small.received.length - 25)).toBeLessThan(6);
  expect(capacitiesFor(await watchProviders(shop.ctx.db), "marketing").email).toMatchObject({
    provider: "big, small",
    perSecond: 540,
  });

  big.behave({ action: "refuseCredentials" });
  await shop.sendAll(range(40));
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 140 });
});

it("repeats a request in doubt on its own provider, even once that no longer takes its category", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "acceptThenDrop", times: 1 });
  await shop.sendAll(range(3), { template: "news" });
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/providers/resend", { ...resend.providerBody(), categories: ["security"] });
  const other = await shop.provider("other", startSmtp);
  await runFor(shop.ctx, { seconds: 3 }, { chores: 1 });
  expect([resend.received.length, other.received.length]).toEqual([3, 0]);
  expect(await shop.totals()).toEqual({ sent: 3 });
});

it("sends each device to its own platform's provider, and lets one that is paused hold up no other", async () => {
  const shop = await openShop();
  const [fcm, apns] = [await shop.provider("fcm", startFcm), await shop.provider("apns", startApns)];
  await shop.api("POST", "/operations/pause", { provider: "fcm" });
  await shop.api("PUT", "/recipients/u_1", person(1));
  for (const platform of ["fcm", "apns"])
    await shop.api("POST", "/recipients/u_1/devices", {
      platform,
      token: (platform === "fcm" ? "f" : "a").repeat(64),
    });
  await Promise.all(range(3).map(() => shop.send("u_1", { channels: ["push"] })));
  await runUntilIdle(shop.ctx);
  expect([fcm.received.length, apns.received.length]).toEqual([0, 3]);
  await shop.api("POST", "/operations/resume", { provider: "fcm" });
  await runUntilIdle(shop.ctx);
  expect([fcm.received.length, apns.received.length]).toEqual([3, 3]);
});

it("sends each message once, through a provider that took it at the time, however the routing changes", async () => {
  const shop = await openShop();
  const relays = await Promise.all(range(3).map((n) => shop.provider(`p${n}`, startSmtp)));
  const categoryOf = { order: "transactional", news: "marketing" };
  const lanes = ["critical", "standard", "promotional"];
  const routing = fc.record({
    lanes: fc.subarray(lanes, { minLength: 1, maxLength: 2 }),
    categories: fc.option(fc.subarray(Object.values(categoryOf), { minLength: 1, maxLength: 1 }), {
      freq: 2,
    }),
    priority: fc.nat(1),
    ratePerSecond: fc.option(fc.constant(10), { freq: 2 }),
  });
  const send = fc.record({ template: fc.constantFrom("order", "news"), lane: fc.constantFrom(...lanes) });
  const round = fc.tuple(
    fc.tuple(routing, routing, routing),
    fc.array(send, { minLength: 12, maxLength: 12 }),
  );

  const waiting = new Map<string, { template: "order" | "news"; lane: string }>();
  let people = 0;
  for (const [routings, sends] of fc.sample(round, { seed: 4, numRuns: 6 })) {
    for (const [n, relay] of relays.entries())
      await shop.api("PUT", `/providers/p${n}`, { ...relay.providerBody(), ...routings[n] });
    const sending = sends.map((fields) => {
      const to = person(people++);
      waiting.set(to.email, fields);
      return shop.send(to, fields);
    });
    await Promise.all(sending);
    await runFor(shop.ctx, { seconds: 6 }, { chores: 1 });

    const takers = ({ template, lane }: (typeof sends)[number]): number[] =>
      range(3).filter(
        (n) =>
          routings[n]?.lanes.includes(lane) &&
          (routings[n].categories?.includes(categoryOf[template]) ?? true),
      );
    for (const [n, relay] of relays.entries()) {
      for (const { to } of relay.received.splice(0)) {
        expect(takers(waiting.get(to)!)).toContain(n);
        waiting.delete(to);
      }
    }
    expect([...waiting.values()].flatMap(takers)).toEqual([]);
    expect((await shop.totals()).queued ?? 0).toBe(waiting.size);
  }
});

it("refuses routing that names nothing, or a category that does not exist", async () => {
  const shop = await openShop();
  const body = (await shop.provider("fcm", startFcm)).providerBody();
  for (const fields of [{ lanes: [] }, { categories: ["nope"] }, { weight: 0 }]) {
    const answer = await shop.request("PUT", "/api/v1/providers/fcm", { ...body, ...fields });
    expect(answer.status).toBe(422);
    expect(JSON.stringify(answer.body)).toContain(Object.keys(fields)[0]);
  }
  await shop.api("PUT", "/categories/tips", { name: "Tips" });
  await shop.api("PUT", "/providers/fcm", { ...body, categories: ["tips"] });
  expect((await shop.request("DELETE", "/api/v1/categories/tips")).status).toBe(409);
});
