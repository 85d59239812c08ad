import fc from "fast-check";
import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { mostNamedDomains, nameCommonDomains } from "./domains.ts";
import { exportAnalytics } from "./report.ts";
import { rebuildAnalytics } from "./rebuild.ts";
import { getSummary, getVolume } from "./summary.ts";
import { record, settle } from "./testing.ts";

it("narrows to a period or a campaign, and groups as asked", async () => {
  const ctx = await testContext();
  await ctx.db.query(sql`
    insert into belfry.campaigns (name, state, plan, seed, series_id, created_by, created_at, updated_at)
    select 'Weekly', 'finished', '{}', 1, series, '', now(), now() from unnest('{null,1}'::int[]) series`);
  await record(ctx, [
    { campaign: 2, lane: "promotional" },
    { channel: "sms" },
    { at: "2027-02-01T09:05:00Z" },
  ]);
  const sent = async (input: Parameters<typeof getSummary>[1]): Promise<unknown[]> =>
    (await getSummary(ctx, input)).data.map(({ channel, lane, counts }) => [channel, lane, counts.sent]);

  expect(await sent({ campaign: "2" })).toEqual([["email", "promotional", 1]]);
  expect(await sent({ campaign: 1 })).toEqual([["email", "promotional", 1]]);
  expect(await sent({ campaign: "-" })).toEqual([["sms", "standard", 1]]);
  expect(await sent({ groupBy: "" })).toEqual([[null, null, 2]]);
  expect(await sent({ groupBy: "Channel, channel", from: "2027-01-01T00:00:00Z" })).toEqual([
    ["email", null, 2],
    ["sms", null, 1],
  ]);
  expect(await sent({ groupBy: "lane", to: "2027-02-01T10:15:00+01:00" })).toEqual([[null, "standard", 1]]);
  await expect(sent({ groupBy: "colour" })).rejects.toMatchObject({ details: [{ field: "groupBy.0" }] });
  await expect(sent({ from: "2027-02-02T00:00:00Z", to: "2027-02-01T00:00:00Z" })).rejects.toMatchObject({
    details: [{ field: "to" }],
  });

  const csv = await (await exportAnalytics(ctx, { split: "campaign" })).text();
  expect(csv).toMatch(/^Campaign,Name,From,To,Deliveries,Deliveries before,Queued,/);
  expect(csv).toContain("2,Weekly,2027-02-23T00:00:00.000Z,2027-03-02T00:00:00.000Z,1,0,");
});

it("gives percentiles within 5% of the exact ones, or a millisecond", async () => {
  const ctx = await testContext();
  const wait = fc.oneof(fc.nat(50), fc.nat(5000), fc.nat(2 ** 30 - 1));
  let day = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(wait, wait), { minLength: 1, maxLength: 300, size: "max" }),
      async (waits) => {
        const from = new Date(ctx.clock.now().getTime() + ++day * 900_000);
        const seeds = waits.map(([latency, more]) => ({
          at: from,
          state: "delivered" as const,
          latency,
          deliveredAfter: latency + more,
        }));
        // Half from the tallies, and half still on their way there.
        await record(ctx, seeds.slice(0, seeds.length / 2));
        await settle(ctx);
        await record(ctx, seeds.slice(seeds.length / 2));

        const period = { from: from.toISOString(), to: new Date(from.getTime() + 1).toISOString() };
        const group = (await getSummary(ctx, period)).data[0]!;
        for (const [figures, field] of [
          [group.latencyMs, "latency"],
          [group.deliveredLatencyMs, "deliveredAfter"],
        ] as const) {
          const sorted = seeds.map((seed) => seed[field]).toSorted((a, b) => a - b);
          for (const percent of [50, 99] as const) {
            const exact = sorted[Math.ceil((sorted.length * percent) / 100) - 1]!;
            expect(Math.abs(figures[`p${percent}`]! - exact)).toBeLessThanOrEqual(Math.max(1, exact * 0.05));
          }
        }
      },
    ),
    { seed: 1, numRuns: 20 },
  );
});

it("draws days in the workspace's zone, across a clock change and with no gaps", async () => {
  const ctx = await testContext({ now: "2027-03-29T12:00:00Z" });
  await record(ctx, [
    { at: "2027-03-26T22:59:00Z" },
    { at: "2027-03-28T21:59:00Z" },
    { at: "2027-03-28T22:00:00Z" },
    {},
  ]);
  await settle(ctx);
  await updateSettings(ctx, { timeZone: "Europe/Paris" });
  const draw = async (): Promise<unknown[]> =>
    (await getVolume(ctx, { from: "2027-03-27T00:00:00+01:00", step: "day" })).points.map(
      ({ at, counts }) => [at, counts.sent],
    );

  const days = [
    ["2027-03-26T23:00:00.000Z", 0],
    ["2027-03-27T23:00:00.000Z", 1],
    ["2027-03-28T22:00:00.000Z", 2],
  ];
  expect(await draw()).toEqual(days);
  await settle(ctx);
  expect(await draw()).toEqual(days);
  await expect(getVolume(ctx, { from: "2026-01-01T00:00:00Z", step: "hour" })).rejects.toMatchObject({
    details: [{ field: "step" }],
  });
});

it("names only common domains, and says from when", async () => {
  const ctx = await testContext();
  const addPeople = (count: number, domain: ReturnType<typeof sql>): Promise<unknown> =>
    ctx.db.query(sql`
      insert into belfry.recipients (email, created_at, updated_at)
      select 'p' || n || '@' || ${domain}, now(), now() from generate_series(1, ${count}::int) n`);
  const byDomain = async (): Promise<unknown[]> =>
    (await getSummary(ctx, { groupBy: "domain" })).data.map(({ domain, domainSince, counts }) => [
      domain,
      domainSince,
      counts.sent,
    ]);

  const companies = Array.from({ length: 500 }, (_, n) => ({ address: `a@firm${n}.example` }));
  await record(ctx, [
    ...companies,
    { address: "a@gmail.com" },
    { address: "a@acme.example" },
    { channel: "sms" },
  ]);
  await settle(ctx);
  await addPeople(3000, sql`case when n % 20 = 0 then 'acme.example' else 'firm' || n || '.example' end`);
  await nameCommonDomains(ctx);
  ctx.clock.advance({ minutes: 15 });
  await record(ctx, [{ address: "b@acme.example" }]);

  const split = [
    ["acme.example", "2027-03-01T12:15:00.000Z", 1],
    ["gmail.com", null, 1],
    ["other", null, 501],
    [null, null, 1],
  ];
  expect(await byDomain()).toEqual(split);
  await rebuildAnalytics(ctx, {});
  expect(await byDomain()).toEqual(split);
  expect((await getSummary(ctx, { domain: " @Gmail.com" })).data).toMatchObject([{ counts: { sent: 1 } }]);
  await expect(getSummary(ctx, { domain: "firm1.example" })).rejects.toThrow('counted under "other"');

  await ctx.db.query(sql`delete from belfry.recipients`);
  await addPeople(1400, sql`'big' || n % 70 || '.example'`);
  await nameCommonDomains(ctx);
  expect(await ctx.db.query(sql`select from belfry.named_domains`)).toHaveLength(mostNamedDomains);
});
