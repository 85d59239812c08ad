import { z } from "zod";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type DeliveryState, deliveryStates } from "./states.ts";

export const deliveryStateSchema = z.enum(deliveryStates);

/** A count for every delivery state. */
export const stateCountsSchema = z.record(deliveryStateSchema, z.number());

export type StateCounts = Record<DeliveryState, number>;

export function noCounts(): StateCounts {
  return Object.fromEntries(deliveryStates.map((state) => [state, 0])) as StateCounts;
}

/** Has an entry for every id given. */
export async function countsByCampaign(
  db: Queryable,
  campaignIds: number[],
): Promise<Map<number, StateCounts>> {
  const rows = await db.query<{ campaignId: number; state: DeliveryState; count: number }>(sql`
    select campaign_id, state, sum(count) as count from belfry.delivery_counts
    where campaign_id = any(${campaignIds}::int[]) group by campaign_id, state`);
  const counts = new Map(campaignIds.map((id) => [id, noCounts()]));
  for (const { campaignId, state, count } of rows)
    Object.assign(counts.get(campaignId) ?? {}, { [state]: count });
  return counts;
}
