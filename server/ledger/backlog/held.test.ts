import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";

const quietHours = { from: "08:00", to: "12:00" };

async function withQuietPeople(): Promise<Shop> {
  const shop = await openShop({ now: "2027-03-01T09:00:00Z" });
  await shop.api("PUT", "/categories/tips", { name: "Tips" });
  await shop.api("PUT", "/templates/tip", tip("tips"));
  for (const { id, ...addresses } of [person(1), person(2)]) {
    await shop.api("PUT", `/recipients/${id}`, addresses);
    await shop.api("PATCH", `/recipients/${id}/preferences`, { quietHours });
  }
  await runFor(shop.ctx, { seconds: 11 }, { chores: 1 });
  for (const id of ["u_1", "u_2"]) await shop.send(id, { template: "tip" });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ queued: 2 });
  return shop;
}

function tip(category: string): object {
  return { category, confirm: true, content: { en: { email: { subject: "Tip", html: "<p>Tip</p>" } } } };
}

const one = { sent: 1, queued: 1 };

it.each([
  ["PATCH", "/recipients/u_1/preferences", { quietHours: null }, one],
  ["PUT", "/recipients/u_1", { timeZone: "Asia/Tokyo" }, one],
  ["PATCH", "/settings", { timeZone: "Asia/Tokyo" }, { sent: 2 }],
  ["PATCH", "/settings", { duringQuietHours: "suppress" }, { suppressed: 2 }],
  ["PUT", "/categories/tips", { name: "Tips", kind: "ordinary" }, { sent: 2 }],
  ["PUT", "/templates/tip", tip("transactional"), { sent: 2 }],
])("decides again what quiet hours hold after %s %s", async (method, path, body, totals) => {
  const shop = await withQuietPeople();
  await shop.api(method, path, body);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual(totals);
});

it("gives shortened quiet hours their new end, and catches a message that was held just after the change", async () => {
  const shop = await withQuietPeople();
  await shop.api("PATCH", "/recipients/u_1/preferences", { quietHours: { from: "08:00", to: "09:30" } });
  await runUntilIdle(shop.ctx);
  // As if a claim had read the old hours, and committed after the first review.
  await shop.ctx.db.query(
    sql`update belfry.backlog set due_at = '2027-03-01T12:00Z', review_at = '2027-03-01T12:00Z'`,
  );
  await runFor(shop.ctx, { seconds: 11 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ queued: 2 });
  await runFor(shop.ctx, { minutes: 30 }, { chores: 1 });
  expect(await shop.totals()).toEqual(one);
  expect(await shop.ctx.db.query(sql`select from belfry.rule_changes`)).toEqual([]);
});

it("stops naming a removed rule while the provider is down, and sends once it is back", async () => {
  const shop = await withQuietPeople();
  const smtp = await shop.provider("mail", startSmtp);
  const end = smtp.behave({ action: "fail" });
  await Promise.all(range(20).map((n) => shop.send(person(n + 10))));
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  expect(await shop.api("GET", "/operations")).toMatchObject({ providers: [{ breaker: "open" }] });

  // One of the two may be tried as a probe. The other is not looked at.
  await shop.api("PATCH", "/settings", { timeZone: "Asia/Tokyo" });
  await runFor(shop.ctx, { seconds: 1 }, { chores: 1 });
  expect(await shop.deliveries("reason=quiet_hours")).toEqual([]);
  for (const id of ["u_1", "u_2"]) {
    const [released] = await shop.deliveries(`recipient=${id}`);
    const { explanation } = await shop.api("GET", `/deliveries/${released?.id}`);
    expect(explanation).toContain("the email provider is not working");
  }

  end();
  await runFor(shop.ctx, { minutes: 2 }, { chores: 10 });
  expect(await shop.totals()).toEqual({ sent: 22 });
});

it("lets a campaign's and a single send's messages go when their cap is removed", async () => {
  const shop = await openShop();
  const cap = { lane: "promotional", max: 1, windowSeconds: 86_400, onExceed: "defer" };
  await shop.api("PATCH", "/settings", { caps: [cap] });
  await shop.send(person(1), { template: "news" });
  await shop.sendNow(person(1), { template: "news" });
  await shop.api("PUT", "/lists/all", { name: "All" });
  await shop.api("PUT", "/lists/all/members/u_1", {});
  const draft = { name: "News", template: "news", audience: { list: "all" }, channels: ["email"] };
  await shop.api("POST", `/campaigns/${(await shop.api("POST", "/campaigns", draft)).id}/start`);
  await runFor(shop.ctx, { seconds: 11 }, { chores: 2 });
  expect(await shop.totals()).toEqual({ sent: 1, queued: 2 });
  // Rows that an older version wrote do not say whose turn they wait for.
  await shop.ctx.db.query(sql`update belfry.backlog set capped_recipient_id = null`);

  await shop.api("PATCH", "/settings", { caps: [] });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 3 });
});
