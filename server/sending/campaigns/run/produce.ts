import { handToSender, waitingCount } from "#server/ledger/backlog/campaign.ts";
import { newDeliveries } from "#server/ledger/backlog/new-deliveries.ts";
import { writeOrMove } from "#server/ledger/deliveries/transitions.ts";
import { groupBy, sum } from "#server/platform/base/collections.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { watchProviders } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Channel } from "#server/channels/registry.ts";
import { capacitiesFor } from "../plan/capacity.ts";
import { type Pace, paceOf, refilledBy, spend, tokensAt, wholeTokens } from "../plan/drip.ts";
import { type CursorKey, longestLead, requestDecision, requestProduction } from "./jobs.ts";
import { graceMs } from "#server/platform/time/schedule.ts";
import { chunkSize, duplicatesIn, readChunks } from "../plan/snapshot.ts";
import {
  type Campaign,
  campaignColumns,
  type CampaignContent,
  changeCampaign,
  type Cursor,
  readCursors,
} from "../plan/store.ts";
import {
  type Cohort,
  dripOf,
  leftIn,
  openCohorts,
  type Positions,
  remaining,
  timetable,
} from "../plan/cohorts.ts";
import { campaignLane } from "../plan/vocabulary.ts";

type Running = Campaign & Cursor & { content: CampaignContent; cohorts: Cohort[] };

const shortestLead = 20;
/** The sender asks for more as it takes them. This only covers deliveries that leave some other way. */
const recheckMs = 5000;

/**
 * The most people who may wait for the sender: a few seconds of what the drip or the provider lets out.
 * So a provider that comes back from an outage meets no flood, and a change of rate is felt at once.
 */
function leadFor(pace: Pace, providerRate: number): number {
  const drip = Math.max(pace.burst, pace.rate * 2);
  return Math.ceil(Math.max(shortestLead, Math.min(longestLead, drip, providerRate * 5)));
}

/** Moves the positions on by up to `allowed` people, through the cohorts that are open now. */
function advance(run: Running, allowed: number, now: number): { positions: Positions; opensAt: number } {
  const spanOf = timetable(run.plan);
  const positions = { ...run.positions };
  let wanted = allowed;
  let opensAt = Infinity;
  for (const cohort of run.cohorts) {
    if (leftIn(cohort, positions) === 0) continue;
    const { opens } = spanOf(cohort, now);
    const count = opens > now ? 0 : Math.min(wanted, leftIn(cohort, positions));
    if (count > 0) positions[cohort.key] = (positions[cohort.key] ?? 0) + count;
    wanted -= count;
    if (leftIn(cohort, positions) > 0) opensAt = Math.min(opensAt, opens);
    if (opensAt <= now) break;
  }
  return { positions, opensAt };
}

interface Person {
  id: number;
  variant: number;
  duplicate: boolean;
}

async function peopleBetween(tx: Queryable, run: Running, to: Positions): Promise<Person[]> {
  const wanted = Object.entries(to).flatMap(([cohort, end]) => {
    const start = run.positions[cohort] ?? 0;
    const first = Math.floor(start / chunkSize);
    const length = end > start ? Math.ceil(end / chunkSize) - first : 0;
    return Array.from({ length }, (_, index) => ({ cohort, number: first + index }));
  });
  const stored = await readChunks(tx, { campaignId: run.id, rehearsal: false }, wanted);
  return stored.flatMap((chunk) => {
    const offset = chunk.number * chunkSize;
    const start = Math.max(0, (run.positions[chunk.cohort] ?? 0) - offset);
    const duplicates = duplicatesIn(chunk, run.channel);
    return chunk.recipientIds.slice(start, (to[chunk.cohort] ?? 0) - offset).map((id, index) => ({
      id,
      variant: chunk.variants?.[start + index] ?? run.decision?.winner ?? 0,
      duplicate: duplicates.has(id),
    }));
  });
}

/** Whoever has the address of someone before them needs no decision. Returns how many of those had been erased. */
async function handOver(ctx: Ctx, tx: Queryable, run: Running, people: Person[]): Promise<number> {
  let erased = 0;
  for (const [index, share] of groupBy(people, (person) => person.variant)) {
    const { templateId } = run.content.variants[index] as CampaignContent["variants"][number];
    const id = run.notificationIds[index] as number;
    const intent = { id, templateId, campaignId: run.id, lane: campaignLane, expiresAt: null } as const;
    const idsOf = (duplicate: boolean): number[] =>
      share.filter((one) => one.duplicate === duplicate).map((one) => one.id);
    await handToSender(ctx, tx, intent, run.channel, idsOf(false));

    const dueAt = ctx.clock.now().getTime();
    const wanted = idsOf(true).map((recipientId) => ({ intent, recipientId, dueAt, lifetimeSeconds: 0 }));
    const duplicates = await newDeliveries(ctx, tx, run.channel, wanted);
    const set = { reason: "duplicate_address" } as const;
    const moves = duplicates.map(({ delivery: key }) => ({ key, set }));
    await writeOrMove(tx, "suppress", moves);
    erased += wanted.length - duplicates.length;
  }
  return erased;
}

/**
 * A zone whose local time came and went during a pause or downtime gets it at that time the next day, not in the
 * night. A campaign that is not stopped takes a step every half minute at least.
 */
async function withMissedZonesPutOff(tx: Queryable, run: Running, now: number): Promise<Cohort[]> {
  const { id, plan, cohorts } = run;
  if (plan.schedule.type !== "local" || now - run.refilledAt.getTime() <= graceMs) return cohorts;
  const lastStep = Math.max(...(await readCursors(tx, [id])).map((cursor) => cursor.refilledAt.getTime()));
  const putOff = openCohorts(plan, cohorts, ({ opensAt = 0 }) => opensAt > lastStep, now);
  await changeCampaign(tx, id, sql`streams = ${JSON.stringify(putOff)}`);
  return putOff;
}

/** Not a shared lock: steps that overlap would pass it from one to the next, and keep a pause waiting for ever. */
async function lockRunning(tx: Queryable, id: number, channel: Channel): Promise<Running | undefined> {
  const [run] = await tx.query<Running>(sql`
    select ${campaignColumns}, k.* from belfry.campaigns c join belfry.campaign_cursors k on k.campaign_id = c.id
    where c.id = ${id} and k.channel = ${channel} and c.state = 'sending' and k.produced_at is null
    for no key update of c, k`);
  return run;
}

/**
 * One step of the drip. The cursor, the people handed over and the next job commit together, so whatever pauses,
 * crashes or runs twice, nobody is taken twice and nobody is passed over.
 */
export function produce(ctx: Ctx, key: CursorKey): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    const run = await lockRunning(tx, key.campaignId, key.channel);
    if (!run) return;

    const pace = paceOf(dripOf(run), sum(Object.values(run.positions)));
    const capacity = capacitiesFor(await watchProviders(tx), run.content.category)[run.channel];
    const lead = leadFor(pace, capacity?.perSecond ?? Infinity);
    const now = ctx.clock.now();
    const { waiting } = await tx.one<{ waiting: number }>(
      sql`select ${waitingCount(run.id, run.channel, now)} as waiting`,
    );
    // The sender gives each batch a turn, so topping up one by one would crowd out other campaigns.
    if (waiting > lead / 2) {
      await requestProduction(ctx, tx, key, new Date(now.getTime() + recheckMs));
      return;
    }

    run.cohorts = await withMissedZonesPutOff(tx, run, now.getTime());
    const allowed = Math.min(lead - waiting, wholeTokens(tokensAt(run, pace, now)));
    const { positions, opensAt } = advance(run, allowed, now.getTime());
    const people = await peopleBetween(tx, run, positions);
    const erased = await handOver(ctx, tx, run, people);
    const bucket = spend(run, pace, now, people.length);
    const left = remaining(run.cohorts, positions);
    const testEnded = run.plan.abTest && remaining(run.cohorts, positions, "test") === 0;
    await tx.query(sql`
      update belfry.campaign_cursors set
        positions = ${JSON.stringify(positions)}, erased = erased + ${erased},
        tokens = ${bucket.tokens}, refilled_at = ${bucket.refilledAt},
        test_produced_at = coalesce(test_produced_at, ${testEnded ? now : null}),
        produced_at = ${left === 0 ? now : null}
      where campaign_id = ${run.id} and channel = ${run.channel}`);
    if (testEnded && !run.testProducedAt) await requestDecision(ctx, tx, run.id);

    // With nothing left to open it is done, or waits for a winner.
    if (opensAt === Infinity) return;
    const isFull = waiting + people.filter((person) => !person.duplicate).length > lead / 2;
    const nextAt = isFull ? now.getTime() + recheckMs : Math.max(opensAt, refilledBy(bucket, pace, left));
    await requestProduction(ctx, tx, key, new Date(nextAt));
  });
}
