import { noCounts, type StateCounts } from "#server/ledger/deliveries/counts.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { Channel } from "#server/channels/registry.ts";
import { type EngagementKind, engagementKinds } from "../plan/vocabulary.ts";

export interface Totals {
  counts: StateCounts;
  /** The denominator of open and click rates. */
  emailsSent: number;
  engagement: Record<EngagementKind, number>;
}

function noTotals(): Totals {
  const engagement = Object.fromEntries(engagementKinds.map((kind) => [kind, 0])) as Totals["engagement"];
  return { counts: noCounts(), emailsSent: 0, engagement };
}

/** What a provider accepted and has not refused since. */
export function sentOf(counts: StateCounts): number {
  return counts.sent + counts.delivered;
}

/** Pairs each of `ids`, as `owner`, with itself and with each of its runs. */
function withOwners(ids: number[]): Sql {
  return sql`(
    select id as owner, id as campaign_id from unnest(${ids}::int[]) id
    union all select series_id, id from belfry.campaigns where series_id = any(${ids})) owners`;
}

/** Gives the totals of any of `ids`. A recurring campaign's are those of all its runs. */
export async function readTotals(db: Queryable, ids: number[]): Promise<(id: number) => Totals> {
  const totals = new Map(ids.map((id) => [id, noTotals()]));
  const totalsOf = (id: number): Totals => totals.get(id) ?? noTotals();
  if (ids.length === 0) return totalsOf;

  const states = await db.query<{ owner: number; channel: Channel; state: DeliveryState; count: number }>(sql`
    select owner, channel, state, sum(count) as count from ${withOwners(ids)}
    join belfry.delivery_counts using (campaign_id) group by 1, 2, 3`);
  for (const { owner, channel, state, count } of states) {
    totalsOf(owner).counts[state] += count;
    if (channel === "email" && (state === "sent" || state === "delivered"))
      totalsOf(owner).emailsSent += count;
  }
  const engagement = await db.query<{ owner: number; kind: EngagementKind; count: number }>(sql`
    select owner, kind, sum(count) as count from ${withOwners(ids)}
    join belfry.engagement_counts using (campaign_id) group by 1, 2`);
  for (const { owner, kind, count } of engagement) totalsOf(owner).engagement[kind] = count;
  return totalsOf;
}
