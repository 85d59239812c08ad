import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, it } from "vitest";
import { openShop, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { ascending, descending } from "#server/platform/db/pagination.ts";
import { sql } from "#server/platform/db/sql.ts";
import { conditionsOf, deliveryCondition, deliveryFilterSchema } from "./filter.ts";
import { findDeliveries, type Position } from "./scan.ts";

const start = Date.parse("2027-02-26T00:00:00Z");
const minute = 60_000;

/** Deliveries over three days, in clumps that share a time. Every seventh was made a day after its intent. */
async function seed({ ctx, api }: Shop): Promise<void> {
  for (const n of [1, 2, 3])
    await api("PUT", `/recipients/u_${n}`, { email: `p${n}@example.com`, name: `=P${n}` });
  await ctx.db.query(
    sql`select belfry.ensure_partitions(${new Date(start - 86_400_000)}, ${ctx.clock.now()})`,
  );
  await ctx.db.query(sql`
    with made as (
      select n, at, belfry.first_id_at(at - (n % 7 = 0)::int * interval '1 day') + n as id,
        (select min(id) from belfry.templates) + n % 3 as template_id
      from generate_series(1, 600) n,
        lateral (select ${new Date(start)}::timestamptz + n / 3 * interval '20 min 0.000123 s' as at) t
    ), intents as (
      insert into belfry.notifications (id, state, lane, template_id, data, trace_id, source, created_at)
      select id, 'dispatched', 'standard', template_id, '{}', md5(n::text), 'api', at from made
    )
    insert into belfry.deliveries
      (notification_id, recipient_id, created_at, due_at, expires_at, channel, lane, state, reason, template_id, address, locale)
    select id, case when n % 50 = 0 then 3 else 1 + n % 2 end, at, at, at, (array['email', 'sms'])[1 + n % 5 / 4]::belfry.channel,
      'standard', (case when n % 97 = 0 then 'bounced' when n % 4 = 0 then 'sent' else 'delivered' end)::belfry.delivery_state,
      case when n % 97 = 0 then 'hard_bounce' end, template_id, 'p@' || (array['gmail.com', 'b.example'])[1 + n % 11 / 10],
      (array['en', 'fr'])[1 + n % 13 / 12]
    from made`);
}

const time = fc.integer({ min: -100, max: 4200 }).map((n) => new Date(start + n * minute).toISOString());
const filters = fc.record(
  {
    state: fc.constantFrom("bounced", "sent,bounced", "delivered", "unknown"),
    channel: fc.constantFrom("email", "sms"),
    template: fc.constantFrom("order", "news", "missing"),
    recipient: fc.constantFrom("u_1", "u_3"),
    campaign: fc.constant("-"),
    locale: fc.constantFrom("fr", "-"),
    domain: fc.constantFrom("gmail.com", "b.example", "other", "-"),
    from: time,
    to: time,
  },
  { requiredKeys: [] },
);

it("pages through exactly the matches, newest or oldest first, however early each page stops", async () => {
  const shop = await openShop();
  const { db } = shop.ctx;
  await seed(shop);
  await runUntilIdle(shop.ctx);

  const property = fc.asyncProperty(
    filters.chain((all) =>
      fc.subarray(Object.entries(all), { maxLength: Math.min(3, Object.keys(all).length) }),
    ),
    fc.integer({ min: 20, max: 200 }),
    fc.integer({ min: 30, max: 250 }),
    fc.constantFrom(ascending, descending),
    async (entries, limit, rowsPerStep, direction) => {
      const filter = deliveryFilterSchema.parse(Object.fromEntries(entries));
      const expected = await db.query<{ id: number }>(sql`
        select id from belfry.deliveries d where ${await deliveryCondition(shop.ctx, filter)}
        order by created_at ${direction.order}, notification_id ${direction.order}, id ${direction.order}`);
      const conditions = await conditionsOf(shop.ctx, filter);
      const found: number[] = [];
      let cursor: Position | undefined;
      do {
        const page = { from: filter.from, to: filter.to, direction, cursor, limit };
        const { keys, next } = await findDeliveries(db, conditions, page, { rowsPerStep, budgetMs: 0 });
        expect(keys.length).toBeLessThanOrEqual(limit);
        found.push(...keys.map(({ id }) => id));
        cursor = next;
      } while (cursor);
      expect(found).toEqual(expected.map(({ id }) => id));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 70 });

  // The projection spares it every quarter hour that has none.
  const rare = await conditionsOf(shop.ctx, { state: ["bounced"] });
  const onePage = await findDeliveries(db, rare, { limit: 50 }, { rowsPerStep: 30, budgetMs: 0 });
  expect(onePage).toMatchObject({ keys: { length: 6 }, next: undefined });

  expect((await shop.deliveries("domain=other")).map(({ id }) => id)).toEqual(
    (await shop.deliveries("domain=@B.example")).map(({ id }) => id),
  );
  expect(await shop.deliveries("locale=FR")).toHaveLength(46);

  const { body } = await shop.request("GET", "/api/v1/deliveries/export?state=Bounced, unknown");
  const rows = parse<Record<string, string>>(body, { columns: true, bom: true });
  expect(rows.map(({ ID }) => ID)).toEqual((await shop.deliveries("state=bounced")).map(({ id }) => id));
  expect(rows[0]).toMatchObject({ Reason: "hard_bounce", "Recipient name": "'=P1" });
  expect((await shop.request("GET", "/api/v1/deliveries/export?state=lost")).status).toBe(422);
});
