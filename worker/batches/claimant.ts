import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conditionsFor } from "#server/providers/routing/conditions.ts";
import { readSetup } from "#server/providers/routing/setup.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { AttachmentRoom } from "./attachments.ts";
import type { Opening } from "./batch.ts";
import type { Outlet } from "./outlet.ts";
import { capacityOf, separateQueues } from "./reserve.ts";

/** What a claim holds of its worker while it is under way. */
export interface Claimant {
  settings: Settings;
  /** Holds room for up to `most` deliveries on a channel. Asking again gives the same room. */
  open(channel: Channel, most: number): Promise<Opening>;
  attachmentsOf(channel: Channel): AttachmentRoom;
  /** Lets go of the room. */
  release(): void;
  /** Lets go of it, and reads afresh how the workspace stands. */
  renew(): Promise<void>;
}

type Outlets = Record<Channel, Pick<Outlet, "inFlight" | "attachments">>;

export async function createClaimant(ctx: Ctx, lane: Lane, outlets: Outlets): Promise<Claimant> {
  let setup = await readSetup(ctx);
  const openings = new Map<Channel, Opening>();

  function release(): void {
    for (const [channel, { room }] of openings) outlets[channel].inFlight.hold(-room);
    openings.clear();
  }

  async function open(channel: Channel, most: number): Promise<Opening> {
    const conditions = await conditionsFor(ctx, setup, { lane, step: channel });
    const queues = await separateQueues(ctx.db, conditions);
    const capacity = capacityOf(conditions, queues !== undefined);
    const { inFlight } = outlets[channel];
    const room = Math.min(most, capacity.most, inFlight.room(capacity.requestSize));
    inFlight.hold(room);
    const opening = { conditions, queues, room, capacity };
    openings.set(channel, opening);
    return opening;
  }

  return {
    release,
    settings: setup.settings,
    open: async (channel, most) => openings.get(channel) ?? open(channel, most),
    attachmentsOf: (channel) => outlets[channel].attachments,
    async renew() {
      release();
      setup = await readSetup(ctx);
    },
  };
}
