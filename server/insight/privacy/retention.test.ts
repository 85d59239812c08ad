import { expect, it } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { signUp } from "#server/sending/subscriptions/confirmation.ts";
import { listPartitions } from "#server/ledger/deliveries/partitions.ts";
import { sendToInbox } from "#server/ledger/inbox/testing.ts";

async function tablesOf(ctx: Ctx, day: string): Promise<string[]> {
  return (await listPartitions(ctx.db)).filter(({ name }) => name.endsWith(day)).map(({ state }) => state);
}

it("drops a day after 90, and keeps totals, consent, links, inboxes and what segments ask", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const resend = await shop.provider("mail", startResend);
  await api("PUT", "/lists/all", { name: "All" });
  await sendToInbox(shop, person(1));
  await api("PUT", "/lists/all/members/u_1", {});
  for (const email of ["once@example.com", "never@example.com"])
    await api("PUT", "/recipients/never", { email });
  await api("POST", "/suppressions", { address: "guest@example.com" });
  const guests = await shop.send({ email: "guest@example.com" });
  await shop.send({ email: "reader@example.com" }, { template: "news" });
  await signUp(ctx, { listId: 1, email: "unconfirmed@example.com", locale: "en" });
  await shop.send(person(2), { sendAt: "2027-03-02T09:00:00Z" });
  const id = await shop.campaign();
  await api("POST", `/campaigns/${id}/start`);
  await runFor(ctx, { seconds: 2 });
  const mail = resend.received.find(({ to }) => to === person(1).email)!;
  await resend.report(mail, "clicked");
  const delivery = await shop.delivery(guests);
  ctx.clock.set("2027-03-02T09:00:00Z");
  await runUntilIdle(ctx);
  await shop.send(person(3), { sendAt: "2027-03-20T00:00:00Z" });
  ctx.clock.set("2027-03-20T00:00:00Z");
  await runUntilIdle(ctx);
  const summary = (): Promise<unknown> =>
    api("GET", "/analytics/summary?from=2027-03-01T00:00:00Z&to=2027-04-01T00:00:00Z");
  const before = await summary();

  ctx.clock.set("2027-05-30T12:00:00Z");
  await runUntilIdle(ctx);
  expect(await tablesOf(ctx, "0301")).toHaveLength(4);
  const former = async (): Promise<unknown> => (await api("GET", "/recipients/never/export")).otherAddresses;
  expect(await former()).toEqual(["once@example.com"]);
  ctx.clock.set("2027-06-02T12:00:00Z");
  await runUntilIdle(ctx);
  expect(await tablesOf(ctx, "0301")).toEqual([]);
  // Its one send went out on the 20th.
  expect(await tablesOf(ctx, "0302")).toHaveLength(4);

  await api("POST", "/analytics/rebuild");
  expect(await summary()).toEqual(before);
  expect(await api("GET", `/campaigns/${id}`)).toMatchObject({
    counts: { sent: 1 },
    progress: { reached: 1 },
  });
  await api("GET", `/campaigns/${id}/report`);
  for (const path of [`/deliveries/${delivery.id}`, `/notifications/${guests}`, `/campaigns/${id}/export`]) {
    const { status, body } = await shop.request("GET", `/api/v1${path}`);
    expect([status, body.error.message]).toEqual([404, expect.stringContaining("after 90 days")]);
  }
  expect(await api("GET", `/recipients/u_1/why-not?campaign=${id}`)).toMatchObject({
    verdict: "no_longer_kept",
  });
  const count = async (condition: object): Promise<number> =>
    (await api("POST", "/segments/preview", { filter: { all: [condition] } })).count;
  expect(await count({ field: "received", op: "exists" })).toBe(3);
  for (const field of ["received", "opened", "clicked"])
    expect(await count({ field, op: "in", value: [id] })).toBe(1);
  expect(await api("GET", "/recipients/u_1/export")).toMatchObject({
    deliveries: [],
    inbox: [{ title: "Hello" }],
    lastSentAt: expect.stringContaining("2027-03-01"),
    lastClickedAt: expect.stringContaining("2027-03-01"),
  });
  expect(await ctx.db.query(sql`select email from belfry.recipients where guest`)).toEqual([
    { email: "reader@example.com" },
  ]);
  expect(
    await ctx.db.query(sql`select from belfry.engagements union all select from belfry.campaign_chunks`),
  ).toEqual([]);
  expect((await api("GET", "/suppressions")).data).toHaveLength(1);

  for (const kept of [mail, resend.received.find(({ to }) => to === "reader@example.com")!]) {
    const link = /\/u\/[\w.-]+/.exec(JSON.stringify(await resend.read(kept)))![0];
    await shop.request("POST", link, "List-Unsubscribe=One-Click", {
      "content-type": "application/x-www-form-urlencoded",
    });
  }
  expect(await ctx.db.query(sql`select address from belfry.marketing_opt_outs`)).toContainEqual({
    address: "reader@example.com",
  });
  expect(await api("GET", "/recipients/u_1/preferences")).toMatchObject({ allMarketing: false });

  // By then the ledger has no notification at all.
  ctx.clock.set("2027-06-25T12:00:00Z");
  await runUntilIdle(ctx);
  expect(await former()).toEqual([]);
});

it("spares days with work left, finishes an interrupted drop, and accepts after a long downtime", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  await shop.provider("mail", startResend);
  await api("PATCH", "/settings", { retentionDays: 7 });
  await api("PUT", "/lists/all", { name: "All" });
  await shop.send(person(1), { sendAt: "2027-03-30T00:00:00Z" });
  await api("PUT", "/lists/all/members/u_1", {});
  ctx.clock.set("2027-03-02T12:00:00Z");
  await runUntilIdle(ctx);
  const id = await shop.campaign();
  await api("POST", `/campaigns/${id}/start`);
  await api("POST", `/campaigns/${id}/pause`);
  ctx.clock.set("2027-03-03T12:00:00Z");
  await runUntilIdle(ctx);
  await shop.sendNow(person(2));
  ctx.clock.set("2027-03-04T12:00:00Z");
  await runUntilIdle(ctx);
  await shop.send(person(3), { channels: ["sms"], expiresAt: "2027-03-30T00:00:00Z" });
  await shop.provider("sms", startTwilio);
  await api("POST", "/operations/pause", { provider: "sms" });
  await runUntilIdle(ctx);

  // A detach waits for this reader, and is cut off while it does.
  const [reader, detacher] = [await ctx.pool.connect(), await ctx.pool.connect()];
  await reader.query("begin; select from belfry.deliveries");
  const { rows } = await detacher.query("select pg_backend_pid() as pid");
  const detach = detacher
    .query("alter table belfry.deliveries detach partition belfry.deliveries_20270303 concurrently")
    .catch(() => {});
  await expect.poll(() => tablesOf(ctx, "0303")).toContain("detaching");
  await ctx.db.query(sql`select pg_cancel_backend(${rows[0].pid})`);
  await detach;
  await reader.query("commit");
  for (const client of [reader, detacher]) client.release();

  ctx.clock.set("2027-03-20T12:00:00Z");
  const late = await shop.sendNow(person(4));
  expect(await shop.delivery(late)).toMatchObject({ state: "sent" });
  const days = await Promise.all(["0301", "0302", "0303", "0304", "0305"].map((day) => tablesOf(ctx, day)));
  expect(days.map((tables) => tables.length)).toEqual([4, 4, 0, 4, 0]);
});
