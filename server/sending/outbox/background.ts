import type { Background, Chore } from "#server/platform/runtime/queue.ts";
import { drainOutbox } from "./drain.ts";
import { relayOutboxes } from "./relay.ts";
import type { Size } from "./sizes.ts";

function moving(move: typeof drainOutbox, size: Size, everyMs: number): Chore {
  // Each worker polls, so an OTP written through an outbox waits for no campaign's event loop, nor for a large row's.
  const also = size === "large" ? undefined : "critical";
  return { everyMs, also, run: (ctx, stopping) => move(ctx, size, stopping) };
}

export const outboxBackground: Background = {
  chores: {
    drainOutbox: moving(drainOutbox, "small", 50),
    drainMediumRows: moving(drainOutbox, "medium", 250),
    drainLargeRows: moving(drainOutbox, "large", 250),
    relayOutboxes: moving(relayOutboxes, "small", 100),
    relayMediumRows: moving(relayOutboxes, "medium", 250),
    relayLargeRows: moving(relayOutboxes, "large", 250),
  },
};
