import { z } from "zod";
import type { AnyContent } from "#server/channels/messages/channel.ts";
import { type Channel, channelDefinitions, type Lane, lanes } from "#server/channels/registry.ts";
import { countSegments } from "#server/channels/sms/segments.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { prepared, type Queryable, sql } from "#server/platform/db/sql.ts";
import { noInput, timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { smsLimitFor } from "./shares.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";

function dayOf(time: number): number {
  return Math.floor(time / dayMs);
}

export function budgetRenewsAt(now: number): number {
  return (dayOf(now) + 1) * dayMs;
}

/**
 * Takes from today's budget for as many of `costs` as fit, in order, and returns how many. It commits on its own,
 * so a campaign never holds a lock that a code needs, and a crash can only leave too much counted.
 */
export async function spendSegments(
  ctx: Ctx,
  { lane, dailyBudget, now }: { lane: Lane; dailyBudget: number; now: number },
  costs: number[],
): Promise<number> {
  let total = 0;
  const totals = costs.map((cost) => (total += cost));
  const day = dayOf(now);
  const limit = smsLimitFor(lane, dailyBudget);
  const { fitting } = await ctx.db.one<{ fitting: number }>(
    prepared(sql`
    with today as (
      select case when day < ${day} then 0 else segments end as segments,
        case when day < ${day} then '{}' else wanted end as wanted
      from belfry.sms_spending for update
    ), judged as (
      select count(*) filter (where segments + cost <= ${limit}) as fitting,
        max(segments + cost) filter (where segments + cost <= ${limit}) as reached,
        min(segments + cost) filter (where segments + cost > ${limit}) as missed
      from today, unnest(${totals}::int[]) as cost
    )
    update belfry.sms_spending set day = greatest(day, ${day}), segments = coalesce(reached, today.segments),
      wanted = today.wanted || jsonb_strip_nulls(jsonb_build_object(${lane}::text, missed))
    from today, judged returning fitting`),
  );
  return fitting;
}

/** Gives back what a provider certainly did not take. */
export async function refundSegments(db: Queryable, segments: number, spentAt: number): Promise<void> {
  await db.query(sql`
    update belfry.sms_spending set segments = greatest(0, segments - ${segments}) where day = ${dayOf(spentAt)}`);
}

export const smsUsageSchema = z.object({
  dailyBudget: z.number(),
  usedToday: z.number(),
  stoppedLanes: z.array(laneSchema).describe("Those that have no room left today."),
  renewsAt: timestampSchema,
});
export type SmsUsage = z.output<typeof smsUsageSchema>;

export async function readSmsUsage(ctx: Ctx, dailyBudget: number): Promise<SmsUsage> {
  const now = ctx.clock.now().getTime();
  const [today] = await ctx.db.query<{ segments: number; wanted: Partial<Record<Lane, number>> }>(
    sql`select segments, wanted from belfry.sms_spending where day >= ${dayOf(now)}`,
  );
  const usedToday = today?.segments ?? 0;
  return {
    dailyBudget,
    usedToday,
    stoppedLanes: lanes.filter(
      (lane) => Math.max(usedToday + 1, today?.wanted[lane] ?? 0) > smsLimitFor(lane, dailyBudget),
    ),
    renewsAt: new Date(budgetRenewsAt(now)).toISOString(),
  };
}

/** 0 on a channel that is not billed by the segment. */
export function billedSegments(channel: Channel, content: AnyContent): number {
  return channelDefinitions[channel].billedBySegment ? countSegments(content.body ?? "") : 0;
}

export const getSmsUsage = operation({
  permission: "read",
  input: noInput,
  output: smsUsageSchema,
  run: async (ctx) => readSmsUsage(ctx, (await readSettings(ctx.db)).sms.dailyBudget),
});
