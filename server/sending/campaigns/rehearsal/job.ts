import { setImmediate } from "node:timers/promises";
import { likelyDeliveryId } from "#server/ledger/deliveries/likely-id.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql, type Sql } from "#server/platform/db/sql.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup } from "#server/providers/routing/setup.ts";
import { membersOf } from "../plan/audience.ts";
import type { Plan } from "../plan/plan.ts";
import { chunkSize, readChunks } from "../plan/snapshot.ts";
import { findCampaigns, readCampaign } from "../plan/store.ts";
import { type Cohort, sizeOf } from "../plan/cohorts.ts";
import { campaignLane } from "../plan/vocabulary.ts";
import {
  loadChunk,
  type LoadedChunk,
  type Outcome,
  simulateChunk,
  type Simulation,
  type Tally,
} from "./simulate.ts";
import { type Baseline, fixBaseline, type NearbyCampaign, unlessRefused } from "./baseline.ts";
import { createSampledRendering } from "./sampled-rendering.ts";
import type { Rehearsal as RehearsalRow } from "#server/platform/generated/client.ts";

export interface Rehearsal extends Omit<RehearsalRow, "plan" | "stage" | "tally"> {
  plan: Plan;
  baseline: Baseline | null;
  tally: Tally | null;
}

/** The column `stage` holds the baseline, with other names for two of its fields. */
type StoredBaseline = Omit<Baseline, "cohorts" | "nearby"> & { streams: Cohort[]; rivals: NearbyCampaign[] };

export async function findRehearsalRow(db: Queryable, condition: Sql): Promise<Rehearsal | undefined> {
  const [row] = await db.query<Rehearsal & { stage: StoredBaseline | null }>(
    sql`select * from belfry.rehearsals where ${condition}`,
  );
  if (!row) return undefined;
  const { stage, ...rehearsal } = row;
  return { ...rehearsal, baseline: stage && { ...stage, cohorts: stage.streams, nearby: stage.rivals } };
}

/** A job is a second or so of work, so that rehearsals take turns and a restart loses little. */
const chunksPerJob = 25;

export function requestRehearsal(ctx: Ctx, tx: Queryable, rehearsalId: number): Promise<void> {
  const key = `rehearse:${rehearsalId}`;
  return addJob(ctx, tx, { task: "campaign_rehearse", payload: { rehearsalId }, key });
}

export function chunksOf(cohorts: Cohort[]): { cohort: string; number: number }[] {
  return cohorts.flatMap(({ key, size }) =>
    Array.from({ length: Math.ceil(size / chunkSize) }, (_, number) => ({ cohort: key, number })),
  );
}

async function dropSnapshot(tx: Queryable, campaignId: number): Promise<void> {
  await tx.query(sql`delete from belfry.campaign_chunks where campaign_id = ${campaignId} and rehearsal`);
}

function begin(ctx: Ctx, { id, campaignId, plan }: Rehearsal): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    // Not the rehearsal's row: asking for a new rehearsal must not wait for this one's snapshot.
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.rehearsal'), ${campaignId})`);
    if (!(await findRehearsalRow(tx, sql`id = ${id} and stage is null`))) return;
    await dropSnapshot(tx, campaignId);
    const campaign = { ...(await readCampaign(tx, campaignId)), plan };
    const { cohorts, nearby, ...rest } = await fixBaseline(ctx, tx, campaign);
    const stored: StoredBaseline = { ...rest, streams: cohorts, rivals: nearby };
    const overlaps = nearby.map(() => ({ shared: 0, cappedHere: 0, cappedThere: 0 }));
    const tally: Tally = { smsSegments: 0, lastWaitEndsAt: 0, errors: [], overlaps };
    await tx.query(sql`
      update belfry.rehearsals set stage = ${JSON.stringify(stored)}, tally = ${JSON.stringify(tally)} where id = ${id}`);
    await requestRehearsal(ctx, tx, id);
  });
}

async function prepareSimulation(
  ctx: Ctx,
  plan: Plan,
  baseline: Baseline,
): Promise<Omit<Simulation, "render">> {
  const setup = await readSetup(ctx);
  const rules: Simulation["rules"] = new Map();
  for (const step of baseline.content.channels)
    rules.set(step, await conditionsFor(ctx, setup, { lane: campaignLane, step }));
  const categoryOf = (key: string): Category =>
    setup.categories.find((category) => category.key === key) as Category;
  const others = await findCampaigns(ctx.db, sql`id = any(${baseline.nearby.map(({ id }) => id)})`);
  const nearby = baseline.nearby.map(async (start) => {
    const other = others.find(({ id }) => id === start.id);
    const members = other && (await membersOf(ctx, ctx.db, other).catch(unlessRefused));
    return { ...start, members: members ?? sql`false`, category: categoryOf(start.category) };
  });
  return {
    baseline,
    rules,
    intent: { id: 0, data: plan.data, options: null, hasSecrets: false, window: plan.window },
    deliveryId: await likelyDeliveryId(ctx, ctx.db, sizeOf(baseline.cohorts)),
    category: categoryOf(baseline.content.category),
    versions: await Promise.all(
      baseline.content.variants.map(({ versionId }) => loadVersion(ctx, ctx.db, versionId)),
    ),
    nearby: await Promise.all(nearby),
  };
}

async function carryOn(ctx: Ctx, rehearsal: Rehearsal, baseline: Baseline, tally: Tally): Promise<void> {
  const { id, campaignId, chunksDone } = rehearsal;
  const all = chunksOf(baseline.cohorts);
  const wanted = all.slice(chunksDone, chunksDone + chunksPerJob);
  const chunks = await readChunks(ctx.db, { campaignId, rehearsal: true }, wanted);
  const sampled = createSampledRendering();
  const simulation = { render: sampled.render, ...(await prepareSimulation(ctx, rehearsal.plan, baseline)) };

  const outcomes: (Outcome & { chunk: number })[] = [];
  const simulate = async (loaded: LoadedChunk | undefined, chunk: number): Promise<void> => {
    // Lets the next chunk's statement leave first, so that Postgres reads while this one is rendered.
    await setImmediate();
    if (!loaded) return;
    const before = structuredClone(tally);
    const simulated = simulateChunk(ctx, simulation, loaded, tally);
    if (await sampled.fill()) {
      Object.assign(tally, before);
      await simulate(loaded, chunk);
    } else outcomes.push(...simulated.map((outcome) => ({ ...outcome, chunk })));
  };
  let loaded: LoadedChunk | undefined;
  for (const [index, next] of [...chunks, undefined].entries()) {
    [loaded] = await Promise.all([
      next && loadChunk(ctx, simulation, next),
      simulate(loaded, chunksDone + index - 1),
    ]);
  }

  const done = chunksDone + wanted.length;
  await ctx.db.transaction(async (tx) => {
    const [current] = await tx.query(sql`
      update belfry.rehearsals set chunks_done = ${done}, tally = ${JSON.stringify(tally)},
        finished_at = ${done === all.length ? ctx.clock.now() : null}
      where id = ${id} and chunks_done = ${chunksDone} and finished_at is null returning id`);
    if (!current) return;
    await tx.query(sql`
      insert into belfry.rehearsal_outcomes
      select ${id}, chunk, channel, outcome, detail, cardinality("recipientIds"), "recipientIds"
      from json_to_recordset(${JSON.stringify(outcomes)})
        as o(chunk int, channel belfry.channel, outcome text, detail text, "recipientIds" bigint[])`);
    await (done === all.length ? dropSnapshot(tx, campaignId) : requestRehearsal(ctx, tx, id));
  });
}

export async function rehearse(ctx: Ctx, { rehearsalId }: { rehearsalId: number }): Promise<void> {
  const rehearsal = await findRehearsalRow(ctx.db, sql`id = ${rehearsalId} and finished_at is null`);
  if (!rehearsal) return;
  const { baseline, tally } = rehearsal;
  try {
    await (baseline && tally ? carryOn(ctx, rehearsal, baseline, tally) : begin(ctx, rehearsal));
  } catch (error) {
    if (!(error instanceof BelfryError)) throw error;
    await ctx.db.query(sql`
      update belfry.rehearsals set error = ${error.message}, finished_at = ${ctx.clock.now()} where id = ${rehearsalId}`);
  }
}
