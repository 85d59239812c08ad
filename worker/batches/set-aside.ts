import { enqueueDeliveries, type Waiting, waitingEntry } from "#server/ledger/backlog/backlog.ts";
import { type Changes, writeOrMove } from "#server/ledger/deliveries/transitions.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { expectedSignals } from "#server/providers/accounts/signals.ts";
import { addEvents, type DeliveryEvent } from "#server/ledger/deliveries/events.ts";
import { giveBackSlots } from "#server/ledger/rules/frequency.ts";
import { openTurns } from "#server/ledger/rules/turns.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { parseTraffic, takes } from "#server/providers/accounts/traffic.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import type { Ending, Plan, Postponed } from "./batch.ts";
import { slowEntry } from "./slow-messages.ts";

// What a claim does with the deliveries that it does not send.

/** `suppressed`, `cancelled` and `expired` all say "certainly not sent", which a delivery in doubt is not. */
function unlessInDoubt(ending: Ending): Ending {
  return ending.candidate.delivery.inDoubt
    ? { ...ending, transition: "abandon", reason: "in_doubt" }
    : ending;
}

/** What expires untried during an outage is that provider's dead letter, like those that it was called for. */
function blameOutage(ctx: Ctx, conditions: Conditions, { candidate, reason }: Ending): Changes | undefined {
  if (reason !== "expired" || candidate.delivery.providerId !== null) return undefined;
  const traffic = parseTraffic(candidate.traffic);
  const awaited = conditions.usable.filter((provider) => takes(provider, conditions.stream.lane, traffic));
  const [first] = awaited;
  if (!first || !awaited.every(({ health }) => health.breaker.open)) return undefined;
  return { providerId: first.id, signals: expectedSignals(ctx, conditions.settings)(first, candidate) };
}

async function endDeliveries(
  ctx: Ctx,
  conditions: Conditions,
  tx: Queryable,
  endings: Ending[],
): Promise<void> {
  const { stream, now } = conditions;
  for (const [name, group] of groupBy(endings.map(unlessInDoubt), (ending) => ending.transition)) {
    const moves = group.map((ending) => {
      const { delivery, person } = ending.candidate;
      const set: Changes = {
        reason: ending.reason,
        detail: ending.detail ?? null,
        claimedAt: now,
        address: delivery.inDoubt ? delivery.address : (person?.address ?? null),
        failedAt: name === "failUnsent" || name === "abandon" ? now : null,
        ...(name === "failUnsent" && blameOutage(ctx, conditions, ending)),
      };
      return { key: delivery, set };
    });
    // All moves of one statement set the same columns.
    for (const alike of groupBy(moves, ({ set }) => "providerId" in set).values())
      await writeOrMove(tx, name, alike);
  }
  const triedBefore = endings
    .map(({ candidate }) => candidate.delivery)
    .filter(({ batchId }) => batchId !== null);
  await giveBackSlots(tx, stream.step, triedBefore);
}

/**
 * A deliberate wait does not count towards expiry, unless the caller set the deadline. Only a campaign waits for the
 * SMS budget on purpose: a flood of other sends must expire, or it would use up the days that follow too.
 */
function expiryAfter(
  { candidate: { intent, delivery }, reason, until }: Plan["deferred"][number],
  now: number,
): number {
  const fixed = intent.expiresAt !== null || (reason === "sms_budget" && delivery.campaignId === null);
  // One that is looked at early has had the rest of its last wait added already.
  return delivery.expiresAt + (fixed ? 0 : until - Math.max(now, delivery.dueAt));
}

/** A campaign has only one message for each person, so it needs no turns. */
function takesTurns({ candidate, reason }: Plan["deferred"][number]): boolean {
  return reason === "frequency_cap" && candidate.delivery.campaignId === null;
}

/** A deliberate wait does not count towards latency. */
async function deferDeliveries(
  { stream, settings, now }: Conditions,
  tx: Queryable,
  deferred: Plan["deferred"],
): Promise<void> {
  const capped = deferred.filter(takesTurns);
  if (capped.length > 0) {
    const recipientIds = capped.map(({ candidate }) => candidate.delivery.recipientId);
    const book = await openTurns(tx, stream, recipientIds, settings.caps, now);
    for (const wait of capped) {
      const { delivery, intent } = wait.candidate;
      wait.until = book(delivery, wait.until, intent.expiresAt?.getTime() ?? Infinity);
    }
  }
  const moves = deferred.map((wait) => {
    const { candidate, reason, until } = wait;
    const expiresAt = expiryAfter(wait, now);
    const cappedRecipientId = takesTurns(wait) ? candidate.delivery.recipientId : undefined;
    return { cappedRecipientId, key: candidate.delivery, set: { reason, dueAt: until, expiresAt } };
  });
  const moved = await writeOrMove(tx, "defer", moves);
  const waits = moved.flatMap(({ key, set: { reason, dueAt } }): DeliveryEvent[] => {
    if (key.reason === reason) return [];
    const detail = { reason, until: new Date(dueAt).toISOString() };
    return [{ key, at: new Date(now), type: "waited", detail }];
  });
  await addEvents(tx, waits);
  const entries = moved.map(({ key, set, cappedRecipientId }) =>
    waitingEntry(key, { dueAt: Math.min(set.dueAt, set.expiresAt), cappedRecipientId }),
  );
  await enqueueDeliveries(tx, entries);
}

/**
 * A delivery that has been looked at joins the queue of its kind of traffic, and without capacity can rest there until
 * it expires. With `retryAt`, it is looked at afresh then. Campaigns take turns; other sends keep their place.
 */
function waitingForProvider({ candidate, retryAt }: Plan["waiting"][number], now: number): Waiting {
  const { delivery, row } = candidate;
  return waitingEntry(delivery, {
    dueAt: retryAt ?? (row.campaignId === null ? row.dueAt.getTime() : now),
    // A settled member of a repeat may be past its expiry, and must not make the row spin.
    reviewAt: retryAt ?? Math.max(delivery.expiresAt, now + 1000),
    waitingSince: row.waitingSince.getTime(),
    repeatKey: row.repeatKey,
    traffic: retryAt === undefined ? candidate.traffic : null,
  });
}

function postponedEntry({ delivery, row, dueAt }: Postponed): Waiting {
  return waitingEntry(delivery, { dueAt, repeatKey: row.repeatKey, waitingSince: +row.waitingSince });
}

/** Stores what becomes of the plan's deliveries that are not sent. */
export async function setAside(
  ctx: Ctx,
  tx: Queryable,
  { part, ended, deferred, waiting, slow }: Plan,
): Promise<void> {
  const { conditions, postponed } = part;
  await endDeliveries(ctx, conditions, tx, ended);
  await deferDeliveries(conditions, tx, deferred);
  const queued = [...postponed, ...[...waiting, ...slow].map(({ candidate }) => candidate)];
  const unwritten = queued.flatMap(({ delivery: key }) => (key.unwritten ? { key, set: {} } : []));
  await writeOrMove(tx, "defer", unwritten);
  await enqueueDeliveries(tx, postponed.map(postponedEntry));
  await enqueueDeliveries(tx, slow.map(slowEntry));
  const entryOf = (one: Plan["waiting"][number]): Waiting => waitingForProvider(one, conditions.now);
  for (const alike of groupBy(waiting, ({ retryAt }) => retryAt).values())
    await enqueueDeliveries(tx, alike.map(entryOf));
}
