import type { CompiledVersion, Rendering } from "#server/content/definition/version.ts";
import type { RenderJob } from "#server/content/rendering/worker-rendering.ts";
import {
  evaluate,
  type Facts,
  type Rendered,
  type Rules,
  type Sendable,
  type Verdict,
} from "#server/ledger/rules/evaluate.ts";
import { loadAudience, type Person } from "#server/ledger/rules/people.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { billedSegments } from "#server/providers/sms-budget/budget.ts";
import { type Chunk, chunkSize, duplicatesIn } from "../plan/snapshot.ts";
import { campaignLane, type RehearsalOutcome } from "../plan/vocabulary.ts";
import { decideInOrder, type FinalDecision, isCapped, type PlannedSend } from "./decide-in-order.ts";
import type { Baseline, NearbyCampaign } from "./baseline.ts";

/** What has been learnt so far, apart from each person's outcome. */
export interface Tally {
  smsSegments: number;
  /** When the last message that has to wait could go. */
  lastWaitEndsAt: number;
  /** The different render errors that are told apart. */
  errors: string[];
  /** In step with the baseline's nearby campaigns. */
  overlaps: { shared: number; cappedHere: number; cappedThere: number }[];
}

export interface Outcome {
  channel: Channel;
  outcome: RehearsalOutcome;
  detail: string;
  recipientIds: number[];
}

export interface Simulation {
  rules: Map<Channel, Rules>;
  category: Category;
  intent: Facts["intent"];
  /** Takes the place of a real one in the person's links. Its length matters to a count of segments. */
  deliveryId: string;
  /** Takes the place of the version's own rendering. */
  render: (job: RenderJob) => Rendering;
  baseline: Baseline;
  versions: CompiledVersion[];
  nearby: (Omit<NearbyCampaign, "category"> & { members: Sql; category: Category })[];
}

/** One chunk's people as they are now, on each channel, and which of them each nearby campaign has too. */
export interface LoadedChunk {
  chunk: Chunk;
  people: Map<Channel, Person[]>;
  nearbyMembers: Set<number>[];
}

/** An error that quotes a person's own value would otherwise make a line for each of them. */
const mostErrors = 50;

const isHeldOut = (chunk: Chunk): boolean => chunk.cohort.startsWith("held_out ");

export async function loadChunk(
  ctx: Ctx,
  { baseline, nearby }: Simulation,
  chunk: Chunk,
): Promise<LoadedChunk> {
  const loaded: LoadedChunk = { chunk, people: new Map(), nearbyMembers: [] };
  if (isHeldOut(chunk)) return loaded;
  for (const channel of baseline.content.channels) {
    const people = await loadAudience(ctx, channel, chunk.recipientIds, chunk.campaignId);
    loaded.people.set(channel, people);
  }
  for (const { members } of nearby) {
    const [row] = await ctx.db.query<{ ids: number[] | null }>(sql`
      select array_agg(r.id) as ids from belfry.recipients r where r.id = any(${chunk.recipientIds}) and ${members}`);
    loaded.nearbyMembers.push(new Set(row?.ids));
  }
  return loaded;
}

/** Gives the time at which the person at each index of the chunk would have their turn. */
function clockOf(
  { stretches, startsAt }: Baseline,
  channel: Channel,
  chunk: Chunk,
): (index: number) => number {
  const offset = chunk.number * chunkSize;
  const near = (stretches[channel] ?? []).filter(
    ({ stream, first, count }) =>
      stream === chunk.cohort && first < offset + chunkSize && first + count > offset,
  );
  return (index) => {
    const stretch = near.find(({ first, count }) => offset + index < first + count);
    if (!stretch) return stretches[channel]?.at(-1)?.to ?? startsAt;
    return Math.floor(
      stretch.from + ((offset + index - stretch.first) / stretch.count) * (stretch.to - stretch.from),
    );
  };
}

/** Decides for one person amid the other campaigns that they are due to get, and counts who crowds out whom. */
function decideAmidOthers(
  { nearby }: Simulation,
  { settings }: Rules,
  loaded: LoadedChunk,
  tally: Tally,
  ours: PlannedSend,
  person: Person,
): FinalDecision {
  const theirs = new Map<PlannedSend, Tally["overlaps"][number]>();
  for (const [index, { at, category, channels, notificationIds }] of nearby.entries()) {
    const overlap = tally.overlaps[index];
    if (!overlap || !channels.includes(ours.channel) || !loaded.nearbyMembers[index]?.has(person.id))
      continue;
    const alreadySent = person.slots?.some(([notificationId]) => notificationIds.includes(notificationId));
    if (!alreadySent) theirs.set({ now: at, channel: ours.channel, category }, overlap);
  }

  const together = decideInOrder([...theirs.keys(), ours], person, settings);
  const final = together.get(ours) as FinalDecision;
  if (theirs.size === 0 || ![...together.values()].some((each) => isCapped(each))) return final;
  const withoutOurs = decideInOrder([...theirs.keys()], person, settings);
  const crowdedOut = isCapped(final) && !isCapped(decideInOrder([ours], person, settings).get(ours));
  for (const [planned, overlap] of theirs) {
    if (crowdedOut && planned.now <= ours.now && together.get(planned)?.decision.kind === "send")
      overlap.cappedHere++;
    if (isCapped(together.get(planned)) && !isCapped(withoutOurs.get(planned))) overlap.cappedThere++;
  }
  return final;
}

/** Someone who waits for an A/B test's winner may get any variant, so all are tried. The first one is counted. */
function tryVariants(
  ctx: Ctx,
  { versions, category, intent, deliveryId, render }: Simulation,
  rules: Rules,
  { channel, variant }: { channel: Channel; variant: number | undefined },
  { person, at }: FinalDecision,
): Rendered | Exclude<Verdict, Sendable> {
  const delivery = { lane: campaignLane, channel } as const;
  const results = (variant === undefined ? versions : versions.slice(variant, variant + 1)).map((version) => {
    const verdict = evaluate(rules, { delivery, intent, version, category, person }, at);
    const result = verdict.kind === "send" ? verdict.render(ctx, deliveryId, { render }) : verdict;
    return "error" in result && versions.length > 1
      ? { error: `${version.templateKey}: ${result.error}` }
      : result;
  });
  return results.reduce((first, other) => ("error" in other && !("error" in first) ? other : first));
}

function errorLine(tally: Tally, error: string): string {
  if (!tally.errors.includes(error) && tally.errors.length < mostErrors) tally.errors.push(error);
  return tally.errors.includes(error) ? error : "Other errors, each of them rare.";
}

/** Runs the sender's own decision and rendering over one chunk. Adds to `tally`, and writes nothing. */
export function simulateChunk(
  ctx: Ctx,
  simulation: Simulation,
  loaded: LoadedChunk,
  tally: Tally,
): Outcome[] {
  const { chunk } = loaded;
  const { baseline, category, intent } = simulation;
  if (isHeldOut(chunk)) {
    const [channel = "email"] = baseline.content.channels;
    return [{ channel, outcome: "held_out", detail: "", recipientIds: chunk.recipientIds }];
  }
  for (const [index, overlap] of tally.overlaps.entries())
    overlap.shared += loaded.nearbyMembers[index]?.size ?? 0;

  const outcomes = new Map<string, Outcome>();
  const indexOf = new Map(chunk.recipientIds.map((id, index) => [id, index]));
  for (const [channel, people] of loaded.people) {
    const note = (outcome: RehearsalOutcome, detail: string, { id }: Person): void => {
      const key = `${channel} ${outcome} ${detail}`;
      if (!outcomes.has(key)) outcomes.set(key, { channel, outcome, detail, recipientIds: [] });
      outcomes.get(key)?.recipientIds.push(id);
    };
    const rules = simulation.rules.get(channel) as Rules;
    const duplicates = duplicatesIn(chunk, channel);
    const timeOf = clockOf(baseline, channel, chunk);

    for (const person of people) {
      if (duplicates.has(person.id)) {
        note("suppressed", "duplicate_address", person);
        continue;
      }
      const index = indexOf.get(person.id) ?? 0;
      const planned = { now: timeOf(index), channel, category, window: intent.window };
      const final = decideAmidOthers(simulation, rules, loaded, tally, planned, person);
      const { waitedFor, at } = final;
      const variant = chunk.variants?.[index];
      const result = tryVariants(ctx, simulation, rules, { channel, variant }, final);
      if ("error" in result) {
        note("render_error", errorLine(tally, result.error), person);
        continue;
      }
      if ("kind" in result) {
        note("suppressed", "reason" in result ? result.reason : "expired", person);
        continue;
      }
      note("send", result.locale, person);
      tally.smsSegments += billedSegments(channel, result.content);
      if (!waitedFor) continue;
      note("deferred", waitedFor, person);
      tally.lastWaitEndsAt = Math.max(tally.lastWaitEndsAt, at);
    }
  }
  return [...outcomes.values()];
}
