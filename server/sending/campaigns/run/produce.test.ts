import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { runUntilIdle, testWorker } from "#worker/testing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { getCampaign, updateCampaign } from "../manage/campaigns.ts";
import { snapshotAudience } from "./launch.ts";
import { produce } from "./produce.ts";
import { chunkSize } from "../plan/snapshot.ts";
import { pauseCampaign, resumeCampaign } from "../manage/steering.ts";
import { addPeople, testShop } from "../testing.ts";

class Crash extends Error {}

/** A process that dies after so many statements of a transaction, or just before it commits. */
function crashing(ctx: Ctx, statements: number): Ctx {
  let left = statements;
  const transaction: Ctx["db"]["transaction"] = (work) =>
    ctx.db.transaction(async (tx) => {
      const query: Queryable["query"] = (statement) =>
        left-- > 0 ? tx.query(statement) : Promise.reject(new Crash());
      await work({ ...tx, query });
      throw new Crash();
    });
  return { ...ctx, db: { ...ctx.db, transaction } };
}

const moves = fc.oneof(
  fc.record({ move: fc.constantFrom("pause" as const, "resume" as const, "race" as const) }),
  fc.record({
    move: fc.constant("rate" as const),
    rate: fc.option(fc.integer({ min: 1, max: 12 }), { freq: 8 }),
  }),
  fc.record({ move: fc.constant("crash" as const), statements: fc.nat(10) }),
  {
    weight: 2,
    arbitrary: fc.record({ move: fc.constant("work" as const), ms: fc.nat(1500), jobs: fc.nat(4) }),
  },
);

it("reaches everyone exactly once under any order of pause, resume, rate change, race and crash", async () => {
  const people = Array.from({ length: 30 }, (_, index) => ({
    timeZone: index % 3 ? "Asia/Tokyo" : undefined,
  }));
  const { ctx, start, inboxes } = await testShop(people);
  await updateSettings(ctx, { caps: [] });
  const worker = await testWorker(ctx);

  await fc.assert(
    fc.asyncProperty(fc.array(moves, { minLength: 6, maxLength: 14 }), async (steps) => {
      const before = inboxes().length;
      const { id } = await start({ ratePerSecond: 4, burst: 3 });
      const cursor = { campaignId: id, channel: "email" } as const;
      let sentAtPause: number | undefined;

      for (const step of steps) {
        if (step.move === "pause") {
          await Promise.all([produce(ctx, cursor), pauseCampaign(ctx, { id })]);
          await worker.drain();
          sentAtPause ??= inboxes().length;
        } else if (step.move === "resume") {
          await resumeCampaign(ctx, { id });
          sentAtPause = undefined;
        } else if (step.move === "rate") {
          await updateCampaign(ctx, { id, ratePerSecond: step.rate });
        } else if (step.move === "race") {
          await Promise.all(
            [1, 2, 3].map(() => snapshotAudience(ctx, cursor).then(() => produce(ctx, cursor))),
          );
        } else if (step.move === "crash") {
          await expect(snapshotAudience(crashing(ctx, step.statements), cursor)).rejects.toThrow(Crash);
          await expect(produce(crashing(ctx, step.statements), cursor)).rejects.toThrow(Crash);
        } else if (step.move === "work") {
          ctx.clock.advance(step.ms);
          for (let job = 0; job < step.jobs; job++) await worker.runNextJob();
        }
        expect(inboxes()).toHaveLength(sentAtPause ?? inboxes().length);
      }

      await updateCampaign(ctx, { id, ratePerSecond: null });
      await resumeCampaign(ctx, { id });
      await runUntilIdle(ctx);
      expect(new Set(inboxes().slice(before)).size).toBe(people.length);
      expect(inboxes()).toHaveLength(before + people.length);
      expect(await getCampaign(ctx, { id })).toMatchObject({
        state: "finished",
        progress: { reached: people.length, erased: 0 },
      });
    }),
    { seed: 6, numRuns: 10, endOnFailure: true },
  );
});

it("lets no producer overtake a pause that waits for another", async () => {
  const { ctx, start } = await testShop(3);
  const content = {
    en: { email: { subject: "Sale", html: "<p>Sale</p>" }, sms: { body: "Sale" } },
  };
  await putTemplate(ctx, { key: "both", category: "marketing", content });
  const { id: campaignId } = await start({ template: "both" });
  await snapshotAudience(ctx, { campaignId });
  const untilWaiting = (count: number): Promise<void> =>
    vi.waitFor(async () => {
      const waiting = await ctx.db.query(sql`
        select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`);
      expect(waiting).toHaveLength(count);
    }, 7000);

  const others: Promise<unknown>[] = [];
  const transaction: Ctx["db"]["transaction"] = (work) =>
    ctx.db.transaction(async (tx) => {
      const result = await work(tx);
      others.push(pauseCampaign(ctx, { id: campaignId }));
      await untilWaiting(1);
      others.push(produce(ctx, { campaignId, channel: "sms" }));
      await untilWaiting(2);
      return result;
    });
  await produce({ ...ctx, db: { ...ctx.db, transaction } }, { campaignId, channel: "email" });
  await Promise.all(others);
  expect((await getCampaign(ctx, { id: campaignId })).state).toBe("paused");
});

it("crosses the edges of chunks and cohorts without a repeat or a gap", async () => {
  const { ctx, start } = await testShop(0);
  const size = 2 * chunkSize + 100;
  const people = Array.from({ length: size }, (_, index) => ({
    email: null,
    timeZone: index % 2 ? "Asia/Tokyo" : undefined,
  }));
  await addPeople(ctx, "all", people);
  const campaign = await start({ ratePerSecond: 333, burst: 333 });
  for (let second = 0; second < size / 333; second++) {
    await runUntilIdle(ctx);
    ctx.clock.advance({ seconds: 1 });
  }
  expect(await ctx.db.query(sql`select count(distinct recipient_id) from belfry.deliveries`)).toEqual([
    { count: size },
  ]);
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "finished",
    progress: { reached: size, erased: 0 },
  });
});
