import { expect, it } from "vitest";
import { only, sql } from "#server/platform/db/sql.ts";
import { takeSnapshot } from "./snapshot.ts";
import { readCampaign } from "./store.ts";
import { addPeople, testShop } from "../testing.ts";

it("fixes a large audience that the planner knows nothing of, as straight after an import", async () => {
  const size = 20_000;
  const { ctx, draft } = await testShop(0);
  await ctx.db.query(sql`alter table belfry.recipients set (autovacuum_enabled = false)`);
  await ctx.db.query(sql`alter table belfry.list_members set (autovacuum_enabled = false)`);
  const people = Array.from({ length: size }, (_, index) => ({
    email: `reader${index % (size - 5)}@example.com`,
    phone: index < 3 ? "+447700900001" : undefined,
  }));
  await addPeople(ctx, "all", people);

  for (const oncePerPerson of [false, true]) {
    const { id } = await draft({ schedule: { type: "recurring", every: "day", oncePerPerson } });
    await ctx.db.transaction(async (tx) => {
      // A linear plan needs a hundredth of this, and a quadratic one several times as much.
      await tx.query(sql`set local statement_timeout = '25s'`);
      await takeSnapshot(ctx, tx, await readCampaign(tx, id), {
        channels: ["email", "sms"],
        rehearsal: false,
        startsAt: 0,
      });
    });
    const stored = await ctx.db.query(sql`
      select sum(cardinality(recipient_ids)) as people, sum(cardinality(email_duplicates)) as emails,
        sum(cardinality(sms_duplicates)) as phones
      from belfry.campaign_chunks where campaign_id = ${id}`);
    expect(only(stored)).toEqual({ people: size, emails: 5, phones: 2 });
  }
});
