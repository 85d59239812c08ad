import { awaitsDelivery } from "#server/ledger/backlog/campaign.ts";
import { rememberingSeries } from "#server/sending/campaigns/plan/audience.ts";
import { capacitiesFor } from "#server/sending/campaigns/plan/capacity.ts";
import { findLeavers } from "#server/ledger/rules/leavers.ts";
import { forecastsOf } from "#server/sending/campaigns/run/progress.ts";
import { chunkSize } from "#server/sending/campaigns/plan/snapshot.ts";
import { type Campaign, readCursors } from "#server/sending/campaigns/plan/store.ts";
import type { Cohort } from "#server/sending/campaigns/plan/cohorts.ts";
import { selectDeliveries } from "#server/ledger/deliveries/views.ts";
import type { TimeWords } from "#server/ledger/deliveries/words.ts";
import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { areDropped } from "#server/ledger/deliveries/partitions.ts";
import { type StoredRecipient, testAudience } from "./audience-tests.ts";
import { whyOutside } from "./outside-audience.ts";
import { accountOfAll, explainAll, type Finding } from "./verdict.ts";

interface Place {
  cohort: Cohort;
  /** How many of the cohort go before them. */
  position: number;
}

async function placeIn(db: Queryable, campaign: Campaign, recipientId: number): Promise<Place | undefined> {
  const [found] = await db.query<{ key: string; position: number }>(sql`
    select stream as key, number * ${chunkSize} + array_position(recipient_ids, ${recipientId}::bigint) - 1 as position
    from belfry.campaign_chunks
    where campaign_id = ${campaign.id} and not rehearsal and ${recipientId} = any(recipient_ids) limit 1`);
  const cohort = campaign.cohorts?.find(({ key }) => key === found?.key);
  return found && cohort && { cohort, position: found.position };
}

/** By the forecast that gives the campaign its time left. */
async function turnOf(
  ctx: Ctx,
  campaign: Campaign,
  { cohort, position }: Place,
): Promise<number | undefined> {
  const [cursors, providers] = await Promise.all([
    readCursors(ctx.db, [campaign.id]),
    watchProviders(ctx.db),
  ]);
  const capacities = capacitiesFor(providers, campaign.content?.category);
  const around = { now: ctx.clock.now().getTime(), cursors, capacities, currentRate: null };
  const times = forecastsOf(campaign, around)
    .flatMap(({ stretches }) => stretches)
    .filter((one) => one.stream === cohort.key && position >= one.first && position < one.first + one.count)
    .map(({ from, to, first, count }) => from + ((to - from) * (position - first + 1)) / count);
  return times.length > 0 ? Math.min(...times) : undefined;
}

async function whyNotYet(ctx: Ctx, campaign: Campaign, place: Place, at: TimeWords): Promise<Finding> {
  const start = "Not sent yet: they are in the audience, and";
  const verdict = "not_reached_yet";
  if (campaign.state === "paused") {
    const nextStep = `Resume the campaign. ${campaign.pause?.message ?? ""}`.trim();
    return { verdict, explanation: `${start} the campaign was paused before it reached them.`, nextStep };
  }
  const awaitsWinner = place.cohort.opensAt === undefined;
  if (awaitsWinner && campaign.plan.abTest?.winnerBy === "hand") {
    const explanation = `${start} they get it once the team has chosen between its versions.`;
    return { verdict, explanation, nextStep: "Choose the A/B test's winner, on the campaign's page." };
  }
  const turn = await turnOf(ctx, campaign, place);
  const cause = awaitsWinner
    ? "they get it once its versions have been tested"
    : "the campaign has not reached them";
  return {
    verdict,
    explanation: `${start} ${cause}.${turn === undefined ? "" : ` Their turn should come ${at(turn, "roughly")}.`}`,
    nextStep: "Nothing: it goes by itself.",
    expectedAt: turn === undefined ? null : new Date(turn).toISOString(),
  };
}

function noLongerKept(explanation: string): Finding {
  const nextStep = "The campaign's totals are all that is left of it.";
  return { verdict: "no_longer_kept", explanation, nextStep };
}

function whyCancelled({ endedAt, updatedAt }: Campaign, at: TimeWords): Finding {
  return {
    verdict: "cancelled",
    explanation: `Not sent: the campaign was cancelled ${at(endedAt ?? updatedAt)}, before it reached them.`,
    nextStep: "Nothing more of it will be sent. Duplicate the campaign to send it after all.",
  };
}

function whyNotStarted({ state, startsAt, pause }: Campaign, at: TimeWords): Finding {
  const verdict = "not_started";
  if (state === "draft")
    return {
      verdict,
      explanation: "Not sent: the campaign has not been started.",
      nextStep: "It is still a draft.",
    };
  if (state === "paused") {
    const nextStep = `Resume the campaign. ${pause?.message ?? ""}`.trim();
    return { verdict, explanation: "Not sent yet: the campaign was paused before it began.", nextStep };
  }
  const isAhead = state === "scheduled" && startsAt;
  return {
    verdict,
    explanation: `Not sent yet: the campaign ${isAhead ? `starts ${at(startsAt)}` : "is just starting"}.`,
    nextStep: "Its audience is fixed when it starts. Check below that they are in it.",
    expectedAt: isAhead ? startsAt.toISOString() : null,
  };
}

async function whyInAudience(
  ctx: Ctx,
  campaign: Campaign,
  recipientId: number,
  place: Place,
  at: TimeWords,
): Promise<Finding> {
  if (place.cohort.part === "held_out") {
    return {
      verdict: "held_out",
      explanation: `Not sent: they are among the ${campaign.plan.holdOutPercent}% of the audience who were left out at random, to measure the campaign's effect.`,
      nextStep: "Nothing is wrong. Sending it to them anyway would blur that comparison.",
    };
  }
  const cursors = await readCursors(ctx.db, [campaign.id]);
  const isPassed = cursors.some(({ positions }) => place.position < (positions[place.cohort.key] ?? 0));
  if (isPassed && !(await awaitsDelivery(ctx.db, campaign.id, recipientId))) {
    return noLongerKept("The campaign reached them, but the record of their message is no longer kept.");
  }
  return campaign.state === "cancelled" ? whyCancelled(campaign, at) : whyNotYet(ctx, campaign, place, at);
}

async function hadEarlierRun(db: Queryable, campaign: Campaign, recipientId: number): Promise<boolean> {
  const rows = await db.query(sql`
    select from belfry.series_members where series_id = ${rememberingSeries(campaign) ?? null} and recipient_id = ${recipientId}`);
  return rows.length > 0;
}

export async function whyNotCampaign(
  ctx: Ctx,
  person: StoredRecipient,
  campaign: Campaign,
  at: TimeWords,
): Promise<Finding> {
  const { db } = ctx;
  const readTheirs = async (): Promise<Finding | undefined> => {
    const rows = await selectDeliveries(
      db,
      sql`where recipient_id = ${person.rowId} and notification_id = any(${campaign.notificationIds}::bigint[])`,
    );
    const deliveries = await explainAll(ctx, rows, at);
    return deliveries[0] && { ...accountOfAll(deliveries), verdict: "has_delivery", deliveries };
  };
  const theirs = await readTheirs();
  if (theirs) return theirs;
  if (await areDropped(ctx, campaign.notificationIds)) {
    return noLongerKept(
      "This campaign is past retention, so its audience and its messages are no longer kept.",
    );
  }

  const place = campaign.cohorts ? await placeIn(db, campaign, person.rowId) : undefined;
  if (place) {
    const finding = await whyInAudience(ctx, campaign, person.rowId, place, at);
    const isAhead = finding.verdict === "not_reached_yet";
    if (isAhead && (await findLeavers(ctx, db, campaign.id, [person.rowId])).size > 0) {
      return {
        verdict: "not_in_audience",
        explanation: "Not sent, and it will not be: they left the campaign's list after it had started.",
        nextStep: "If they join the list again before their turn comes, they get it.",
        audience: await testAudience(ctx, person, campaign.plan.audience),
      };
    }
    // The campaign may have reached them this very moment.
    return (finding.verdict === "no_longer_kept" && (await readTheirs())) || finding;
  }
  const audience = await testAudience(ctx, person, campaign.plan.audience);
  if (!campaign.cohorts) {
    const hasEnded = campaign.state === "cancelled" || campaign.state === "finished";
    return { ...(hasEnded ? whyCancelled(campaign, at) : whyNotStarted(campaign, at)), audience };
  }
  const hadIt = await hadEarlierRun(db, campaign, person.rowId);
  return { ...whyOutside({ person, campaign, audience, hadIt, at }), audience };
}
