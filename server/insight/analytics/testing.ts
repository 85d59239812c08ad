import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import { foldCounts } from "./fold.ts";
import { rollUpTallies } from "./roll-up.ts";

export interface Seed {
  at?: string | Date;
  /** When its intent was accepted, if earlier. */
  acceptedAt?: string | Date;
  channel?: Channel;
  lane?: Lane;
  state?: DeliveryState;
  campaign?: number;
  address?: string;
  latency?: number;
  deliveredAfter?: number;
}

/** Writes the ledger, whose triggers feed the projection. */
export async function record(ctx: TestCtx, seeds: Seed[]): Promise<DeliveryKey[]> {
  const rows = seeds.map(({ at = ctx.clock.now(), acceptedAt = at, ...seed }) => ({
    channel: "email",
    lane: "standard",
    state: "sent",
    at,
    acceptedAt,
    ...seed,
  }));
  const given = sql`json_to_recordset(${JSON.stringify(rows)}) as seed(
    at timestamptz, "acceptedAt" timestamptz, channel belfry.channel, lane belfry.lane, state belfry.delivery_state,
    campaign int, address text, latency int, "deliveredAfter" int)`;
  await ctx.db.query(sql`
    select belfry.ensure_partitions(at, at) from (select distinct unnest(array[at, "acceptedAt"]) at from ${given}) times`);
  return ctx.db.query(sql`
    with seed as (select *, belfry.next_notification_id("acceptedAt") as id from ${given}), intents as (
      insert into belfry.notifications (id, state, lane, data, trace_id, source, created_at)
      select id, 'dispatched', lane, '{}', '', 'api', "acceptedAt" from seed
    )
    insert into belfry.deliveries (notification_id, recipient_id, created_at, due_at, expires_at, channel, lane, state,
      template_id, campaign_id, address, latency_ms, delivered_at)
    select id, 1, at, at, at, channel, lane, state, 1, campaign, address, latency, at + "deliveredAfter" * interval '1 ms'
    from seed returning notification_id, id`);
}

/** Does what the worker's chores would. */
export async function settle(ctx: TestCtx): Promise<void> {
  await foldCounts(ctx);
  await rollUpTallies(ctx);
}
