import { z } from "zod";
import { channelOfRow } from "./backlog.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { channels, type Lane, lanes } from "#server/channels/registry.ts";

/** From accepted (for a campaign, from its drip) to the provider's call. */
export const laneTargetsMs: Record<Lane, number> = { critical: 100, standard: 1000, promotional: 300_000 };

export const depthSchema = z.object({
  lane: laneSchema,
  /** Null: intents that have not been fanned out yet. */
  channel: channelSchema.nullable(),
  /** Due now, and not yet claimed. */
  waiting: z.number(),
  /** Not due yet: retries, quiet hours, future sends and paused campaigns. */
  later: z.number(),
  sending: z.number(),
  /** How long the oldest of those waiting has been due, since any pause ended. */
  oldestWaitMs: z.number().nullable(),
});
export type Depth = z.output<typeof depthSchema>;

/** When the latest pause that held a row of `stream` ended. Waiting out a pause is not being behind. */
const resumedAt = sql`(
  select max(resumed_at) from belfry.resumptions r
  where (r.lane is null or r.lane = stream.lane) and (r.channel is null or r.channel::text = stream.channel))`;

function oldestWaitMs(now: Date): Sql {
  return sql`case when since is not null then
    greatest(0, ${now.getTime()}::bigint - belfry.ms(greatest(since, ${resumedAt}))) end`;
}

/** One entry for each lane's fan-out and each of its channels. */
export async function readDepths(ctx: Ctx): Promise<Depth[]> {
  const now = ctx.clock.now();
  const rows = await ctx.db.query<Depth>(sql`
    with stream as (
      select lane, nullif(step, 'fan-out') as channel,
        coalesce(sum(size) filter (where owner is null and due), 0) as waiting,
        coalesce(sum(size) filter (where owner is null and not due), 0) as later,
        coalesce(sum(size) filter (where owner is not null), 0) as sending,
        min(waiting_since) filter (where owner is null and due) as since
      from (
        select lane, ${channelOfRow} as step, owner, waiting_since, cardinality(notification_ids) as size,
          due_at <= ${now} and not exists (select from belfry.held_campaigns h where h.campaign_id = b.campaign_id) as due
        from belfry.backlog b
      ) b group by lane, step
    )
    select lane, channel, waiting, later, sending, ${oldestWaitMs(now)} as oldest_wait_ms from stream`);
  const idle = { waiting: 0, later: 0, sending: 0, oldestWaitMs: null };
  const depthOf = (lane: Lane, channel: Depth["channel"]): Depth =>
    rows.find((row) => row.lane === lane && row.channel === channel) ?? { lane, channel, ...idle };
  return lanes.flatMap((lane) => [null, ...channels].map((channel) => depthOf(lane, channel)));
}

/** Due work of one lane, channel and, where it has had to wait for a provider, kind of traffic. */
export interface Wait extends Pick<Depth, "lane" | "channel" | "waiting"> {
  traffic: string | null;
  oldestWaitMs: number;
}

/** The most urgent lane first. */
export function readWaits(ctx: Ctx): Promise<Wait[]> {
  const now = ctx.clock.now();
  return ctx.db.query<Wait>(sql`
    select lane, channel, traffic, waiting, ${oldestWaitMs(now)} as oldest_wait_ms from (
      select lane, nullif(${channelOfRow}, 'fan-out') as channel, traffic, sum(cardinality(notification_ids)) as waiting,
        min(waiting_since) as since
      from belfry.waiting_backlog where due_at <= ${now} group by lane, channel, traffic
    ) stream order by lane, oldest_wait_ms desc`);
}
