import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { areDropped } from "#server/ledger/deliveries/partitions.ts";
import { audienceCondition } from "#server/audience/segments/audience.ts";
import { type Campaign, findCampaigns } from "./store.ts";

type Audience = Pick<Campaign, "id" | "seriesId"> & {
  plan: Pick<Campaign["plan"], "audience" | "didNotOpen" | "schedule">;
};

async function didNotOpen(ctx: Ctx, db: Queryable, campaignId: number): Promise<Sql> {
  const [original] = await findCampaigns(db, sql`id = ${campaignId}`);
  if (!original?.content?.tracked.opens) {
    throw invalidField("didNotOpen", "Name a campaign that has sent email and counted its opens.");
  }
  if (await areDropped({ clock: ctx.clock, db }, original.notificationIds)) {
    throw invalidField(
      "didNotOpen",
      `Belfry no longer keeps the messages of “${original.name}”, so a follow-up would reach nobody. Use a segment of those who received it and did not open it.`,
    );
  }
  // `offset 0` keeps each look-up an index probe, whatever the planner believes of these tables.
  return sql`exists (
    select from belfry.deliveries d
    where d.recipient_id = r.id and d.notification_id = any(${original.notificationIds}) and d.channel = 'email'
      and d.state in ('sent', 'delivered')
      and not exists (
        select from belfry.engagements e
        where e.notification_id = d.notification_id and e.delivery_id = d.id and e.link = ''
          and e.kind in ('opened', 'complained', 'unsubscribed') offset 0)
    offset 0)`;
}

/** The series that remembers whom it has had, if the campaign is once per person. */
export function rememberingSeries({ id, seriesId, plan }: Audience): number | undefined {
  return plan.schedule.type === "recurring" && plan.schedule.oncePerPerson ? (seriesId ?? id) : undefined;
}

/** Who the campaign would go to if it started now, as a condition on `belfry.recipients r`. */
export async function membersOf(ctx: Ctx, db: Queryable, campaign: Audience): Promise<Sql> {
  const { plan } = campaign;
  let condition = await audienceCondition(ctx, db, plan.audience).catch((error: unknown) => {
    throw error instanceof BelfryError ? invalidField("audience", error.message) : error;
  });
  if (plan.didNotOpen) condition = sql`${condition} and ${await didNotOpen(ctx, db, plan.didNotOpen)}`;
  const seriesId = rememberingSeries(campaign);
  if (seriesId === undefined) return condition;
  return sql`${condition} and not exists (
    select from belfry.series_members had where had.series_id = ${seriesId} and had.recipient_id = r.id offset 0)`;
}

export async function countMembers(ctx: Ctx, db: Queryable, campaign: Audience): Promise<number> {
  const members = await membersOf(ctx, db, campaign);
  const counting = sql`select count(*) from belfry.recipients r where ${members}`;
  return (await db.one<{ count: number }>(counting)).count;
}
