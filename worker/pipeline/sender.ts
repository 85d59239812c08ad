import { byChannel, type Channel, channels, type Lane } from "#server/channels/registry.ts";
import { channelOf, isSlow, maxBatch, type Step, type Stream, wake } from "#server/ledger/backlog/backlog.ts";
import {
  ClaimOvertaken,
  releaseReserved,
  reserveChosen,
  type ReservedRow,
  reserveDue,
} from "#server/ledger/backlog/reservations.ts";
import { isDatabaseOutage, logLevelOf } from "#server/platform/db/outage.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Batch, Plan } from "../batches/batch.ts";
import { gather } from "../batches/gather.ts";
import type { InFlight } from "../batches/in-flight.ts";
import { isolate } from "../batches/isolate.ts";
import { type Claimant, createClaimant, Outlet } from "../batches/outlet.ts";
import { payFor } from "../batches/permits.ts";
import { membersOf, reserveRows } from "../batches/reserve.ts";
import { renderSlow } from "../batches/slow-messages.ts";
import { callProviders } from "./call.ts";
import { type ClaimRequest, loadClaim } from "./claim.ts";
import { batchOf, commitClaim } from "./commit.ts";
import { planClaim } from "./prepare.ts";
import { createRecorder } from "./record.ts";

// The road of a batch: reserve rows of the backlog, claim, prepare, commit, call, record.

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

/** One lane in one worker. */
export interface Sender {
  outlets: Record<Channel, Pick<Outlet, "connections">>;
  /** Whether it has any use for the step's job just now. */
  wantsJob(step: Step): boolean;
  /** Claims one batch and starts its calls. It does not wait for them, so a slow provider holds no job slot. */
  send(step: Step): Promise<void>;
  /** Resolves when every batch that was started is recorded. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

/** A campaign's claims overlap, so that Postgres reads and writes while another is rendered. Other sends keep their order. */
const claimsAtOnce: Record<Lane, number> = { critical: 1, standard: 1, promotional: 3 };

export function createSender(
  ctx: Ctx,
  lane: Lane,
  inFlightFor: (lane: Lane) => InFlight,
  host: SenderHost,
): Sender {
  const running = new Set<Promise<unknown>>();
  const outlets = byChannel(() => new Outlet(ctx, inFlightFor(lane)));

  function inBackground(work: Promise<unknown>): void {
    const done = work
      .catch((err: unknown) => ctx.log[logLevelOf(err)]({ err }, "Could not send a batch"))
      .finally(() => running.delete(done));
    running.add(done);
  }

  const hasRoom = ({ inFlight }: Outlet): boolean => host.leaseId() !== undefined && inFlight.room() > 0;
  const canClaim = (outlet: Outlet): boolean =>
    outlet.claims < claimsAtOnce[lane] &&
    (hasRoom(outlet) || (host.leaseId() !== undefined && outlet.ahead() > 0));
  /** Undefined for the fan-out, and for a stream of slow messages. */
  const outletOf = (step: Step): Outlet | undefined =>
    step in outlets ? outlets[step as Channel] : undefined;

  function carryOn(channel: Channel): void {
    const outlet = outlets[channel];
    if (outlet.isBehind && !outlet.isOpening && canClaim(outlet) && !host.stopping.aborted)
      inBackground(send(channel).finally(() => outlet.isBehind || host.onRoom()));
  }

  async function reserve(stream: Stream, claimant: Claimant): Promise<ReservedRow[]> {
    if (stream.step === "fan-out") return reserveDue(ctx.db, stream, ctx.clock.now().getTime(), maxBatch);
    const channel = channelOf(stream);
    const outlet = outlets[channel];
    if (isSlow(stream))
      return reserveRows(ctx.db, stream, await claimant.open(channel, outlet.slowAtOnce), 0);
    const opening = await claimant.open(channel, Infinity);
    outlet.isOpening = false;
    const rows = await reserveRows(ctx.db, stream, opening, outlet.extra);
    const { room, capacity } = opening;
    // With no room, another claim was quicker, and this one has learnt nothing.
    if (room > 0 || capacity.most === 0) outlet.isBehind = room < capacity.most && membersOf(rows) >= room;
    carryOn(channel);
    return rows;
  }

  /** Reads, prepares and commits the rows' members, and starts their calls. */
  async function claimRows(request: ClaimRequest, claimant: Claimant, workerId: string): Promise<void> {
    const { stream } = request;
    let claim = await loadClaim(ctx, request, claimant);
    let plans = planClaim(ctx, claim);
    const slow = isSlow(stream) ? plans.flatMap((plan) => plan.slow) : [];
    if (slow.length > 0) {
      // Its room would keep other messages waiting meanwhile.
      claimant.release();
      outlets[channelOf(stream)].noteSlow(slow.length, await renderSlow(ctx, slow));
      await claimant.refresh();
      claim = await loadClaim(ctx, request, claimant);
      plans = planClaim(ctx, claim);
    }
    if (request.rows.length > 0 && !(await claimant.hasRoom())) throw new ClaimOvertaken();
    if (stream.step !== "fan-out") carryOn(channelOf(stream));
    const outlet = outletOf(stream.step);
    const paid: Plan[] = [];
    try {
      for (const plan of plans) paid.push(await payFor(ctx, plan));
      const carriesOn = outlet?.isBehind === true;
      for (const batch of await commitClaim(ctx, claim, paid, { workerId, carriesOn }))
        callAndRecord(batch, () => !host.stopping.aborted && host.leaseId() === workerId);
    } catch (error) {
      // It may have committed all the same. Recording its calls as not made returns its deliveries and what it spent.
      for (const plan of paid) callAndRecord(batchOf(plan), () => false);
      throw error;
    }
    // Only the channel's own claims show what waits in its stream.
    if (paid[0]) outlet?.noteUnsent(paid[0]);
  }

  function callAndRecord(batch: Batch, mayCall: () => boolean): void {
    if (batch.requests.length === 0) return;
    const outlet = outlets[batch.stream.step];
    outlet.noteStarted(batch);
    const recorder = createRecorder(ctx, batch, host.abandon, (answers) => {
      const wasFull = outlet.inFlight.room() === 0;
      outlet.noteRecorded(answers);
      carryOn(batch.stream.step);
      if (wasFull && !outlet.isBehind) host.onRoom();
    });
    inBackground(
      callProviders(ctx, batch, outlet.connections, mayCall, recorder.add)
        .then(recorder.finish)
        .finally(() => (outlet.attachments.bytes += batch.attachedBytes)),
    );
  }

  /** `chosen` are rows on which a claim has failed. Those without deliveries get them, undecided, to fail one by one. */
  async function sendBatch(stream: Stream, chosen?: number[]): Promise<ReservedRow[]> {
    const workerId = host.leaseId();
    if (workerId === undefined) return [];
    const claimant = await createClaimant(ctx, lane, outlets);
    let rows: ReservedRow[] = [];
    try {
      rows = await (chosen ? reserveChosen(ctx.db, stream, chosen) : reserve(stream, claimant));
      await claimRows({ stream, rows, undecided: chosen !== undefined }, claimant, workerId);
    } catch (error) {
      claimant.release();
      if (rows.length === 0) throw error;
      await releaseReserved(ctx.db, rows);
      if (!(error instanceof ClaimOvertaken)) {
        if (chosen || isDatabaseOutage(error)) throw error;
        await isolate(ctx, stream, rows, (ids) => sendBatch(stream, ids));
      }
      await wake(ctx.db, stream);
    }
    claimant.release();
    return rows;
  }

  async function fanOut(): Promise<void> {
    const [startedAt, now] = [performance.now(), ctx.clock.now().getTime()];
    const rows = await sendBatch({ lane, step: "fan-out" });
    const lateMs = now - (rows.at(-1)?.dueAt.getTime() ?? now);
    if (lane !== "critical")
      await gather(Object.values(outlets), { size: membersOf(rows), startedAt, lateMs });
  }

  async function send(step: Step): Promise<void> {
    if (step === "fan-out") return fanOut();
    const outlet = outletOf(step);
    if (!outlet) return sendBatch({ lane, step }).then(() => {});
    outlet.claims += 1;
    outlet.isOpening = true;
    try {
      await sendBatch({ lane, step });
    } catch (error) {
      outlet.isBehind = false;
      throw error;
    } finally {
      outlet.claims -= 1;
      outlet.isOpening &&= outlet.claims > 0;
      carryOn(step as Channel);
    }
  }

  return {
    outlets,
    send,
    wantsJob(step) {
      if (step === "fan-out") return host.leaseId() !== undefined;
      const outlet = outlets[channelOf({ lane, step })];
      return isSlow({ lane, step }) ? hasRoom(outlet) : canClaim(outlet);
    },
    async idle() {
      while (running.size > 0) await Promise.all(running);
    },
    async close() {
      await Promise.all(channels.map((channel) => outlets[channel].connections.close()));
    },
  };
}
