// An erasure locks out no send, so work that was under way may write of the person just after it. This removes that,
// and does the scans that are too slow for a request, once for many erasures.
import { firstIdAt } from "#server/ledger/deliveries/partitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { eraseAddresses } from "./erase-addresses.ts";
import { eraseDraftImports } from "./erase-imports.ts";
import { eraseMessages, eraseSends } from "./erase-messages.ts";
import { hashAddress } from "#server/audience/consent/erased-addresses.ts";
import { isSendTo } from "./holdings.ts";
import { erasing } from "./statements.ts";

const delayMs = hourMs;
/** A send that raced an erasure was accepted this near to it, whichever host's clock said so. */
const raceMs = 5 * minuteMs;
const peopleAtOnce = 20_000;

export function dueErasures(ctx: Ctx): Sql {
  return sql`
    select former_id, at from belfry.recent_erasures where at <= ${new Date(ctx.clock.now().getTime() - delayMs)}
    order by at limit ${peopleAtOnce}`;
}

/** The erasure may have taken such a send's deliveries, and then nothing points at it. */
async function eraseRacingSends(db: Queryable, ids: number[], first: Date, last: Date): Promise<void> {
  const [from, to] = [new Date(first.getTime() - raceMs), new Date(last.getTime() + raceMs)];
  await eraseSends(
    db,
    sql`id between ${firstIdAt(from)} and ${firstIdAt(to)} and recipient_id = any(${ids}::bigint[])`,
  );
}

/** Such as a message that was on its way, and bounced. */
async function eraseLateSuppressions(ctx: Ctx, ids: number[], since: Date): Promise<void> {
  const recent = await ctx.db.query<{ address: string }>(
    sql`select distinct address from belfry.suppressions where created_at >= ${since}`,
  );
  const byHash = new Map(recent.map(({ address }) => [hashAddress(ctx, address), address]));
  const erased = await ctx.db.query<{ hash: string; formerId: number }>(sql`
    select hash, former_id from belfry.erased_addresses
    where former_id = any(${ids}) and successor_id is null and hash = any(${[...byHash.keys()]}::text[])`);
  const late = erased.map(({ hash, formerId }) => ({ address: byHash.get(hash) as string, formerId }));
  await ctx.db.transaction((tx) => eraseAddresses(ctx, tx, late));
}

export async function finishErasures(ctx: Ctx): Promise<void> {
  const due = await ctx.db.query<{ formerId: number; at: Date }>(dueErasures(ctx));
  const [first, last] = [due[0], due.at(-1)];
  if (!first || !last) return;
  const ids = due.map(({ formerId }) => formerId);
  await ctx.db.transaction((tx) => eraseMessages(tx, ids, isSendTo(ctx, ids)));
  await eraseRacingSends(ctx.db, ids, first.at, last.at);
  await eraseLateSuppressions(ctx, ids, first.at);
  for (const statement of erasing("inSecondPass", ids)) await ctx.db.query(statement);
  await eraseDraftImports(ctx, ids, last.at);
  await ctx.db.query(sql`delete from belfry.recent_erasures where former_id = any(${ids})`);
}
