import { loadPeople, type Person, type Target } from "#server/ledger/rules/candidates.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Sql, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Provider } from "#server/providers/accounts/store.ts";
import { isUnreachable } from "#server/providers/accounts/traffic.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { Plan } from "../plan/plan.ts";
import { type Chunk, chunkSize, duplicatesIn } from "../plan/snapshot.ts";
import type { RehearsalOutcome } from "../plan/vocabulary.ts";
import {
  isCapped,
  playTurns,
  type Rendered,
  renderFor,
  type Rules,
  type Turn,
  type Verdict,
} from "./judge.ts";
import type { Stage } from "./stage.ts";

/** What has been learnt so far, apart from each person's outcome. */
export interface Tally {
  smsSegments: number;
  /** When the last message that has to wait could go. */
  lastWaitEndsAt: number;
  /** The different render errors that are told apart. */
  errors: string[];
  /** In step with the stage's rivals. */
  overlaps: { shared: number; cappedHere: number; cappedThere: number }[];
}

export interface Outcome {
  channel: Channel;
  outcome: RehearsalOutcome;
  detail: string;
  recipientIds: number[];
}

export interface Script extends Rules {
  stage: Stage;
  versions: CompiledVersion[];
  window: Plan["window"];
  pushProviders: Provider[];
  /** In step with the stage's rivals. */
  rivals: { members: Sql; category: Category }[];
}

/** One chunk's people as they are now, on each channel, and which of them each rival has too. */
export interface Cast {
  chunk: Chunk;
  people: Map<Channel, Person[]>;
  rivalMembers: Set<number>[];
}

/** An error that quotes a person's own value would otherwise make a line for each of them. */
const mostErrors = 50;

const isHeldOut = (chunk: Chunk): boolean => chunk.stream.startsWith("held_out ");

async function targetsOn(ctx: Ctx, channel: Channel, ids: number[]): Promise<Target[]> {
  if (channel !== "push") return ids.map((recipientId) => ({ recipientId }));
  return ctx.db.query<Target>(sql`
    select r.id as recipient_id, coalesce(d.id, 0) as device_id
    from unnest(${ids}::bigint[]) as r(id) left join belfry.devices d on d.recipient_id = r.id`);
}

export async function loadCast(ctx: Ctx, { stage, rivals }: Script, chunk: Chunk): Promise<Cast> {
  const cast: Cast = { chunk, people: new Map(), rivalMembers: [] };
  if (isHeldOut(chunk)) return cast;
  for (const channel of stage.content.channels) {
    const targets = await targetsOn(ctx, channel, chunk.recipientIds);
    const people = await loadPeople(
      ctx,
      ctx.db,
      channel,
      targets.map((target) => ({ campaignId: chunk.campaignId, ...target })),
    );
    cast.people.set(
      channel,
      people.filter((person) => person !== undefined),
    );
  }
  for (const { members } of rivals) {
    const [row] = await ctx.db.query<{ ids: number[] | null }>(sql`
      select array_agg(r.id) as ids from belfry.recipients r where r.id = any(${chunk.recipientIds}) and ${members}`);
    cast.rivalMembers.push(new Set(row?.ids));
  }
  return cast;
}

/** Gives the time at which the person at each index of the chunk would have their turn. */
function clockOf({ stretches, startsAt }: Stage, channel: Channel, chunk: Chunk): (index: number) => number {
  const offset = chunk.number * chunkSize;
  const near = (stretches[channel] ?? []).filter(
    ({ stream, first, count }) =>
      stream === chunk.stream && first < offset + chunkSize && first + count > offset,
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
function judge(script: Script, cast: Cast, tally: Tally, ours: Turn, person: Person): Verdict {
  const { settings } = script;
  const theirs = new Map<Turn, Tally["overlaps"][number]>();
  for (const [index, { at, channels, notificationIds }] of script.stage.rivals.entries()) {
    const [overlap, category] = [tally.overlaps[index], script.rivals[index]?.category];
    if (
      !overlap ||
      !category ||
      !channels.includes(ours.channel) ||
      !cast.rivalMembers[index]?.has(person.id)
    )
      continue;
    const alreadySent = person.slots?.some(([notificationId]) => notificationIds.includes(notificationId));
    if (!alreadySent) theirs.set({ now: at, channel: ours.channel, category }, overlap);
  }

  const together = playTurns([...theirs.keys(), ours], person, settings);
  const verdict = together.get(ours) as Verdict;
  if (theirs.size === 0 || ![...together.values()].some((each) => isCapped(each))) return verdict;
  const withoutOurs = playTurns([...theirs.keys()], person, settings);
  const crowdedOut = isCapped(verdict) && !isCapped(playTurns([ours], person, settings).get(ours));
  for (const [turn, overlap] of theirs) {
    if (crowdedOut && turn.now <= ours.now && together.get(turn)?.decision.kind === "send")
      overlap.cappedHere++;
    if (isCapped(together.get(turn)) && !isCapped(withoutOurs.get(turn))) overlap.cappedThere++;
  }
  return verdict;
}

/** Someone who waits for an A/B test's winner may get any variant, so all are tried. The first one is counted. */
function render(
  ctx: Ctx,
  script: Script,
  variant: number | undefined,
  turn: Parameters<typeof renderFor>[3],
): Rendered {
  const versions = variant === undefined ? script.versions : script.versions.slice(variant, variant + 1);
  const results = versions.map((version): Rendered => {
    const result = renderFor(ctx, script, version, turn);
    return "error" in result && script.versions.length > 1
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
export function playChunk(ctx: Ctx, script: Script, cast: Cast, tally: Tally): Outcome[] {
  const { chunk } = cast;
  if (isHeldOut(chunk)) {
    const [channel = "email"] = script.stage.content.channels;
    return [{ channel, outcome: "held_out", detail: "", recipientIds: chunk.recipientIds }];
  }
  for (const [index, overlap] of tally.overlaps.entries())
    overlap.shared += cast.rivalMembers[index]?.size ?? 0;

  const outcomes = new Map<string, Outcome>();
  const indexOf = new Map(chunk.recipientIds.map((id, index) => [id, index]));
  for (const [channel, people] of cast.people) {
    const note = (outcome: RehearsalOutcome, detail: string, { id }: Person): void => {
      const key = `${channel} ${outcome} ${detail}`;
      if (!outcomes.has(key)) outcomes.set(key, { channel, outcome, detail, recipientIds: [] });
      outcomes.get(key)?.recipientIds.push(id);
    };
    const duplicates = duplicatesIn(chunk, channel);
    const timeOf = clockOf(script.stage, channel, chunk);

    for (const person of people) {
      if (duplicates.has(person.id)) {
        note("suppressed", "duplicate_address", person);
        continue;
      }
      const index = indexOf.get(person.id) ?? 0;
      const turn = { now: timeOf(index), channel, category: script.category, window: script.window };
      const { decision, waitedFor, at } = judge(script, cast, tally, turn, person);
      if (decision.kind === "suppress") {
        note("suppressed", decision.reason, person);
        continue;
      }
      if (channel === "push" && isUnreachable(script.pushProviders, person.platform)) {
        note("suppressed", "no_address", person);
        continue;
      }
      const rendered = render(ctx, script, chunk.variants?.[index], { channel, person, at });
      if ("error" in rendered) {
        note("render_error", errorLine(tally, rendered.error), person);
        continue;
      }
      note("send", rendered.locale, person);
      tally.smsSegments += rendered.segments;
      if (!waitedFor) continue;
      note("deferred", waitedFor, person);
      tally.lastWaitEndsAt = Math.max(tally.lastWaitEndsAt, at);
    }
  }
  return [...outcomes.values()];
}
