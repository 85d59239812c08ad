import { setTimeout as sleep } from "node:timers/promises";
import { goesToDevices } from "#server/channels/registry.ts";
import { recordLostCopies } from "#server/ledger/deliveries/copies.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import { bisect } from "#server/platform/db/bisect.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import { prepared, sql } from "#server/platform/db/sql.ts";
import type { Outcome } from "#server/channels/adapter/adapter.ts";
import { errorDetail } from "#server/channels/adapter/outcomes.ts";
import { type Doubt, doubtTokens } from "#server/providers/accounts/doubted-tokens.ts";
import { schedulePolls } from "#server/providers/reports/polls.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { markUnknown, recordResults, type Result } from "../answers/results.ts";
import type { Answer, Batch } from "../batches/batch.ts";
import { nextStateOf } from "../answers/next-state.ts";
import { updateProviders } from "../answers/feedback.ts";

// Stores what each answer means.

/** Answers wait this long for the rest of their batch, so that one hung call keeps no other `sending`. */
const recordAfterMs = 200;
const mostFailures = 3;
const longestPauseMs = 30_000;

function resultsOf(batch: Batch, answer: Answer, provider: WatchedProvider): Result[] {
  const { request, outcomes, startedAt, endedAt } = answer;
  // Few different values, so that deliveries that fail together share a few backlog rows.
  const jitter = Math.floor(Math.random() * 9) / 8;
  const inDoubt = request.repeat === true || outcomes?.some((outcome) => outcome.kind === "in_doubt");
  // A code that may arrive twice is better than one that waits for a provider which has left it unanswered.
  const movesOn =
    batch.stream.lane === "critical" &&
    batch.settings.inDoubt.critical === "send_again" &&
    outcomes !== undefined &&
    request.members.some(({ fallback }) => fallback === "untried");
  const repeat =
    request.key !== undefined && inDoubt && !movesOn
      ? { key: request.key, members: request.members.map((member) => member.delivery) }
      : undefined;
  const providerId = provider.id;
  return request.members.map(({ delivery: key, message, fallback, failures, droppedCopies }, index) => {
    const outcome = outcomes?.[index] ?? { kind: "not_called" };
    const earlier = failures.find((one) => one.providerId === providerId);
    const around = {
      now: endedAt,
      settings: batch.settings,
      breaker: provider.health.breaker,
      deduplicated: request.key !== undefined,
      probe: request.probe === true,
      jitter,
      fallback,
      earlier,
    };
    const next = nextStateOf(key, outcome, around);
    const address = message.to;
    return { key, outcome, next, repeat, startedAt, endedAt, earlier, providerId, address, droppedCopies };
  });
}

function doubtsOf({ request: { provider, members }, outcomes = [] }: Answer): Doubt[] {
  return members
    .filter((_, index) => outcomes[index]?.kind === "misconfigured" && outcomes[index].doubtsToken)
    .map(({ message }) => ({ provider, recipientId: message.recipientId, token: message.to }));
}

function lostCopiesOf(results: Result[]): Parameters<typeof recordLostCopies>[2] {
  const lost: Parameters<typeof recordLostCopies>[2] = [];
  for (const { key, outcome, droppedCopies, providerId } of results) {
    if (outcome.kind !== "accepted") continue;
    if (droppedCopies) lost.push(...droppedCopies.map((copy) => ({ ...copy, key })));
    if (outcome.refusedCopies)
      lost.push(...outcome.refusedCopies.map((copy) => ({ ...copy, key, providerId })));
  }
  return lost;
}

function awaitingReport({ request, outcomes = [] }: Answer): Delivery[] {
  return request.members.flatMap(({ delivery }, index) =>
    outcomes[index]?.kind === "accepted" ? [delivery] : [],
  );
}

const isPolled = ({ request }: Answer): boolean => adapterFor(request.provider.type).poll !== undefined;
const wasAccepted = ({ outcomes }: Answer): boolean =>
  outcomes?.every(({ kind }) => kind === "accepted") === true;

function logCalls(ctx: Ctx, answers: Answer[]): void {
  const verbose = ctx.log.isLevelEnabled("debug");
  for (const { request, outcomes = [] } of verbose ? answers : answers.filter((one) => !wasAccepted(one))) {
    for (const [index, { kind }] of outcomes.entries()) {
      if (kind === "accepted" && !verbose) continue;
      const { traceId, deliveryId } = request.members[index]?.message ?? {};
      const fields = { traceId, deliveryId, provider: request.provider.key, outcome: kind };
      ctx.log[kind === "accepted" ? "debug" : "info"](fields, "Called a provider");
    }
  }
}

/** A request that must be repeated whole stays whole. */
function byMember(answer: Answer): Answer[] {
  const { request, outcomes } = answer;
  if (request.key !== undefined && !wasAccepted(answer)) return [answer];
  return request.members.map((member, index) => ({
    ...answer,
    request: { ...request, members: [member] },
    outcomes: outcomes?.slice(index, index + 1),
  }));
}

/** What happened, without anything that the provider said. */
function withoutWords(answer: Answer): Answer {
  const detail = "Belfry could not store the provider's answer.";
  const outcomes = answer.outcomes?.map((outcome): Outcome =>
    outcome.kind === "accepted" ? { kind: "accepted" } : { ...outcome, detail },
  );
  return { ...answer, outcomes };
}

/**
 * Records some of a batch's answers; with the `last`, the batch is over. An answer that is known must not be lost,
 * so this keeps trying while the database is away, until `abandon` fires. One that cannot be stored holds up no other.
 */
async function settle(
  ctx: Ctx,
  batch: Batch,
  answers: Answer[],
  last: boolean,
  abandon: AbortSignal,
  onRecorded: (answers: Answer[]) => void,
): Promise<void> {
  logCalls(ctx, answers);
  let providers: Map<number, WatchedProvider> | undefined;
  let left = answers;

  function record(some: Answer[], endsBatch = false): Promise<void> {
    const results: Result[] = [];
    for (const answer of some) {
      const { provider } = answer.request;
      results.push(...resultsOf(batch, answer, providers?.get(provider.id) ?? provider));
    }
    const unaccepted = some.filter((answer) => !wasAccepted(answer));
    return ctx.db.transaction(async (tx) => {
      // Recovery takes this row too, so the two never work on the same batch at once.
      const taking = tx.query(
        prepared(
          endsBatch
            ? sql`delete from belfry.backlog where id = ${batch.id}`
            : sql`select from belfry.backlog where id = ${batch.id} for update`,
        ),
      );
      await Promise.all([taking, recordResults(ctx, tx, batch, results)]);
      await recordLostCopies(ctx, tx, lostCopiesOf(results));
      await schedulePolls(ctx, tx, some.filter(isPolled).flatMap(awaitingReport));
      if (goesToDevices(batch.stream.step)) await doubtTokens(tx, unaccepted.flatMap(doubtsOf));
    });
  }

  function noteRecorded(some: Answer[]): void {
    const recorded = new Set(some);
    left = left.filter((answer) => !recorded.has(answer));
    onRecorded(some);
  }

  /** Culprits are given a few rounds, in case the fault passes. */
  function recordInParts(isLastRound: boolean): Promise<void> {
    left = left.flatMap(byMember);
    return bisect(
      left,
      async (some) => {
        await record(some);
        noteRecorded(some);
      },
      async (culprit, error) => {
        if (!isLastRound) return;
        const keys = culprit.request.members.map(({ delivery }) => delivery);
        const detail = `Belfry could not store the provider's answer: ${errorDetail(error)}`;
        await bisect([withoutWords(culprit)], record, () => markUnknown(ctx, batch.id, keys, detail));
        noteRecorded([culprit]);
      },
    );
  }

  for (let failures = 0; !abandon.aborted;) {
    try {
      if (failures === 0) providers ??= await updateProviders(ctx, batch.stream.lane, answers);
      else await recordInParts(failures >= mostFailures);
      await record(left, last);
      return onRecorded(left);
    } catch (err) {
      const outage = isDatabaseOutage(err);
      ctx.log[outage ? "debug" : "error"]({ err }, "Could not record a batch yet");
      await sleep(outage ? 250 : Math.min(longestPauseMs, 500 * (failures++) ** 2));
    }
  }
}

/** Takes a batch's answers as they come, and records them a few times at most. */
export function createRecorder(
  ctx: Ctx,
  batch: Batch,
  abandon: AbortSignal,
  onRecorded: (answers: Answer[]) => void,
): { add: (answer: Answer) => void; finish: () => Promise<void> } {
  const answers: Answer[] = [];
  let timer: NodeJS.Timeout | undefined;
  let recorded = Promise.resolve();

  function record(last: boolean): Promise<void> {
    timer = undefined;
    return settle(ctx, batch, answers.splice(0), last, abandon, onRecorded);
  }

  return {
    add(answer) {
      answers.push(answer);
      timer ??= setTimeout(() => void (recorded = recorded.then(() => record(false))), recordAfterMs);
    },
    async finish() {
      clearTimeout(timer);
      await recorded;
      await record(true);
    },
  };
}
