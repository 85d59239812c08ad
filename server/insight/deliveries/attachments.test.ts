import { randomBytes } from "node:crypto";
import { expect, it } from "vitest";
import { selectDeliveries } from "#server/ledger/deliveries/views.ts";
import { sql } from "#server/platform/db/sql.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { selectNotifications } from "./notifications.ts";

const attachments = [{ filename: "invoice.pdf", content: randomBytes(100_000).toString("base64") }];

/** Postgres keeps large values in a table of their own, and counts its reads. */
const largeValueReads = sql`
  select sum(pg_stat_get_xact_blocks_fetched(reltoastrelid))::int as reads from pg_class
  where oid in (select relid from pg_partition_tree('belfry.notifications')) and reltoastrelid <> 0`;

it("lists notifications and deliveries without reading their attachments", async () => {
  const shop = await openShop();
  await shop.sendNow({ email: "guest@example.com" }, { email: { attachments } });
  await shop.ctx.db.transaction(async (tx) => {
    const reads = async (): Promise<number> => (await tx.one<{ reads: number }>(largeValueReads)).reads;
    const before = await reads();
    expect(await selectNotifications(tx, sql`limit 10`)).toMatchObject([{ template: "order" }]);
    expect(await selectDeliveries(tx, sql`limit 10`)).toMatchObject([
      { currentAddress: "guest@example.com" },
    ]);
    expect(await reads()).toBe(before);
    await tx.query(sql`select options -> 'address' from belfry.notifications`);
    expect(await reads()).toBeGreaterThan(before);
  });
});

it("shows a redirected email with its copies and its attachments' names", async () => {
  const shop = await openShop();
  const id = await shop.sendNow(person(1), {
    address: { email: "other@example.com" },
    email: { attachments, cc: "boss@example.com" },
  });
  expect(await shop.delivery(id)).toMatchObject({
    currentAddress: "other@example.com",
    redirected: true,
    content: { attachments: ["invoice.pdf"], cc: ["boss@example.com"] },
  });
});
