import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { goesToDevices } from "#server/channels/registry.ts";
import { enqueueDeliveries, type Waiting, waitingEntry } from "#server/ledger/backlog/backlog.ts";
import { addEvents, type DeliveryEvent } from "#server/ledger/deliveries/events.ts";
import type { Failures } from "#server/ledger/backlog/failures.ts";
import { giveBackSlots } from "#server/ledger/rules/frequency.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import { type Changes, transition } from "#server/ledger/deliveries/transitions.ts";
import { isOpenEndedQuota } from "#server/providers/health/breaker.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import type { LostCopy, Outcome } from "#server/channels/adapter/adapter.ts";
import { keepMessageIds } from "#server/ledger/deliveries/message-ids.ts";
import type { SendingStream } from "../batches/batch.ts";
import { type NextState, isDoubtfulRefusal, type Silence } from "./next-state.ts";

/** One delivery's call, and what follows from it. */
export interface Result {
  key: Delivery;
  outcome: Outcome | Silence;
  next: NextState;
  providerId: number;
  address: string;
  startedAt: number;
  endedAt: number;
  /** What went wrong for it at this provider before. */
  earlier: Failures | undefined;
  droppedCopies?: LostCopy[];
  /** Set if a retry must be this very request again, with all its members. */
  repeat?: { key: string; members: Delivery[] };
}

function detailOf({ outcome }: Result): string | null {
  return "detail" in outcome ? outcome.detail : null;
}

function isInDoubt({ key, outcome }: Result): boolean {
  return key.inDoubt || outcome.kind === "in_doubt" || outcome.kind === "crashed";
}

async function recordAccepted(tx: Queryable, results: Result[]): Promise<void> {
  const moves = results.map(({ key, outcome, startedAt }) => ({
    key,
    set: {
      sentAt: startedAt,
      latencyMs: Math.min(2 ** 31 - 1, Math.max(0, startedAt - key.dueAt)),
      attempts: key.attempts + 1,
      providerMessageId: (outcome.kind === "accepted" && outcome.providerMessageId) || null,
    },
  }));
  await keepMessageIds(tx, moves);
  const moved = await transition(tx, "accept", moves);
  if (moved.length === moves.length) return;
  // A webhook got here first. The state it set stands; what only the call knows is still worth keeping.
  const done = new Set(moved.map((move) => move.key.id));
  const overtaken = moves.filter((move) => !done.has(move.key.id));
  await transition(tx, "noteAcceptance", overtaken);
}

function diedAt({ outcome, startedAt }: Result): Date {
  return new Date(Math.min(startedAt, (outcome.kind === "dead_address" && outcome.since) || Infinity));
}

async function recordDeadAddresses(
  ctx: Ctx,
  tx: Queryable,
  { step }: SendingStream,
  dead: Result[],
): Promise<void> {
  if (goesToDevices(step)) {
    // A token that has been registered again since is alive.
    await tx.query(sql`
      delete from belfry.devices d
      using unnest(${dead.map((r) => r.address)}::text[], ${dead.map((r) => r.key.recipientId)}::bigint[],
        ${dead.map(diedAt)}::timestamptz[]) as dead(token, recipient_id, at)
      where d.recipient_id = dead.recipient_id and d.token = dead.token and d.registered_at <= dead.at`);
    return;
  }
  const suppressions = dead.flatMap((result) => {
    const { next, address } = result;
    const detail = detailOf(result) ?? undefined;
    return next.kind === "bounced" ? { channel: step, address, reason: next.reason, detail } : [];
  });
  await suppress(ctx, tx, suppressions, "provider");
}

function changesOf(result: Result, now: number): Changes {
  const { key, next, outcome, endedAt } = result;
  // Being told to wait is a failure only in an outage, or for a code, which then tries another provider.
  const blameless =
    outcome.kind === "not_called" ||
    (outcome.kind === "throttled" && key.lane !== "critical" && !isOpenEndedQuota(outcome));
  const refused = outcome.kind === "misconfigured" || outcome.kind === "rejected";
  return {
    reason: "reason" in next ? next.reason : "in_doubt",
    detail: detailOf(result),
    attempts: key.attempts + (next.kind === "retry" && next.free ? 0 : 1),
    inDoubt: isInDoubt(result),
    // What mends a refused sender or account changes the request, which then needs a new key.
    keyGeneration: key.keyGeneration + (refused && !result.repeat ? 1 : 0),
    firstFailureAt: key.firstFailureAt ?? (blameless ? null : endedAt),
    failedAt: next.kind === "failed" || next.kind === "unknown" ? now : null,
  };
}

function retryAt({ key, next }: Result, now: number): number | undefined {
  return next.kind === "retry" ? Math.min(now + next.afterMs, key.expiresAt) : undefined;
}

function retryEntries(retries: Result[], now: number): Waiting[] {
  return [...groupBy(retries, (result) => result.repeat?.key ?? result.key.id).values()].flatMap(
    ([result]) => {
      const dueAt = retryAt(result, now) ?? now;
      // One that never left has been waiting all along.
      const waitingSince = dueAt > now ? dueAt : result.key.dueAt;
      const timing = { dueAt, waitingSince, repeatKey: result.repeat?.key };
      return (result.repeat?.members ?? [result.key]).map((member) => waitingEntry(member, timing));
    },
  );
}

/** A delivery may probe an outage, or be refused, for days. Once in the timeline is enough for each provider. */
function isOldNews({ key, outcome, next, earlier }: Result): boolean {
  if (next.kind !== "retry" || !earlier?.calls) return false;
  if (isDoubtfulRefusal(outcome)) return earlier.refusedAt !== null;
  return next.free && next.reason === "provider_down" && key.reason === next.reason;
}

function eventOf(result: Result, now: number): DeliveryEvent[] {
  const { key, outcome, providerId, endedAt } = result;
  if (outcome.kind === "not_called" || isOldNews(result)) return [];
  const until = retryAt(result, now);
  const detail: DeliveryEvent["detail"] = {
    outcome: outcome.kind,
    answer: detailOf(result) ?? undefined,
    until: until !== undefined && until > now ? new Date(until).toISOString() : undefined,
    refusal: isDoubtfulRefusal(outcome) || undefined,
    again: until !== undefined,
    sameKey: until !== undefined && result.repeat ? true : undefined,
  };
  return [{ key, at: new Date(endedAt), type: "attempt_failed", providerId, detail }];
}

const transitionFor = { bounced: "bounce", failed: "fail", unknown: "doubt", retry: "retry" } as const;

/** Stores what became of a batch's calls. Running it twice changes nothing more. */
export async function recordResults(
  ctx: Ctx,
  tx: Queryable,
  batch: { id: number; stream: SendingStream },
  results: Result[],
): Promise<void> {
  const now = ctx.clock.now().getTime();
  for (const [kind, group] of groupBy(results, (result) => result.next.kind)) {
    if (kind === "sent") {
      await recordAccepted(tx, group);
      continue;
    }
    const moves = group.map((result) => ({ ...result, set: changesOf(result, now) }));
    const moved = await transition(tx, transitionFor[kind], moves, batch.id);
    const events = moved.flatMap((result) => eventOf(result, now));
    await addEvents(tx, events);
    if (kind === "retry") await enqueueDeliveries(tx, retryEntries(moved, now));
    if (kind === "bounced") await recordDeadAddresses(ctx, tx, batch.stream, group);
    const keys = moved.map((result) => result.key);
    if (kind === "bounced" || kind === "failed") await giveBackSlots(tx, batch.stream.step, keys);
  }
}

/** The last resort, for results that cannot be stored: the ledger says that it does not know. */
export async function markUnknown(
  ctx: Ctx,
  batchId: number,
  keys: DeliveryKey[],
  detail: string,
): Promise<void> {
  const set = { reason: "in_doubt", detail, inDoubt: true, failedAt: ctx.clock.now().getTime() } as const;
  const moves = keys.map((key) => ({ key, set }));
  await transition(ctx.db, "doubt", moves, batchId);
}
