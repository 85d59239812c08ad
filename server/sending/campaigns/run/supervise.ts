import { hasUnfinishedDeliveries } from "#server/ledger/backlog/campaign.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { causeToPause, troubleOf } from "./auto-pause.ts";
import { requestDecision, requestStart } from "./jobs.ts";
import { wake } from "./launch.ts";
import { pauseFor } from "./pause.ts";
import { takeSample } from "./samples.ts";
import { type Campaign, findCampaigns, lockCampaign } from "../plan/store.ts";
import { readTotals, type Totals } from "./totals.ts";

/** Everyone in its audience has a delivery; or it is a series past its last occurrence, whose runs have ended. */
const hasNothingToProduce = sql`
  case when c.started_at is null
    then not exists (select from belfry.campaigns run where run.series_id = c.id and run.ended_at is null)
    else c.streams is not null
      and not exists (select from belfry.campaign_cursors where campaign_id = c.id and produced_at is null)
  end`;

export async function finishCampaigns(ctx: Ctx): Promise<void> {
  const produced = await ctx.db.query<{ id: number }>(sql`
    select id from belfry.campaigns c where state = 'sending' and ${hasNothingToProduce}`);
  for (const { id } of produced) {
    if (await hasUnfinishedDeliveries(ctx.db, id)) continue;
    const now = ctx.clock.now();
    await ctx.db.query(sql`
      update belfry.campaigns set state = 'finished', ended_at = ${now},
        sample_at = case when started_at is not null then ${now}::timestamptz end
      where id = ${id} and state = 'sending'`);
  }
}

/** A finished campaign whose dead letters are replayed is sending again. Its earlier troubles are old news. */
export async function reopenCampaigns(ctx: Ctx): Promise<void> {
  const replayed = await ctx.db.query<{ id: number }>(sql`
    select id from belfry.campaigns
    where state = 'finished' and id in (select campaign_id from belfry.backlog where campaign_id is not null)`);
  for (const { id } of replayed) {
    const forgiven = troubleOf((await readTotals(ctx.db, [id]))(id));
    await ctx.db.query(sql`
      update belfry.campaigns set state = 'sending', ended_at = null, forgiven = ${JSON.stringify(forgiven)}
      where id = ${id} and state = 'finished'`);
  }
}

/** Each step commits with the job for the next. This is for a job that failed, or a queue that was not restored. */
export async function reviveCampaigns(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now();
  const campaigns = await findCampaigns(
    ctx.db,
    sql`(state = 'scheduled' and starts_at <= ${now}) or (state = 'sending' and started_at is not null)`,
  );
  for (const { id, state, plan, decision } of campaigns) {
    await (state === "scheduled" ? requestStart(ctx, ctx.db, id, now) : wake(ctx, ctx.db, id));
    if (state === "sending" && plan.abTest && !decision) await requestDecision(ctx, ctx.db, id);
  }
}

async function pauseIfTroubled(
  ctx: Ctx,
  campaigns: Campaign[],
  totalsOf: (id: number) => Totals,
): Promise<void> {
  const { autoPause } = await readSettings(ctx.db);
  for (const { id, name, seriesId, plan, state, forgiven } of campaigns) {
    const trouble = troubleOf(totalsOf(id));
    if (state !== "sending" || !plan.autoPause || !causeToPause(trouble, forgiven, autoPause)) continue;
    await ctx.db.transaction(async (tx) => {
      // The series first, as when a person steers it.
      const series = seriesId && (await lockCampaign(tx, seriesId));
      const campaign = await lockCampaign(tx, id);
      const cause = causeToPause(trouble, campaign.forgiven, autoPause);
      const [produced] = await findCampaigns(tx, sql`id = ${id} and ${hasNothingToProduce}`);
      // With nobody left to spare, a pause would only keep it from finishing.
      if (!cause || (produced && totalsOf(id).counts.queued === 0)) return;
      await pauseFor(ctx, tx, campaign, cause.reason, cause.message);
      // Its next run would go to the same people, and its runs are seen only under it.
      if (series) await pauseFor(ctx, tx, series, cause.reason, `In "${name}", ${cause.message}`);
    });
  }
}

/** Pauses the campaigns that go wrong, and adds to their charts. */
export async function watchCampaigns(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now();
  const campaigns = await findCampaigns(
    ctx.db,
    sql`(state = 'sending' and started_at is not null) or sample_at <= ${now}`,
  );
  if (campaigns.length === 0) return;
  const totalsOf = await readTotals(
    ctx.db,
    campaigns.map((campaign) => campaign.id),
  );
  await pauseIfTroubled(ctx, campaigns, totalsOf);
  for (const campaign of campaigns) {
    if (campaign.sampleAt && campaign.sampleAt <= now)
      await takeSample(ctx, ctx.db, campaign, totalsOf(campaign.id));
  }
}
