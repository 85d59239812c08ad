import pLimit from "p-limit";
import { slowStreamOf, wake } from "#server/ledger/backlog/backlog.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { createAttachmentRoom } from "./attachments.ts";
import type { Answer, Batch, SendingStream } from "./batch.ts";
import { callProviders } from "./call.ts";
import { claimBatch, type Source, type Tally } from "./claim.ts";
import { createConnections } from "./connections.ts";
import { isolating } from "./isolate.ts";
import { settle } from "./settle.ts";
import { queueAsSlow, renderReserved, type Reservation, reserve, takeReserved } from "./slow-messages.ts";
import { takeRows, takeSlowRows } from "./take.ts";
import { lengthOf, type Window } from "./window.ts";

export interface SenderHost {
  /** The id under which this worker holds its lease. Undefined if it holds none just now. */
  leaseId(): string | undefined;
  /** No more calls may start. */
  stopping: AbortSignal;
  /** Answers that still cannot be recorded are left to recovery. */
  abandon: AbortSignal;
  /** A sender that was full can take work again. */
  onRoom(): void;
}

/** One lane and channel in one worker. */
export interface Sender {
  hasRoom(): boolean;
  canClaim(): boolean;
  /** Claims one batch and starts its calls. It does not wait for them, so a slow provider holds no job slot. */
  sendBatch(): Promise<void>;
  /** As `sendBatch`, after any claim under way. Without room, it leaves the work to the stream's job. */
  sendNext(): Promise<void>;
  /** Renders about a second's worth of the deliveries that are slow to render, and starts their calls. */
  sendSlow(): Promise<void>;
  /** Resolves when every batch that was started is recorded. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

/** Answers wait this long for the rest of their batch, so that one hung call keeps no other `sending`. */
const recordAfterMs = 200;
const mostExtra = 1000;
const mostSlow = 100;

function sizeOf(answers: Pick<Answer, "request">[]): number {
  return answers.reduce((sum, { request }) => sum + request.members.length, 0);
}

function averageAnswerMs(answers: Answer[]): number {
  const accepted = answers.filter(({ outcomes }) => outcomes?.[0]?.kind === "accepted");
  return accepted.reduce((sum, { startedAt, endedAt }) => sum + endedAt - startedAt, 0) / answers.length;
}

function averageLength({ requests }: Batch): number {
  const members = requests.flatMap((request) => request.members);
  return members.reduce((sum, { message }) => sum + lengthOf(message), 0) / (members.length || 1);
}

export function createSender(ctx: Ctx, stream: SendingStream, window: Window, host: SenderHost): Sender {
  const connections = createConnections(ctx);
  const running = new Set<Promise<void>>();
  const inTurn = pLimit(1);
  const roomForAttachments = createAttachmentRoom();
  /** How many deliveries beyond its room the next claim takes, and how many the next slow one does. */
  let extra = 0;
  let slowAtOnce = 1;

  function release(recorded: Answer[]): void {
    const wasFull = window.room() === 0;
    window.remove(
      sizeOf(recorded),
      sizeOf(recorded.filter((answer) => answer.outcomes)),
      averageAnswerMs(recorded),
    );
    if (wasFull) host.onRoom();
  }

  async function run(batch: Batch, mayCall: () => boolean): Promise<void> {
    const answers: Answer[] = [];
    let timer: NodeJS.Timeout | undefined;
    let recorded = Promise.resolve();

    async function record(last: boolean): Promise<void> {
      timer = undefined;
      const wave = answers.splice(0);
      await settle(ctx, batch, wave, last, host.abandon, release);
    }

    await callProviders(ctx, batch, connections, mayCall, (answer) => {
      answers.push(answer);
      timer ??= setTimeout(() => void (recorded = recorded.then(() => record(false))), recordAfterMs);
    });
    clearTimeout(timer);
    await recorded;
    await record(true);
  }

  function start(batch: Batch, mayCall: () => boolean): void {
    window.weigh(averageLength(batch));
    roomForAttachments.bytes -= batch.attachedBytes;
    const done = run(batch, mayCall).finally(() => {
      roomForAttachments.bytes += batch.attachedBytes;
      running.delete(done);
    });
    running.add(done);
  }

  async function claimAndStart(source: Source): Promise<Tally | undefined> {
    const workerId = host.leaseId();
    if (workerId === undefined) return undefined;
    const claimed: Batch[] = [];
    let reserved = 0;
    const takeRoom = (count: number): number => {
      window.add(count);
      reserved += count;
      return count;
    };
    let committed = false;
    try {
      const tally = await claimBatch(
        ctx,
        stream,
        {
          workerId,
          room: (requestSize) => takeRoom(window.room(requestSize)),
          roomForAttachments,
          onClaim: (batch) => claimed.push(batch),
        },
        source,
      );
      committed = true;
      return tally;
    } finally {
      window.add(
        sizeOf(claimed.flatMap((batch) => batch.requests.map((request) => ({ request })))) - reserved,
      );
      // A claim that failed may have committed all the same. It makes no calls, which returns its deliveries.
      for (const batch of claimed) {
        const ours = committed && batch === claimed.at(-1);
        start(batch, () => ours && !host.stopping.aborted && host.leaseId() === workerId);
      }
    }
  }

  const leaveSlow: Source["leaveSlow"] = (tx, slow) => queueAsSlow(ctx, tx, slow);

  function claimFrom({ isSlow, take: usual, leaveSlow: leave }: Source): Promise<void> {
    return isolating(ctx, isSlow ? slowStreamOf(stream) : stream, async (take) => {
      const tally = await claimAndStart({
        isSlow,
        leaveSlow: leave,
        take: (scene, tx, queues) => take(tx, () => usual(scene, tx, queues)),
      });
      // A flood that cannot be sent is worked through in large bites, however little the provider has room for.
      if (tally && !isSlow)
        extra = tally.setAside > tally.sendable ? Math.min(mostExtra, 2 * tally.setAside) : 0;
    });
  }

  const claimNext = (): Promise<void> =>
    claimFrom({ isSlow: false, leaveSlow, take: (scene, tx, queues) => takeRows(scene, tx, queues, extra) });

  async function sendSlow(): Promise<void> {
    const reservations: Reservation[] = [];
    await inTurn(claimFrom, {
      isSlow: true,
      take: (scene, tx) => takeSlowRows(scene, tx, slowAtOnce),
      leaveSlow: async (tx, slow) => void reservations.push(await reserve(ctx, tx, slow)),
    });
    for (const reservation of reservations) {
      const rendered = await renderReserved(ctx, reservation);
      slowAtOnce = Math.min(mostSlow, rendered < reservation.slow.length ? rendered : 2 * rendered);
      await inTurn(claimFrom, {
        isSlow: true,
        leaveSlow,
        take: (_, tx) => takeReserved(tx, stream, reservation),
      });
    }
  }

  const hasRoom = (): boolean => host.leaseId() !== undefined && window.room() > 0;

  return {
    hasRoom,
    sendSlow,
    canClaim: () => inTurn.activeCount + inTurn.pendingCount === 0 && hasRoom(),
    sendBatch: () => inTurn(claimNext),
    async sendNext() {
      // A claim that has yet to start will see whatever is committed by now.
      if (inTurn.pendingCount > 0) return;
      await inTurn(() => (hasRoom() ? claimNext() : wake(ctx, ctx.db, stream)));
    },
    async idle() {
      while (running.size > 0) await Promise.all(running);
    },
    close: () => connections.close(),
  };
}
