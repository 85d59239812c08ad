import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { noticeClockSteps } from "#server/providers/health/clock-steps.ts";
import { closeContext, createContext } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor } from "../testing.ts";
import { openShop, person, range } from "./testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";

it("goes on at the provider's rate when the clock is set back, with what waited and what is new", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp, { ratePerSecond: 5, dailyQuota: 1000 });
  const sendAt = new Date(shop.ctx.clock.now().getTime() + 30_000).toISOString();
  await shop.send(person("scheduled"), { sendAt });
  await shop.sendAll(range(40));
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  const before = smtp.received.length;

  shop.ctx.clock.advance({ minutes: -10 });
  await shop.send(person("code"), { template: "otp", data: { code: "1" } });
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect(smtp.received.map(({ to }) => to)).toContain(person("code").email);
  expect(smtp.received.length - before).toBeGreaterThanOrEqual(9);
  expect(smtp.received.length - before).toBeLessThanOrEqual(13);
  await runFor(shop.ctx, { seconds: 6 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 41 });
  expect((await shop.api("GET", "/operations")).providers).toMatchObject([{ usedToday: 41 }]);
});

it("keeps a campaign dripping when the clock is set back", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const people = range(8).map((n) => ({ email: person(n).email }));
  await addPeople(shop.ctx, "all", people);
  await shop.api("POST", `/campaigns/${await shop.campaign({ ratePerSecond: 1 })}/start`, {});
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect(smtp.received.length).toBeLessThan(5);
  shop.ctx.clock.advance({ minutes: -10 });
  await runFor(shop.ctx, { seconds: 8 }, { chores: 1 });
  expect(smtp.received).toHaveLength(8);
});

it("closes a digest that was about to close, and still shows an open alert, when the clock is set back", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PUT", "/templates/comments", {
    category: "transactional",
    digest: { windowSeconds: 10 },
    content: { en: { email: { subject: "{{ digest.count }} comments", html: "<p>Hello</p>" } } },
  });
  smtp.behave({ action: "rejectMessage", times: 1 });
  await shop.send(person("refused"));
  await shop.send(person(1), { template: "comments" });
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  shop.ctx.clock.advance({ minutes: -10 });
  await runFor(shop.ctx, { seconds: 6 }, { chores: 2 });
  expect(smtp.received.map(({ to }) => to)).toEqual([person(1).email]);
  expect(await shop.openAlerts()).toMatchObject([{ kind: "dead_letters" }]);
});

it("frees a key's limit when the clock was set back while Belfry was stopped", async () => {
  const shop = await openShop();
  const key = { name: "Slow", scopes: ["notifications:send"], ratePerSecond: 1 };
  const headers = { authorization: `Bearer ${(await shop.api("POST", "/keys", key)).token}` };
  const body = { template: "order", to: person(1) };
  const send = async (): Promise<number> =>
    (await shop.request("POST", "/api/v1/notifications", body, headers)).status;
  expect([await send(), await send()]).toEqual([202, 429]);

  shop.ctx.clock.advance({ minutes: -10 });
  const restarted = createContext(shop.ctx.config, shop.ctx.clock);
  await noticeClockSteps(restarted).finally(() => closeContext(restarted));
  shop.ctx.clock.advance({ seconds: 1 });
  expect([await send(), await send()]).toEqual([202, 429]);
});

it("leaves alone what another host, whose clock is a little ahead, has written", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp, { ratePerSecond: 1 });
  await shop.sendNow(person(1));
  const health = (): Promise<unknown> => shop.ctx.db.query(sql`select * from belfry.provider_health`);
  const before = await health();
  const behind = createContext(shop.ctx.config, {
    now: () => new Date(shop.ctx.clock.now().getTime() - 3000),
  });
  await noticeClockSteps(behind).finally(() => closeContext(behind));
  expect(await health()).toEqual(before);
});
