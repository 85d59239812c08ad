import fc from "fast-check";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { testWorker } from "#worker/testing.ts";
import { rebuildAnalytics } from "../analytics/rebuild.ts";
import { record, settle } from "../analytics/testing.ts";
import { firstIdAt, ledgerDays } from "#server/ledger/deliveries/partitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { deliveryStates } from "#server/ledger/deliveries/states.ts";
import { findRecipientId } from "#server/audience/people/identity.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { backfillCopyHashes } from "#server/ledger/deliveries/copies.ts";
import { erasePeople } from "./erase.ts";
import { applyRetention } from "./retention.ts";
import { finishErasures } from "./second-pass.ts";

type Totals = Record<string, number>;

async function totalsOf(ctx: Ctx): Promise<Totals> {
  const rows = await ctx.db.query<{ state: string; count: number }>(
    sql`select state, sum(count) as count from belfry.delivery_counts group by 1`,
  );
  const counted = (wanted: string): number => rows.find(({ state }) => state === wanted)?.count ?? 0;
  return Object.fromEntries(deliveryStates.map((state) => [state, counted(state)]));
}

it("keeps every total and everyone else's messages, in any order of sending and erasing", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  await shop.provider("mail", startSmtp);
  await shop.provider("sms", startTwilio);
  await shop.api("POST", "/operations/pause", { provider: "sms" });
  const worker = await testWorker(ctx);

  async function erase(id: number): Promise<void> {
    const read = (): Promise<{ recipientId: number; state: string }[]> =>
      ctx.db.query(sql`
        select recipient_id, id, state::text from belfry.deliveries
        union all select recipient_id, id, state::text from belfry.notifications order by 1, 2`);
    const [rows, totals] = [await read(), await totalsOf(ctx)];
    const waiting = rows.filter(({ recipientId, state }) => recipientId === id && state === "queued").length;
    await ctx.db.transaction((tx) => erasePeople(ctx, tx, [id]));
    expect(await read()).toEqual(rows.filter(({ recipientId }) => recipientId !== id));
    expect(await totalsOf(ctx)).toEqual({
      ...totals,
      queued: totals.queued! - waiting,
      cancelled: totals.cancelled! + waiting,
    });
  }

  const sends = [
    {},
    { channels: ["email", "sms"] },
    { template: "news" },
    { sendAt: "2027-03-09T00:00:00Z" },
  ];
  const step = fc.record({
    who: fc.nat(2),
    send: fc.constantFrom(...sends),
    work: fc.boolean(),
    settles: fc.boolean(),
    erased: fc.nat(5),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
      for (const { who, send, work, settles, erased } of steps) {
        await shop.send(person(who), send);
        if (work) await worker.drain();
        if (settles) await settle(ctx);
        const id = await findRecipientId(ctx.db, person(erased).id);
        if (id) await erase(id);
      }
      const totals = await totalsOf(ctx);
      ctx.clock.advance({ minutes: 61 });
      await finishErasures(ctx);
      await rebuildAnalytics(ctx, {});
      expect(await totalsOf(ctx)).toEqual(totals);
    }),
    { seed: 10, numRuns: 6 },
  );
  const { sent, cancelled } = await totalsOf(ctx);
  expect(Math.min(sent!, cancelled!)).toBeGreaterThan(0);
});

it("drops exactly the old days whose deliveries are all finished and old, and keeps every total", async () => {
  const ctx = await testContext({ now: "2027-03-01T00:00:00Z" });
  await updateSettings(ctx, { retentionDays: 7 });
  const delivery = fc.record({
    state: fc.constantFrom(...deliveryStates),
    daysLate: fc.constantFrom(0, 0, 0, 1, 3),
  });
  const days = fc.array(fc.array(delivery, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 3 });
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(days, fc.integer({ min: 8, max: 12 }), async (ledger, daysOn) => {
      const first = ctx.clock.now().getTime();
      const noonOf = (day: number): Date => new Date(first + (day + 0.5) * dayMs);
      const seeds = ledger.flatMap((deliveries, day) =>
        deliveries.map(({ state, daysLate }) => ({
          state,
          acceptedAt: noonOf(day),
          at: noonOf(day + daysLate),
        })),
      );
      await record(ctx, seeds);
      const totals = await totalsOf(ctx);
      ctx.clock.advance({ days: daysOn });
      await applyRetention(ctx, {}, new AbortController().signal);

      const kept = (await ledgerDays(ctx.db)).map((day) => (day.getTime() - first) / dayMs);
      for (const [day, deliveries] of ledger.entries()) {
        const isUnfinished = deliveries.some(({ state }) => state === "queued" || state === "sending");
        const isRecent = deliveries.some(({ daysLate }) => day + daysLate >= daysOn - 7);
        expect(kept.includes(day)).toBe(isUnfinished || isRecent);
        outcomes.add(isRecent ? "recent" : isUnfinished ? "unfinished" : "dropped");
      }
      expect(await totalsOf(ctx)).toEqual(totals);
      await rebuildAnalytics(ctx, {});
      expect(await totalsOf(ctx)).toEqual(totals);
    }),
    { seed: 10, numRuns: 5 },
  );
  expect(outcomes.size).toBe(3);
});

it("reads next to nothing of other people's rows, in either pass of an erasure", async () => {
  const ctx = await testContext();
  // A worker does this as it starts. Until it has, an erasure reads through what is older.
  await backfillCopyHashes(ctx);
  const size = 10_000;
  const now = ctx.clock.now();
  const earlier = new Date(now.getTime() - 3_600_000);
  await ctx.db.query(sql`
    with people as (
      insert into belfry.recipients (external_id, email, created_at, updated_at)
      select n, n || '@example.com', ${earlier}, ${earlier} from generate_series(1, ${size}) n
      returning id as person, email, ${firstIdAt(earlier)} + id as id
    ), intents as (
      insert into belfry.notifications (id, recipient_id, state, lane, data, trace_id, source, created_at)
      select id, person, 'dispatched', 'standard', '{}', '', 'api', ${earlier} from people
    )
    insert into belfry.deliveries
      (notification_id, id, recipient_id, address, created_at, due_at, expires_at, channel, lane, state, template_id)
    select id, person, person, email, ${earlier}, ${earlier}, ${earlier}, 'email', 'standard',
      (case when person % 2 = 0 then 'sent' else 'queued' end)::belfry.delivery_state, 1 from people`);
  await ctx.db.query(sql`
    insert into belfry.delivery_events (notification_id, delivery_id, at, type, detail)
    select notification_id, id, ${earlier}, 'clicked', '{"url": "https://shop.example/"}' from belfry.deliveries
    where id % 4 = 0`);

  await ctx.db.transaction(async (tx) => {
    const rowsRead = sql`
      select sum(pg_stat_get_xact_tuples_returned(oid)) as rows from pg_class where relnamespace = 'belfry'::regnamespace`;
    const readSoFar = async (): Promise<number> => (await tx.one<{ rows: number }>(rowsRead)).rows;
    const before = await readSoFar();
    await erasePeople(ctx, tx, range(4, 5000));
    ctx.clock.advance({ minutes: 61 });
    await finishErasures({ ...ctx, db: { ...tx, transaction: (work) => work(tx) } });
    expect((await readSoFar()) - before).toBeLessThan(size / 10);
  });
  const left = sql`
    select from belfry.deliveries where id = 5000 union all select from belfry.engagements where delivery_id = 5000`;
  expect(await ctx.db.query(left)).toEqual([]);
});
