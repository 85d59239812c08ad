import type { Channel, Lane } from "#server/channels/registry.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup } from "#server/providers/routing/setup.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sum } from "#server/platform/base/collections.ts";
import { type AttachmentRoom, createAttachmentRoom } from "./attachments.ts";
import { type Answer, type Batch, type Opening, type Plan, membersIn, sizeOf } from "./batch.ts";
import { Connections } from "./connections.ts";
import { type Booking, type InFlight, lengthOf, maxInFlight } from "./in-flight.ts";
import { capacityOf, separateQueues } from "./reserve.ts";

const mostExtra = 1000;
const mostSlow = 100;
const fastPerSecond = 1000;

/** What a worker keeps, from one batch to the next, for one lane and channel. */
export class Outlet {
  readonly inFlight: InFlight;
  readonly connections: Connections;
  readonly attachments = createAttachmentRoom();
  /** Claims under way. */
  claims = 0;
  /** One of them has yet to take its room, and another would count on the same. */
  isOpening = false;
  /** Its last claim left work that a provider could take, so it goes on without waiting for a job. */
  isBehind = false;
  /** Its providers' rates were far off at its last claim. */
  isUnhindered = false;
  /** How many deliveries beyond its room the next claim takes, and how many the next slow one does. */
  extra = 0;
  slowAtOnce = 1;

  constructor(ctx: Ctx, inFlight: InFlight) {
    this.inFlight = inFlight;
    this.connections = new Connections(ctx);
  }

  /** How many to claim before there is room for them. Under a rate, they might find it spent. */
  ahead(): number {
    return this.isBehind && this.isUnhindered ? this.inFlight.ahead() : 0;
  }

  /** It is busy, and so fast that it will soon have room for a whole batch. */
  isCatchingUp(): boolean {
    const isBusy = this.isBehind || this.claims > 0 || this.inFlight.isHalfFull();
    return isBusy && this.isUnhindered && this.inFlight.pace() >= fastPerSecond;
  }

  /** A flood that cannot be sent is worked through in large bites, however little the provider has room for. */
  noteUnsent({ part, ended, deferred, slow }: Plan): void {
    const unsent = ended.length + deferred.length + slow.length;
    this.extra = 2 * unsent > part.candidates.length ? Math.min(mostExtra, 2 * unsent) : 0;
  }

  noteSlow(reserved: number, rendered: number): void {
    this.slowAtOnce = Math.min(mostSlow, rendered < reserved ? rendered : 2 * rendered);
  }

  noteStarted({ requests, attachedBytes }: Batch): void {
    const lengths = membersIn(requests).map(({ message }) => lengthOf(message));
    this.inFlight.hold(lengths.length);
    this.inFlight.weigh(sum(lengths) / lengths.length);
    this.attachments.bytes -= attachedBytes;
  }

  noteRecorded(answers: Answer[]): void {
    const countOf = (some: Answer[]): number => sizeOf(some.map(({ request }) => request));
    const accepted = answers.filter(({ outcomes }) => outcomes?.[0]?.kind === "accepted");
    const answerMs = sum(accepted.map(({ startedAt, endedAt }) => endedAt - startedAt)) / answers.length;
    this.inFlight.remove(countOf(answers), countOf(answers.filter(({ outcomes }) => outcomes)), answerMs);
  }
}

/** What a claim holds of its worker while it is under way. */
export interface Claimant {
  settings: Settings;
  /** Holds or books room for up to `most` deliveries on a channel. Asking again gives the same room. */
  open(channel: Channel, most: number): Promise<Opening>;
  attachmentsOf(channel: Channel): AttachmentRoom;
  /** Waits for room that was only booked. False if it does not come. */
  hasRoom(): Promise<boolean>;
  /** Lets go of the room. */
  release(): void;
  /** Reads afresh how the workspace stands. */
  refresh(): Promise<void>;
}

type Outlets = Record<Channel, Outlet>;

export async function createClaimant(ctx: Ctx, lane: Lane, outlets: Outlets): Promise<Claimant> {
  let setup = await readSetup(ctx);
  const openings = new Map<Channel, Opening>();
  const releases: (() => void)[] = [];
  let booking: Booking | undefined;

  async function open(channel: Channel, most: number): Promise<Opening> {
    const conditions = await conditionsFor(ctx, setup, { lane, step: channel });
    const queues = await separateQueues(ctx.db, conditions);
    const capacity = capacityOf(conditions, queues !== undefined);
    const outlet = outlets[channel];
    const { inFlight } = outlet;
    outlet.isUnhindered = capacity.most > maxInFlight;
    const free = Math.min(most, capacity.most, inFlight.room(capacity.least));
    const room = free === 0 && most === Infinity ? outlet.ahead() : free;
    if (room > free) booking = inFlight.book(room);
    else inFlight.hold(room);
    releases.push(booking?.release ?? (() => inFlight.hold(-room)));
    const opening = { conditions, queues, room, capacity };
    openings.set(channel, opening);
    return opening;
  }

  return {
    settings: setup.settings,
    open: async (channel, most) => openings.get(channel) ?? open(channel, most),
    attachmentsOf: (channel) => outlets[channel].attachments,
    hasRoom: async () => booking?.isHeld() ?? true,
    release() {
      for (const release of releases.splice(0)) release();
      openings.clear();
    },
    async refresh() {
      setup = await readSetup(ctx);
    },
  };
}
