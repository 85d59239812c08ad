import { setImmediate } from "node:timers/promises";
import { likelyDeliveryId } from "#server/ledger/deliveries/likely-id.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { loadVersion } from "#server/content/rendering/compiled.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup } from "#server/providers/routing/setup.ts";
import { membersOf } from "../plan/audience.ts";
import type { Plan } from "../plan/plan.ts";
import { chunkSize, readChunks } from "../plan/snapshot.ts";
import { findCampaigns, readCampaign } from "../plan/store.ts";
import { sizeOf, type Stream } from "../plan/streams.ts";
import { campaignLane } from "../plan/vocabulary.ts";
import { type Cast, loadCast, type Outcome, playChunk, type Script, type Tally } from "./play.ts";
import { setStage, type Stage, unlessRefused } from "./stage.ts";
import { createStandIns } from "./stand-ins.ts";

export interface Rehearsal {
  id: number;
  campaignId: number;
  plan: Plan;
  stage: Stage | null;
  chunksDone: number;
  tally: Tally | null;
  error: string | null;
  startedAt: Date;
  finishedAt: Date | null;
}

/** A job is a second or so of work, so that rehearsals take turns and a restart loses little. */
const chunksPerJob = 25;

export function requestRehearsal(ctx: Ctx, tx: Queryable, rehearsalId: number): Promise<void> {
  return addJob(ctx, tx, {
    task: "campaign_rehearse",
    payload: { rehearsalId },
    key: `rehearse:${rehearsalId}`,
  });
}

export function chunksOf(streams: Stream[]): { stream: string; number: number }[] {
  return streams.flatMap(({ key, size }) =>
    Array.from({ length: Math.ceil(size / chunkSize) }, (_, number) => ({ stream: key, number })),
  );
}

async function dropSnapshot(tx: Queryable, campaignId: number): Promise<void> {
  await tx.query(sql`delete from belfry.campaign_chunks where campaign_id = ${campaignId} and rehearsal`);
}

function begin(ctx: Ctx, { id, campaignId, plan }: Rehearsal): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    // Not the rehearsal's row: asking for a new rehearsal must not wait for this one's snapshot.
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.rehearsal'), ${campaignId})`);
    const [waiting] = await tx.query(
      sql`select id from belfry.rehearsals where id = ${id} and stage is null`,
    );
    if (!waiting) return;
    await dropSnapshot(tx, campaignId);
    const stage = await setStage(ctx, tx, { ...(await readCampaign(tx, campaignId)), plan });
    const overlaps = stage.rivals.map(() => ({ shared: 0, cappedHere: 0, cappedThere: 0 }));
    const tally: Tally = { smsSegments: 0, lastWaitEndsAt: 0, errors: [], overlaps };
    await tx.query(sql`
      update belfry.rehearsals set stage = ${JSON.stringify(stage)}, tally = ${JSON.stringify(tally)} where id = ${id}`);
    await requestRehearsal(ctx, tx, id);
  });
}

async function readScript(ctx: Ctx, plan: Plan, stage: Stage): Promise<Omit<Script, "render">> {
  const setup = await readSetup(ctx);
  const rules: Script["rules"] = new Map();
  for (const step of stage.content.channels)
    rules.set(step, await conditionsFor(ctx, setup, { lane: campaignLane, step }));
  const categoryOf = (key: string): Category =>
    setup.categories.find((category) => category.key === key) as Category;
  const others = await findCampaigns(ctx.db, sql`id = any(${stage.rivals.map((rival) => rival.id)})`);
  const rivals = stage.rivals.map(async (rival) => {
    const other = others.find(({ id }) => id === rival.id);
    const members = other && (await membersOf(ctx, ctx.db, other).catch(unlessRefused));
    return { members: members ?? sql`false`, category: categoryOf(rival.category) };
  });
  return {
    stage,
    rules,
    intent: { id: 0, data: plan.data, options: null, hasSecrets: false, window: plan.window },
    deliveryId: await likelyDeliveryId(ctx, ctx.db, sizeOf(stage.streams)),
    category: categoryOf(stage.content.category),
    versions: await Promise.all(
      stage.content.variants.map(({ versionId }) => loadVersion(ctx, ctx.db, versionId)),
    ),
    rivals: await Promise.all(rivals),
  };
}

async function carryOn(ctx: Ctx, rehearsal: Rehearsal, stage: Stage, tally: Tally): Promise<void> {
  const { id, campaignId, chunksDone } = rehearsal;
  const all = chunksOf(stage.streams);
  const wanted = all.slice(chunksDone, chunksDone + chunksPerJob);
  const chunks = await readChunks(ctx.db, { campaignId, rehearsal: true }, wanted);
  const standIns = createStandIns();
  const script = { render: standIns.render, ...(await readScript(ctx, rehearsal.plan, stage)) };

  const outcomes: (Outcome & { chunk: number })[] = [];
  const play = async (cast: Cast | undefined, chunk: number): Promise<void> => {
    // Lets the next chunk's statement leave first, so that Postgres reads while this one is rendered.
    await setImmediate();
    if (!cast) return;
    const before = structuredClone(tally);
    const played = playChunk(ctx, script, cast, tally);
    if (await standIns.fill()) {
      Object.assign(tally, before);
      await play(cast, chunk);
    } else outcomes.push(...played.map((outcome) => ({ ...outcome, chunk })));
  };
  let cast: Cast | undefined;
  for (const [index, next] of [...chunks, undefined].entries()) {
    [cast] = await Promise.all([next && loadCast(ctx, script, next), play(cast, chunksDone + index - 1)]);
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
  const [rehearsal] = await ctx.db.query<Rehearsal>(
    sql`select * from belfry.rehearsals where id = ${rehearsalId} and finished_at is null`,
  );
  if (!rehearsal) return;
  const { stage, tally } = rehearsal;
  try {
    await (stage && tally ? carryOn(ctx, rehearsal, stage, tally) : begin(ctx, rehearsal));
  } catch (error) {
    if (!(error instanceof BelfryError)) throw error;
    await ctx.db.query(sql`
      update belfry.rehearsals set error = ${error.message}, finished_at = ${ctx.clock.now()} where id = ${rehearsalId}`);
  }
}
