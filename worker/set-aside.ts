import { expectedSignals } from "#server/providers/accounts/signals.ts";
import { enqueueDeliveries, waitingEntry } from "#server/ledger/backlog/backlog.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { giveBackSlots } from "#server/ledger/rules/frequency.ts";
import { type Changes, transition } from "#server/ledger/deliveries/transitions.ts";
import { openTurns } from "#server/ledger/rules/turns.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { parseTraffic, takes } from "#server/providers/accounts/traffic.ts";
import type { Ending, Plan } from "./plan.ts";
import type { Scene } from "./scene.ts";
import { type Subject, trafficOf } from "./subjects.ts";

// What a claim does with the deliveries that it does not send.

/** `suppressed`, `cancelled` and `expired` all say "certainly not sent", which a delivery in doubt is not. */
function honest(ending: Ending): Ending {
  return ending.subject.delivery.inDoubt ? { ...ending, transition: "abandon", reason: "in_doubt" } : ending;
}

/** What expires untried during an outage is that provider's dead letter, like those that it was called for. */
function blameOutage(scene: Scene, { subject, reason }: Ending): Changes | undefined {
  if (reason !== "expired" || subject.delivery.providerId !== null) return undefined;
  const traffic = parseTraffic(trafficOf(subject));
  const awaited = scene.usable.filter((provider) => takes(provider, scene.stream.lane, traffic));
  const [first] = awaited;
  if (!first || !awaited.every(({ health }) => health.breaker.open)) return undefined;
  return { providerId: first.id, signals: expectedSignals(scene.ctx, scene.settings)(first, subject) };
}

export async function endDeliveries(scene: Scene, tx: Queryable, endings: Ending[]): Promise<void> {
  const { stream, now } = scene;
  for (const [name, group] of groupBy(endings.map(honest), (ending) => ending.transition)) {
    const moves = group.map((ending) => {
      const { delivery, person } = ending.subject;
      const set: Changes = {
        reason: ending.reason,
        detail: ending.detail ?? null,
        claimedAt: now,
        address: delivery.inDoubt ? delivery.address : (person?.address ?? null),
        failedAt: name === "failUnsent" || name === "abandon" ? now : null,
        ...(name === "failUnsent" && blameOutage(scene, ending)),
      };
      return { key: delivery, set };
    });
    // All moves of one statement set the same columns.
    for (const alike of groupBy(moves, ({ set }) => "providerId" in set).values())
      await transition(tx, name, alike);
  }
  const triedBefore = endings
    .map(({ subject }) => subject.delivery)
    .filter(({ batchId }) => batchId !== null);
  await giveBackSlots(tx, stream.step, triedBefore);
}

/**
 * A deliberate wait does not count towards expiry, unless the caller set the deadline. Only a campaign waits for the
 * SMS budget on purpose: a flood of other sends must expire, or it would use up the days that follow too.
 */
function expiryAfter(
  { subject: { intent, delivery }, reason, until }: Plan["deferred"][number],
  now: number,
): number {
  const fixed = intent.expiresAt !== null || (reason === "sms_budget" && delivery.campaignId === null);
  // One that is looked at early has had the rest of its last wait added already.
  return delivery.expiresAt + (fixed ? 0 : until - Math.max(now, delivery.dueAt));
}

/** A campaign has only one message for each person, so it needs no turns. */
function takesTurns({ subject, reason }: Plan["deferred"][number]): boolean {
  return reason === "frequency_cap" && subject.delivery.campaignId === null;
}

/** A deliberate wait does not count towards latency. */
export async function deferDeliveries(
  { ctx, stream, settings, now }: Scene,
  tx: Queryable,
  deferred: Plan["deferred"],
): Promise<void> {
  const capped = deferred.filter(takesTurns);
  if (capped.length > 0) {
    const recipientIds = capped.map(({ subject }) => subject.delivery.recipientId);
    const book = await openTurns(tx, stream, recipientIds, settings.caps, now);
    for (const wait of capped) {
      const { delivery, intent } = wait.subject;
      wait.until = book(delivery, wait.until, intent.expiresAt?.getTime() ?? Infinity);
    }
  }
  const moves = deferred.map((wait) => {
    const { subject, reason, until } = wait;
    const expiresAt = expiryAfter(wait, now);
    const cappedRecipientId = takesTurns(wait) ? subject.delivery.recipientId : undefined;
    return { cappedRecipientId, key: subject.delivery, set: { reason, dueAt: until, expiresAt } };
  });
  const moved = await transition(tx, "defer", moves);
  await addEvents(
    tx,
    moved
      .filter(({ key, set }) => key.reason !== set.reason)
      .map(({ key, set }) => ({
        key,
        at: new Date(now),
        type: "waited",
        detail: { reason: set.reason, until: new Date(set.dueAt).toISOString() },
      })),
  );
  const entries = moved.map(({ key, set, cappedRecipientId }) =>
    waitingEntry(key, { dueAt: Math.min(set.dueAt, set.expiresAt), cappedRecipientId }),
  );
  await enqueueDeliveries(ctx, tx, entries);
}

/** When a row that was taken and not sent is next due. Campaigns take turns; other sends keep their place. */
export function nextTurn(row: Subject["row"], now: number): number {
  return row.campaignId === null ? row.dueAt.getTime() : now;
}

/**
 * Returns deliveries to the backlog. They have been looked at, so they join the queue of their kind of traffic, and
 * without capacity can rest there until they expire. With `retryAt`, they are looked at afresh then.
 */
export function putBack(
  { ctx, now }: Scene,
  tx: Queryable,
  subjects: Subject[],
  retryAt?: number,
): Promise<void> {
  const entries = subjects.map((subject) => ({
    ...waitingEntry(subject.delivery, {
      dueAt: retryAt ?? nextTurn(subject.row, now),
      // A settled member of a repeat may be past its expiry, and must not make the row spin.
      reviewAt: retryAt ?? Math.max(subject.delivery.expiresAt, now + 1000),
      waitingSince: subject.row.waitingSince.getTime(),
    }),
    repeatKey: subject.row.repeatKey,
    traffic: retryAt === undefined ? trafficOf(subject) : null,
  }));
  return enqueueDeliveries(ctx, tx, entries);
}
