import { expect, it } from "vitest";
import { openShop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { sql } from "#server/platform/db/sql.ts";

it("finds the deliveries of everyone who matches, however many people do", async () => {
  const shop = await openShop();
  await addPeople(shop.ctx, "acme", 150);
  await addPeople(shop.ctx, "other", 1);
  for (const id of ["acme-1", "acme-150", "other-1"]) await shop.send(id);
  await runUntilIdle(shop.ctx);
  const found = await shop.deliveries("q=acme");
  expect(found.map(({ recipientId }) => recipientId).toSorted()).toEqual(["acme-1", "acme-150"]);

  await shop.ctx.db.query(
    sql`update belfry.recipients set phone = '+14155550132' where external_id like 'acme-%'`,
  );
  expect(await shop.deliveries("q=%2B14155550132")).toHaveLength(2);
});
