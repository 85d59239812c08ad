import fc from "fast-check";
import { expect, it } from "vitest";
import { type DeliveryKey, formatDeliveryId } from "#server/channels/messages/ids.ts";
import { applyProviderEvents } from "#server/providers/reports/provider-events.ts";
import { type Move, transition } from "#server/ledger/deliveries/transitions.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { foldCounts } from "./fold.ts";
import { rebuildAnalytics } from "./rebuild.ts";
import { rollUpTallies } from "./roll-up.ts";
import { getSummary } from "./summary.ts";
import { record, settle } from "./testing.ts";

/** Over a month's end, and a day's in each of the zones below. */
const times = [
  "2027-02-28T18:20:00Z",
  "2027-02-28T23:10:00Z",
  "2027-03-01T04:59:00Z",
  "2027-03-01T11:00:00Z",
];
const periods = [
  { from: "2027-01-01T00:00:00Z", to: "2027-05-01T00:00:00Z" },
  { from: "2027-02-26T18:30:00Z", to: "2027-03-01T05:00:00Z" },
  { from: "2027-02-28T23:00:00Z", to: "2027-03-01T11:15:00Z" },
];
const groupings = ["channel,lane,provider", "campaign", "locale", "domain", "campaign,locale,domain"];
const kinds = ["opened", "clicked", "complained"] as const;

interface Row extends DeliveryKey, Record<string, unknown> {
  createdAt: Date;
  state: string;
  reason: string | null;
  happened: string[];
}

/** The ledger, read without anything that the projection uses. */
function readLedger(ctx: TestCtx): Promise<Row[]> {
  return ctx.db.query(sql`
    select notification_id, d.id, d.created_at, d.channel, lane, state, reason, p.key as provider, campaign_id as campaign, locale,
      case when d.channel <> 'email' or address is null then null
        when address like '%@gmail.com' then 'gmail.com' else 'other' end as domain,
      array(select type from belfry.delivery_events where delivery_id = d.id) as happened
    from belfry.deliveries d left join belfry.providers p on p.id = provider_id`);
}

type Count = [name: string, count: number];

function tally(entries: Count[]): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const [name, count] of entries) totals[name] = (totals[name] ?? 0) + count;
  return Object.fromEntries(Object.entries(totals).filter(([, count]) => count !== 0));
}

const tallyOf = (names: string[]): Record<string, number> => tally(names.map((name) => [name, 1]));

function measuresOf({ state, reason, happened }: Row): string[] {
  const had = kinds.filter(
    (kind) => happened.includes(kind) || (kind === "opened" && happened.includes("clicked")),
  );
  return [state, ...had, ...(state === "suppressed" ? [String(reason)] : [])];
}

async function expectToMatch(ctx: TestCtx, ledger: Row[]): Promise<void> {
  for (const [index, groupBy] of groupings.entries()) {
    const headings = (of: object): string =>
      groupBy
        .split(",")
        .map((name) => Reflect.get(of, name))
        .join();
    for (const period of [periods[0]!, periods[1 + (index % 2)]!]) {
      const within = ledger.filter(
        ({ createdAt }) => createdAt >= new Date(period.from) && createdAt < new Date(period.to),
      );
      const { data } = await getSummary(ctx, { ...period, groupBy });
      const projected = data.flatMap(({ counts, suppressed, opened, clicked, complained, ...group }) =>
        Object.entries({ ...counts, ...suppressed, opened, clicked, complained }).map(
          ([name, count]): Count => [`${headings(group)} ${name}`, count],
        ),
      );
      const expected = within.flatMap((row) => measuresOf(row).map((name) => `${headings(row)} ${name}`));
      expect(tally(projected)).toEqual(tallyOf(expected));
    }
  }
  const counters = await ctx.db.query<{ name: string; count: number }>(sql`
    select state::text as name, count from belfry.delivery_counts union all select kind::text, count from belfry.engagement_counts`);
  const counted = ledger.flatMap((row) => measuresOf(row).filter((name) => name !== row.reason));
  expect(tally(counters.map(({ name, count }) => [name, count]))).toEqual(tallyOf(counted));
}

/** Runs `work` in a process that dies just before its `nth` commit. */
async function crashing(
  ctx: TestCtx,
  nth: number,
  work: (doomed: TestCtx) => Promise<unknown>,
): Promise<void> {
  const crash = new Error("killed");
  let commits = 0;
  const transaction: TestCtx["db"]["transaction"] = (steps) =>
    ctx.db.transaction(async (tx) => {
      const result = await steps(tx);
      if (++commits === nth) throw crash;
      return result;
    });
  await work({ ...ctx, db: { ...ctx.db, transaction } }).catch((error: unknown) => expect(error).toBe(crash));
}

async function empty(ctx: TestCtx, tables: string[]): Promise<void> {
  for (const table of tables) await ctx.db.query(sql`delete from belfry.${raw(table)}`);
}
const projection = ["count_deltas", "folded_counts", "tally_deltas", "tallies"];

const seed = fc.record({
  at: fc.constantFrom(...times),
  channel: fc.constantFrom("email" as const, "email" as const, "sms" as const),
  campaign: fc.constantFrom(undefined, 1, 2),
});
const some = fc.uniqueArray(fc.nat(5), { minLength: 1 });
const claims = fc.record({
  claim: some,
  providerId: fc.constantFrom(2, 3),
  locale: fc.constantFrom("en", "fr"),
  address: fc.constantFrom("a@gmail.com", "b@rare.example"),
});
const moveName = fc.constantFrom("accept", "retry", "fail", "doubt", "suppress", "cancel", "replay");
const type = fc.constantFrom("accepted", "delivered", "bounced", "failed", ...kinds);
const chore = fc.constantFrom("fold", "fold", "rollUp", "rollUp", "rebuild");
const action = fc.oneof(
  { weight: 3, arbitrary: claims },
  { weight: 4, arbitrary: fc.record({ move: some, name: moveName }) },
  { weight: 5, arbitrary: fc.record({ report: some, type, key: fc.constantFrom("first", "second") }) },
  { weight: 4, arbitrary: fc.record({ chore }) },
  { weight: 1, arbitrary: fc.record({ zone: fc.constantFrom("UTC", "Asia/Kolkata", "America/New_York") }) },
  { weight: 1, arbitrary: fc.record({ erase: fc.nat(5) }) },
);
type Action = typeof action extends fc.Arbitrary<infer Value> ? Value : never;

function perform(ctx: TestCtx, keys: DeliveryKey[], step: Action): Promise<unknown> {
  const pick = (places: number[]): DeliveryKey[] => places.map((place) => keys[place]!);
  function move(
    name: Parameters<typeof transition>[1],
    places: number[],
    set: Move["set"],
  ): Promise<unknown> {
    const moves = pick(places).map((key) => ({ key, set }));
    return ctx.db.transaction((tx) => transition(tx, name, moves));
  }
  if ("claim" in step) {
    const { claim, ...set } = step;
    return move("claim", claim, set);
  }
  if ("move" in step)
    return move(step.name, step.move, step.name === "suppress" ? { reason: "opted_out" } : { latencyMs: 20 });
  if ("report" in step) {
    const event = { type: step.type, key: step.type + step.key, at: ctx.clock.now() };
    const events = pick(step.report).map((key) => ({ ...event, deliveryId: formatDeliveryId(key) }));
    return applyProviderEvents(ctx, 2, events);
  }
  if ("zone" in step) return updateSettings(ctx, { timeZone: step.zone });
  if ("erase" in step) return Promise.resolve();
  return step.chore === "rebuild"
    ? rebuildAnalytics(ctx, {})
    : (step.chore === "fold" ? foldCounts : rollUpTallies)(ctx);
}

it("equals the ledger under repeated, reordered and racing events, crashes and erasure, and after a rebuild", async () => {
  const ctx = await testContext();
  const turn = fc.record({ step: action, diesAt: fc.constantFrom(0, 0, 0, 0, 1, 2) });
  const rounds = fc.array(fc.array(turn, { minLength: 1, maxLength: 3 }), { minLength: 8, maxLength: 14 });
  await fc.assert(
    fc.asyncProperty(fc.array(seed, { minLength: 6, maxLength: 6 }), rounds, async (seeds, script) => {
      await empty(ctx, ["deliveries", "deleted_counts", ...projection]);
      const keys = await record(
        ctx,
        seeds.map((one) => ({ ...one, acceptedAt: times[0], state: "queued" })),
      );
      const erased: Row[] = [];
      for (const together of script) {
        await Promise.all(
          together.map(({ step, diesAt }) => crashing(ctx, diesAt, (doomed) => perform(doomed, keys, step))),
        );
        for (const { step } of together) {
          if (!("erase" in step)) continue;
          const { id } = keys[step.erase]!;
          erased.push(...(await readLedger(ctx)).filter((row) => row.id === id));
          await ctx.db.query(sql`delete from belfry.deliveries where id = ${id}`);
        }
      }
      const ledger = [...(await readLedger(ctx)), ...erased];
      await expectToMatch(ctx, ledger);
      await settle(ctx);
      const before = await getSummary(ctx, periods[0]!);

      await empty(ctx, projection);
      expect(await rebuildAnalytics(ctx, {})).toMatchObject({ deliveries: 6 });
      await expectToMatch(ctx, ledger);
      expect(await getSummary(ctx, periods[0]!)).toEqual(before);
    }),
    { seed: 7, numRuns: 12 },
  );
});

it("keeps the totals of dropped days through a rebuild, and mends the others", async () => {
  const ctx = await testContext();
  const [old, kept] = ["2027-02-10T09:00:00Z", "2027-02-11T09:00:00Z"];
  await record(ctx, [{ at: old }, { acceptedAt: old, at: kept }, { at: kept }, { acceptedAt: kept }]);
  await settle(ctx);
  // What retention must do: a delivery made after its partition's day is deleted first, so that it stays counted.
  await ctx.db.query(sql`
    delete from belfry.deliveries
    where notification_id < belfry.first_id_at('2027-02-11 00:00Z') and created_at >= '2027-02-11 00:00Z'`);
  await ctx.db.query(sql`drop table belfry.deliveries_20270210`);
  await ctx.db.query(
    sql`update belfry.tallies set counts = '{99}' where grain = 'month' or bucket >= ${kept}`,
  );

  expect(await rebuildAnalytics(ctx, {})).toEqual({ from: "2027-02-11T00:00:00.000Z", deliveries: 3 });
  const { data } = await getSummary(ctx, { from: "2027-01-01T00:00:00Z", groupBy: "" });
  expect(data).toMatchObject([{ counts: { sent: 4 } }]);
});
