import type { Delivery } from "#server/ledger/backlog/load.ts";
import {
  addInFlight,
  channelOf,
  isSlow,
  type Stream,
  wake,
  wakeQueues,
} from "#server/ledger/backlog/backlog.ts";
import { noteErased } from "#server/ledger/backlog/campaign.ts";
import { markDispatched } from "#server/ledger/backlog/new-deliveries.ts";
import { ClaimOvertaken, removeReserved } from "#server/ledger/backlog/reservations.ts";
import { type Move, writeOrMove } from "#server/ledger/deliveries/transitions.ts";
import { expectedSignals } from "#server/providers/accounts/signals.ts";
import { requestTopUp } from "#server/sending/campaigns/run/jobs.ts";
import { storeSlots, withSlot } from "#server/ledger/rules/frequency.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { logLevelOf } from "#server/platform/db/outage.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { startFlows } from "#server/sending/flows/gather.ts";
import { updateProviders } from "../answers/feedback.ts";
import { attachedBytes } from "../batches/attachments.ts";
import {
  type Batch,
  type Claim,
  type Plan,
  type Ready,
  type Request,
  membersIn,
  sendOf,
  sizeOf,
} from "../batches/batch.ts";
import { createDispatcher } from "#server/providers/routing/dispatcher.ts";
import { requestKeyOf } from "../batches/requests.ts";
import { setAside } from "../batches/set-aside.ts";

// One transaction removes the reserved rows and stores what was decided. What goes now becomes `sending`.

function keeping(requests: Request<Ready>[], keep: (member: Ready) => boolean): Request<Ready>[] {
  return requests
    .map((request) => {
      const members = request.repeat ? request.members : request.members.filter(keep);
      return members.length === request.members.length
        ? request
        : { ...request, members, key: request.key && requestKeyOf(members) };
    })
    .filter((request) => request.members.length > 0);
}

/** Takes each person's frequency slots. Whoever another claim reached meanwhile waits, to be decided again. */
async function withinCaps(tx: Queryable, plan: Plan): Promise<Plan> {
  const { stream, settings, now } = plan.part.conditions;
  if (stream.lane === "critical") return plan;
  const sends = membersIn(plan.requests.filter(({ repeat }) => !repeat)).map(({ candidate }) => candidate);
  const updates = [...groupBy(sends, ({ delivery }) => delivery.recipientId)].map(([recipientId, own]) => ({
    recipientId,
    readVersion: own[0].person?.slotsVersion ?? null,
    slots: own.reduce(
      (slots, send) => withSlot(sendOf(send, now), slots, settings.caps),
      own[0].person?.slots ?? [],
    ),
  }));
  const raced = await storeSlots(tx, stream.step, updates);
  if (raced.size === 0) return plan;
  const lost = sends.filter(({ delivery }) => raced.has(delivery.recipientId));
  return {
    ...plan,
    requests: keeping(plan.requests, ({ delivery }) => !raced.has(delivery.recipientId)),
    waiting: [...plan.waiting, ...lost.map((candidate) => ({ candidate }))],
  };
}

export function batchOf({ part, requests }: Plan): Batch {
  const { stream, settings, allowTo } = part.conditions;
  let attached = 0;
  for (const { members } of requests)
    for (const { candidate } of members) attached += attachedBytes(candidate.intent);
  return { id: part.batchId, stream, settings, allowTo, requests, attachedBytes: attached };
}

/** Writes down, before any call, who is sending what: all that recovery needs if this worker dies. */
async function markSending(ctx: Ctx, tx: Queryable, workerId: string, plan: Plan): Promise<Batch> {
  const { batchId, conditions } = plan.part;
  if (plan.requests.length === 0) return batchOf(plan);
  const signalsOf = expectedSignals(ctx, conditions.settings);
  const moves: Move<Delivery>[] = [];
  for (const { provider, members, key } of plan.requests) {
    for (const { candidate, delivery, message, locale, variables, renderedAt } of members) {
      const set = {
        batchId,
        claimedAt: renderedAt,
        providerId: provider.id,
        signals: signalsOf(provider, candidate),
        templateVersionId: candidate.version.id,
        address: message.to,
        locale,
        variables,
        requestKey: key ?? null,
        reason: null,
      };
      moves.push({ key: delivery, set });
    }
  }
  const keys = moves.map(({ key }) => key);
  await addInFlight(tx, { id: batchId, workerId, ...conditions }, keys);
  const claimed = await writeOrMove(tx, "claim", moves);
  if (claimed.length === moves.length) return batchOf(plan);
  const ids = new Set(claimed.map(({ key }) => key.id));
  return batchOf({ ...plan, requests: keeping(plan.requests, ({ delivery }) => ids.has(delivery.id)) });
}

/** What was paid for, and then lost a race, must not use up a quota or the SMS budget. */
async function refundDropped(ctx: Ctx, paid: Request<Ready>[], { stream, requests }: Batch): Promise<void> {
  if (sizeOf(paid) === sizeOf(requests)) return;
  const sending = new Set(membersIn(requests));
  const dropped = keeping(paid, (member) => !sending.has(member)).filter(({ repeat }) => !repeat);
  const now = ctx.clock.now().getTime();
  const uncalled = dropped.map((request) => ({ request, startedAt: now, endedAt: now }));
  // The batch is committed, and must be sent whatever becomes of this.
  await updateProviders(ctx, stream.lane, uncalled).catch((err: unknown) =>
    ctx.log[logLevelOf(err)]({ err }, "Could not give back what a claim had spent"),
  );
}

/** Sets the channel's job for when a provider can next take something, judged by what this claim has spent. */
async function wakeWithCapacity(
  ctx: Ctx,
  tx: Queryable,
  from: Stream,
  { part, usable }: Plan,
): Promise<void> {
  const { conditions, queues, candidates } = part;
  const { stream } = conditions;
  const now = ctx.clock.now().getTime();
  const dispatcher = createDispatcher({ ...conditions, usable, now });
  const nextAt = (traffic: string | null): Date => new Date(dispatcher.routeOf(traffic).nextAt);
  const notBefore = nextAt(null).getTime() > now ? nextAt(null) : undefined;
  if (isSlow(from)) await wake(tx, from, notBefore);
  if (!queues) return wake(tx, stream, notBefore);
  const traffic = new Set([...queues, ...candidates.map((candidate) => candidate.traffic)]);
  await wakeQueues(tx, stream, new Map([...traffic].map((kind) => [kind, nextAt(kind)])));
}

/**
 * Throws `ClaimOvertaken` if what the claim read no longer holds. A sender that `carriesOn` by itself needs no job,
 * and its last claim sets one.
 */
export async function commitClaim(
  ctx: Ctx,
  claim: Claim,
  planned: Plan[],
  { workerId, carriesOn }: { workerId: string; carriesOn: boolean },
): Promise<Batch[]> {
  const { stream, rows, plainIds, flowIds, erased } = claim;
  // Channels are locked in one order, so that two claims never wait for each other.
  const ordered = planned.toSorted((a, b) =>
    a.part.conditions.stream.step.localeCompare(b.part.conditions.stream.step),
  );
  const batches: Batch[] = [];
  await ctx.db.transaction(async (tx) => {
    const [, isCurrent, ...plans] = await Promise.all([
      removeReserved(tx, rows),
      markDispatched(tx, plainIds),
      ...ordered.map((plan) => withinCaps(tx, plan)),
    ]);
    if (!isCurrent) throw new ClaimOvertaken();
    await startFlows(ctx, tx, flowIds);

    for (const [index, plan] of plans.entries()) {
      const batch = (batches[index] = await markSending(ctx, tx, workerId, plan));
      await setAside(ctx, tx, plan);
      const { candidates, postponed } = plan.part;
      const sentAll = sizeOf(batch.requests) === candidates.length + postponed.length;
      if (!sentAll || !(carriesOn || stream.step === "fan-out"))
        await wakeWithCapacity(ctx, tx, stream, plan);
    }
    if (stream.step === "fan-out") await wake(tx, stream);
    for (const [campaignId, count] of erased) await noteErased(tx, campaignId, channelOf(stream), count);
    for (const campaignId of new Set(rows.flatMap((row) => row.campaignId ?? [])))
      await requestTopUp(ctx, tx, { campaignId, channel: channelOf(stream) });
  });
  for (const [index, batch] of batches.entries())
    await refundDropped(ctx, ordered[index]?.requests ?? [], batch);
  return batches;
}
