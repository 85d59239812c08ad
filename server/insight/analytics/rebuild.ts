import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput, timestampSchema } from "#server/platform/text/schemas.ts";
import { empty, sql } from "#server/platform/db/sql.ts";
import { ledgerDays, retentionLock } from "#server/ledger/deliveries/partitions.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { absorb, foldLock } from "./fold.ts";
import { regroup, rollUp, rollUpLock } from "./roll-up.ts";

/** A delivery may be made days after its intent, whose id places it. This spares most days a scan of all before. */
async function lowestIdsByDay(ctx: Ctx): Promise<Map<number, number>> {
  const rows = await ctx.db.query<{ day: Date; id: number }>(sql`
    select date_bin('1 day', created_at, timestamptz '2020-01-01 00:00Z') as day, min(notification_id) as id
    from belfry.deliveries group by 1`);
  return new Map(rows.map(({ day, id }) => [day.getTime(), id]));
}

/** Holds up the fold, and no send: what is committed meanwhile waits in `count_deltas`, and is added afterwards. */
function recountDay(ctx: Ctx, from: Date, lowestId: number | undefined): Promise<void> {
  const to = new Date(from.getTime() + dayMs);
  const ofDay = sql`bucket >= ${from} and bucket < ${to}`;
  return ctx.db.transaction(async (tx) => {
    await tx.query(sql`select pg_advisory_xact_lock(${retentionLock})`);
    // It may have been dropped since the rebuild began.
    if (!(await ledgerDays(tx)).some((day) => day.getTime() === from.getTime())) return;
    await tx.query(sql`select pg_advisory_xact_lock(${rollUpLock})`);
    await tx.query(sql`select pg_advisory_xact_lock(${foldLock})`);
    await tx.query(sql`set local work_mem = '64MB'`);
    await rollUp(tx);
    await tx.query(sql`delete from belfry.folded_counts where ${ofDay}`);
    await tx.query(sql`
      delete from belfry.tallies
      where grain = 'quarter' and cut = any(enum_range(null::belfry.tally_cut)) and timing = any('{t,f}') and ${ofDay}`);
    // One statement, so the deltas that it takes off are exactly those that its ledger already reflects.
    await absorb(
      tx,
      sql`
      select h.*, count(*) from belfry.deliveries d, belfry.headings_of(d) h
      where d.created_at >= ${from} and d.created_at < ${to}
        and d.notification_id < belfry.first_id_at(${new Date(to.getTime() + dayMs)})
        ${lowestId === undefined ? empty : sql`and d.notification_id >= ${lowestId}`}
      group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
      union all select * from belfry.deleted_counts where ${ofDay}
      union all select bucket, channel, lane, state, reason, provider_id, template_id, campaign_id, engaged, signals,
        locale, domain, sent_bin, delivered_bin, -count from belfry.count_deltas where ${ofDay}`,
    );
    await rollUp(tx, ["quarter"]);
  });
}

/** Counts everything again for as far back as the ledger goes. Earlier totals stay as they are. */
export const rebuildAnalytics = operation({
  permission: "operations:write",
  input: noInput,
  output: z.object({
    from: timestampSchema.nullable().describe("The start of the ledger."),
    deliveries: z.number().describe("How many are now counted from then on, erased ones included."),
  }),
  audit: { action: "analytics.rebuilt" },
  async run(ctx) {
    // Earlier days gain no more deliveries, so their lowest ids will hold.
    const settled = ctx.clock.now().getTime() - 2 * dayMs;
    const [days, lowestIds] = [await ledgerDays(ctx.db), await lowestIdsByDay(ctx)];
    for (const day of days) {
      const lowestId = lowestIds.get(day.getTime()) ?? Number.MAX_SAFE_INTEGER;
      await recountDay(ctx, day, day.getTime() < settled ? lowestId : undefined);
    }
    await ctx.db.transaction(async (tx) => {
      await tx.query(sql`select pg_advisory_xact_lock(${rollUpLock})`);
      await regroup(tx, (await readSettings(tx)).timeZone);
    });
    const { deliveries } = await ctx.db.one<{ deliveries: number }>(sql`
      select coalesce(sum(count), 0) as deliveries from belfry.delivery_counts where bucket >= ${days[0] ?? null}`);
    return { from: days[0]?.toISOString() ?? null, deliveries };
  },
});
