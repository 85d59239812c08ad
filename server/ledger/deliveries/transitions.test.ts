import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { loadDeliveries } from "../backlog/load.ts";
import { firstIdAt } from "./partitions.ts";
import { transition } from "./transitions.ts";

it("reads only a batch's own rows, in a large partition that Postgres has never analysed", async () => {
  const ctx = await testContext();
  const now = ctx.clock.now();
  const rowsRead = await ctx.db.transaction(async (tx) => {
    const keys = await tx.query<DeliveryKey>(sql`
      with created as (
        insert into belfry.deliveries
          (notification_id, recipient_id, channel, lane, state, template_id, created_at, due_at, expires_at)
        select ${firstIdAt(now)}, generate_series(1, 30000), 'email', 'promotional', 'queued', 1, ${now}, ${now}, ${now}
        returning notification_id, id
      ) select * from created where id % 100 = 0`);
    expect(await loadDeliveries(tx, keys)).toHaveLength(300);
    const moves = keys.map((key) => ({ key, set: { batchId: 1 } }));
    expect(await transition(tx, "claim", moves)).toHaveLength(300);
    expect(await transition(tx, "fail", moves, 2)).toEqual([]);
    const read = sql`select sum(seq_tup_read + idx_tup_fetch) as n from pg_stat_xact_user_tables where relname like 'deliveries%'`;
    return (await tx.one<{ n: number }>(read)).n;
  });
  expect(rowsRead).toBeLessThanOrEqual(3 * 300);
});
