import { expect, it, vi } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { byChannel } from "#server/channels/registry.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { shareInFlight } from "../batches/in-flight.ts";
import { createClaimant, Outlet } from "../batches/outlet.ts";
import { slowRenderings } from "../batches/slow-messages.ts";
import { createSender } from "../pipeline/sender.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range, sendOnce, type Shop } from "./testing.ts";

/** Notes each state in which a delivery is written, and returns how many deliveries took each path. */
async function watchWrites({ ctx }: Shop): Promise<() => Promise<object>> {
  await ctx.db.query(sql`create table public.writes (n serial, id bigint, state text)`);
  await ctx.db.query(
    raw(`create function public.note() returns trigger language plpgsql
      as 'begin insert into public.writes (id, state) values (new.id, new.state); return null; end'`),
  );
  await ctx.db.query(
    sql`create trigger note after insert or update on belfry.deliveries for each row execute function public.note()`,
  );
  return async () => {
    const rows = await ctx.db.query<{ path: string; count: number }>(sql`
      select path, count(*) from (select string_agg(state, ' ' order by n) as path from public.writes group by id) d group by 1`);
    return Object.fromEntries(rows.map(({ path, count }) => [path, count]));
  };
}

/** Starts a campaign to `size` people, and stops once the sender has been handed them. */
async function handedOver(shop: Shop, size: number): Promise<string> {
  await addPeople(
    shop.ctx,
    "all",
    range(size).map((n) => ({ email: person(n).email })),
  );
  const path = `/campaigns/${await shop.campaign()}`;
  await shop.api("POST", `${path}/start`);
  const worker = await testWorker(shop.ctx);
  const handed = sql`select from belfry.backlog where recipient_ids is not null`;
  while ((await shop.ctx.db.query(handed)).length === 0) expect(await worker.runNextJob()).toBe(true);
  return path;
}

/** Does `meanwhile` after a claim has read its members, and before it commits. */
function interrupted(ctx: Ctx, meanwhile: () => Promise<unknown>): Ctx {
  let transactions = 0;
  const transaction: Ctx["db"]["transaction"] = async (work) => {
    if (++transactions === 2) await meanwhile();
    return ctx.db.transaction(work);
  };
  return { ...ctx, db: { ...ctx.db, transaction } };
}

it("writes a delivery that can go now twice, and one that a rule stops once", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  const paths = await watchWrites(shop);
  await shop.api("POST", "/suppressions", { channel: "email", address: person(3).email });
  await shop.send(person("receipt"));
  await shop.send(person("code"), { template: "otp", data: { code: "1" } });
  await handedOver(shop, 700);
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  expect(await paths()).toEqual({ "sending sent": 701, suppressed: 1 });
});

it("queues nobody of a campaign that only waits for its provider's rate", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp, { ratePerSecond: 20 });
  const paths = await watchWrites(shop);
  await handedOver(shop, 100);
  await runFor(shop.ctx, { seconds: 8 }, { chores: 1 });
  expect(await paths()).toEqual({ "sending sent": 100 });
});

it.each([
  [undefined, 20],
  [2000, 100],
])("with a stated rate of %s, starts a campaign with a batch of %i", async (ratePerSecond, size) => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp, { ratePerSecond });
  const outlets = byChannel(() => new Outlet(shop.ctx, shareInFlight(1, () => 0)("promotional")));
  const claimant = await createClaimant(shop.ctx, "promotional", outlets);
  expect((await claimant.open("email", Infinity)).room).toBe(size);
});

it("lets no new send pass those that wait for the provider", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp, { ratePerSecond: 1 });
  for (const n of range(6)) {
    await shop.send(person(n));
    await shop.send(person(n + 100));
    await runUntilIdle(shop.ctx);
    shop.ctx.clock.advance({ seconds: 1 });
  }
  await runFor(shop.ctx, { seconds: 20 }, { chores: 1 });
  expect(smtp.received.map(({ to }) => to)).toEqual(
    range(6).flatMap((n) => [person(n).email, person(n + 100).email]),
  );
});

it("counts people as not yet reached until their deliveries are written", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  const path = await handedOver(shop, 5);
  await shop.api("POST", `${path}/pause`);
  await runUntilIdle(shop.ctx);
  expect(await shop.api("GET", path)).toMatchObject({
    state: "paused",
    progress: { reached: 0, notYetReached: 5, deliveriesToCome: 5 },
  });
  const [{ id }] = (await shop.api("GET", "/recipients")).data;
  const why = await shop.api(
    "GET",
    `/recipients/${encodeURIComponent(id)}/why-not?campaign=${path.split("/")[2]}`,
  );
  expect(why.verdict).toBe("not_reached_yet");

  await shop.api("POST", `${path}/resume`);
  await runUntilIdle(shop.ctx);
  await runUntilIdle(shop.ctx);
  expect(await shop.api("GET", path)).toMatchObject({
    state: "finished",
    progress: { reached: 5, notYetReached: 0 },
  });
});

it.each([
  { action: "pause", totals: {}, erased: 0 },
  { action: "cancel", totals: { cancelled: 5 }, erased: 0 },
  { action: "erase", totals: { sent: 4 }, erased: 1 },
])(
  "heeds a campaign's $action that comes while its messages are rendered",
  async ({ action, totals, erased }) => {
    const shop = await openShop();
    await shop.provider("mail", startSmtp, { dailyQuota: 100 });
    const path = await handedOver(shop, 5);
    const [{ id }] = (await shop.api("GET", "/recipients")).data;
    const meanwhile = (): Promise<unknown> =>
      action === "erase"
        ? shop.api("DELETE", `/recipients/${encodeURIComponent(id)}`)
        : shop.api("POST", `${path}/${action}`);
    const { id: workerId } = await testWorker(shop.ctx);
    await sendOnce(interrupted(shop.ctx, meanwhile), workerId, { lane: "promotional", step: "email" });
    await runUntilIdle(shop.ctx);

    expect(await shop.totals()).toEqual(totals);
    expect((await shop.api("GET", path)).progress.erased).toBe(erased);
    expect((await shop.api("GET", "/operations")).providers).toContainEqual(
      expect.objectContaining({ key: "mail", usedToday: totals.sent ?? 0 }),
    );
  },
);

it("sends nothing of a send that is cancelled while it is rendered, and still sends its neighbour", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.send(person(1), { cancelKey: "k" });
  await shop.send(person(2));
  const cancel = (): Promise<unknown> => shop.api("POST", "/notifications/cancel", { cancelKey: "k" });
  const { id: workerId } = await testWorker(shop.ctx);
  await sendOnce(interrupted(shop.ctx, cancel), workerId, { lane: "standard", step: "fan-out" });
  await runUntilIdle(shop.ctx);
  expect(smtp.received.map(({ to }) => to)).toEqual([person(2).email]);
});

it("gives back the quota of a message that loses its person's frequency slot to another claim", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp, { dailyQuota: 100 });
  await shop.send(person(1));
  const overtake = (): Promise<void> => shop.send(person(1)).then(() => runUntilIdle(shop.ctx));
  const { id: workerId } = await testWorker(shop.ctx);
  await sendOnce(interrupted(shop.ctx, overtake), workerId, { lane: "standard", step: "fan-out" });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 2 });
  expect((await shop.api("GET", "/operations")).providers).toMatchObject([{ usedToday: 2 }]);
});

it("frees what a dead worker had reserved before the clock was set back", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await runUntilIdle(shop.ctx);
  await shop.send(person(1));
  await shop.ctx.db.query(sql`update belfry.backlog set reserved_until = now() + interval '10 minutes'`);
  shop.ctx.clock.advance({ minutes: -10 });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 1 });
});

it("counts against a provider's quota no SMS that the budget stops", async () => {
  const shop = await openShop();
  await shop.provider("texts", startTwilio, { dailyQuota: 100 });
  await shop.api("PATCH", "/settings", { sms: { dailyBudget: 2 } });
  for (const n of range(5))
    await shop.send(person(n), { template: "otp", data: { code: "1" }, channels: ["sms"] });
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 2, suppressed: 3 });
  expect((await shop.api("GET", "/operations")).providers).toMatchObject([{ usedToday: 2 }]);
});

it("holds none of a stream's room while a slow message is rendered", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  const email = { subject: '{{ data.a | where_exp: "i", "data.b contains i" | size }}', html: "<p>Hi</p>" };
  await shop.api("PUT", "/templates/report", { category: "transactional", content: { en: { email } } });
  await shop.send(person(1), { template: "report", data: { a: range(11_000), b: range(11_000, 11_000) } });
  const { id: workerId } = await testWorker(shop.ctx);
  await sendOnce(shop.ctx, workerId, { lane: "standard", step: "fan-out" });

  const inFlight = shareInFlight(1, () => 0)("standard");
  const [idle, rooms] = [inFlight.room(), [] as number[]];
  const kept = slowRenderings(shop.ctx);
  const keep = kept.set.bind(kept);
  vi.spyOn(kept, "set").mockImplementation((key, value) => {
    rooms.push(inFlight.room());
    return keep(key, value);
  });
  const { signal } = new AbortController();
  const host = { leaseId: () => workerId, stopping: signal, abandon: signal, onRoom: () => {} };
  await createSender(shop.ctx, "standard", () => inFlight, host).send("email:slow");
  expect(rooms).toEqual([idle]);
});
