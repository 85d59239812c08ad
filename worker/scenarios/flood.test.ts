import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";

async function flood(shop: Shop, count: number, fields?: object): Promise<void> {
  const usual = { template: "order", channels: ["email"], to: person(0), ...fields };
  const notifications = range(count).map((n) => ({ ...usual, data: { n } }));
  await shop.api("POST", "/notifications/batch", { notifications });
}

/** Each delivery's row as Postgres last wrote it. */
async function versions({ ctx }: Shop): Promise<string[]> {
  const rows = await ctx.db.query<{ version: string }>(
    sql`select id || ' ' || xmin as version from belfry.deliveries`,
  );
  return rows.map(({ version }) => version);
}

it("gives each message of a flood its turn, and touches only those whose turn has come", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await flood(shop, 300);
  await flood(shop, 300);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 60, queued: 540 });

  const before = new Set(await versions(shop));
  await runFor(shop.ctx, { seconds: 125 }, { chores: 1 });
  expect((await versions(shop)).filter((version) => !before.has(version))).toHaveLength(120);
  await runFor(shop.ctx, { seconds: 7 * 61 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 600 });
  expect(new Set(smtp.received.map(({ deliveryId }) => deliveryId)).size).toBe(600);
  const { most } = await shop.ctx.db.one<{ most: number }>(sql`
    select max(n) as most from (
      select count(*) over (order by sent_at range interval '59.999 s' preceding) as n from belfry.deliveries) d`);
  expect(most).toBe(60);
});

it("sets a flood aside in a few claims, however slow the provider is", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await flood(shop, 60);
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/providers/mail", { ...smtp.providerBody(), ratePerSecond: 2 });
  await flood(shop, 1000);
  await shop.send(person(1));

  const worker = await testWorker(shop.ctx);
  let jobs = 0;
  while (await worker.runNextJob()) jobs += 1;
  await smtp.waitFor(61);
  expect(jobs).toBeLessThan(25);
});

it("leaves half of a slow provider's time to the others, and still sends the flood", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("sms", startTwilio, { ratePerSecond: 1 });
  await flood(shop, 200, { channels: ["sms"] });
  for (const n of [1, 2]) {
    await shop.send(person(n), { channels: ["sms"] });
    await runFor(shop.ctx, { seconds: 9 }, { chores: 1 });
    expect(twilio.received.map(({ to }) => to)).toContain(person(n).phone);
  }
  await runFor(shop.ctx, { seconds: 12 }, { chores: 1 });
  expect(twilio.received.length).toBeGreaterThanOrEqual(15);
});

it("lets a flood go when the limit is lifted, and leaves no turns behind one that is cancelled", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await flood(shop, 400, { cancelKey: "oops" });
  await runUntilIdle(shop.ctx);
  await shop.api("POST", "/notifications/cancel", { cancelKey: "oops" });
  await runUntilIdle(shop.ctx);
  await flood(shop, 300);
  await runFor(shop.ctx, { seconds: 61 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 120, cancelled: 340, queued: 240 });

  await shop.api("PATCH", "/settings", { caps: [] });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 360, cancelled: 340 });
});

it("gives out the turns afresh after a pause, and lets nothing expire for having waited", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await shop.api("PATCH", "/settings", {
    expiresAfterSeconds: 400,
    caps: [{ lane: "standard", max: 5, windowSeconds: 60, onExceed: "defer" }],
  });
  await flood(shop, 50);
  await runUntilIdle(shop.ctx);
  await shop.api("POST", "/operations/pause", {});
  await runFor(shop.ctx, { minutes: 4 }, { chores: 1 });
  await shop.api("POST", "/operations/resume", {});
  await runFor(shop.ctx, { minutes: 10 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 50 });
});
