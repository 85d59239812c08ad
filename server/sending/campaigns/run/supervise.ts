import { countsByCampaign } from "#server/ledger/deliveries/counts.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Chore } from "#server/platform/runtime/queue.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { causeToPause, pauseFor, troubleOf } from "./pause.ts";
import { requestDecision } from "./jobs.ts";
import { wake } from "./launch.ts";
import { readTotals, takeSample, type Totals } from "./totals.ts";
import { type Campaign, findCampaigns, lockCampaign } from "../plan/store.ts";

/** Everyone in its audience has a delivery; or it is a series past its last occurrence, whose runs have ended. */
const hasNothingToProduce = sql`
  case when c.started_at is null
    then not exists (select from belfry.campaigns run where run.series_id = c.id and run.ended_at is null)
    else c.streams is not null
      and not exists (select from belfry.campaign_cursors where campaign_id = c.id and produced_at is null)
      and not exists (select from belfry.backlog where campaign_id = c.id and recipient_ids is not null)
  end`;

const produced = sql`select id from belfry.campaigns c where state = 'sending' and ${hasNothingToProduce}`;
const replayed = sql`
  select id from belfry.campaigns
  where state = 'finished' and id in (select campaign_id from belfry.backlog where campaign_id is not null)`;
const underWay = sql`state = 'sending' and started_at is not null`;
const watched = (now: Date): Sql => sql`(${underWay}) or sample_at <= ${now}`;

async function finishCampaigns(ctx: Ctx): Promise<void> {
  for (const { id } of await ctx.db.query<{ id: number }>(produced)) {
    const counts = (await countsByCampaign(ctx.db, [id])).get(id);
    if (counts && counts.queued + counts.sending > 0) continue;
    const now = ctx.clock.now();
    await ctx.db.query(sql`
      update belfry.campaigns set state = 'finished', ended_at = ${now},
        sample_at = case when started_at is not null then ${now}::timestamptz end
      where id = ${id} and state = 'sending'`);
  }
}

/** A finished campaign whose dead letters are replayed is sending again. Its earlier troubles are old news. */
async function reopenCampaigns(ctx: Ctx): Promise<void> {
  for (const { id } of await ctx.db.query<{ id: number }>(replayed)) {
    const forgiven = troubleOf((await readTotals(ctx.db, [id]))(id));
    await ctx.db.query(sql`
      update belfry.campaigns set state = 'sending', ended_at = null, forgiven = ${JSON.stringify(forgiven)}
      where id = ${id} and state = 'finished'`);
  }
}

/** Each step commits with the job for the next. This is for a job that failed, or a queue that was not restored. */
async function reviveCampaigns(ctx: Ctx): Promise<void> {
  for (const { id, plan, decision } of await findCampaigns(ctx.db, underWay)) {
    await wake(ctx, ctx.db, id);
    if (plan.abTest && !decision) await requestDecision(ctx, ctx.db, id);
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
      const [isProduced] = await findCampaigns(tx, sql`id = ${id} and ${hasNothingToProduce}`);
      // With nobody left to spare, a pause would only keep it from finishing.
      if (!cause || (isProduced && totalsOf(id).counts.queued === 0)) return;
      await pauseFor(ctx, tx, campaign, cause.reason, cause.message);
      // Its next run would go to the same people, and its runs are seen only under it.
      if (series) await pauseFor(ctx, tx, series, cause.reason, `In "${name}", ${cause.message}`);
    });
  }
}

/** Pauses the campaigns that go wrong, and adds to their charts. */
async function watchCampaigns(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now();
  const campaigns = await findCampaigns(ctx.db, watched(now));
  if (campaigns.length === 0) return;
  const ids = campaigns.map(({ id }) => id);
  const totalsOf = await readTotals(ctx.db, ids);
  await pauseIfTroubled(ctx, campaigns, totalsOf);
  for (const campaign of campaigns) {
    if (campaign.sampleAt && campaign.sampleAt <= now)
      await takeSample(ctx, ctx.db, campaign, totalsOf(campaign.id));
  }
}

export const supervision: Record<string, Chore> = {
  finishCampaigns: {
    everyMs: 250,
    due: () => sql`nullif(exists (${produced}), false)`,
    run: finishCampaigns,
  },
  watchCampaigns: {
    everyMs: 1000,
    due: (now) => sql`exists (select from belfry.campaigns where ${watched(now)})`,
    run: watchCampaigns,
  },
  reopenCampaigns: { everyMs: 1000, due: () => sql`exists (${replayed})`, run: reopenCampaigns },
  reviveCampaigns: { everyMs: 30_000, run: reviveCampaigns },
};
