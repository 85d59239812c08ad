import { sql } from "#server/platform/db/sql.ts";
import type { Background, Chore } from "#server/platform/runtime/queue.ts";
import { drainOutbox } from "./take.ts";
import { relayOutboxes } from "./relay.ts";
import type { Size } from "./sizes.ts";

/**
 * A row cannot announce itself, since that would make the application's commits take turns. This holds once there
 * has been a row, or a role has been granted the right to add one.
 */
const outboxInUse = sql`
  (select is_called from belfry.outbox_id_seq)
  or (select cardinality(proacl) > 1 from pg_proc where oid = 'belfry.notify'::regproc)`;

/** An idle installation needs only one process to look this often, and that is the critical lane's. */
function draining(size: Size, everyMs: number, also?: "critical"): Chore {
  const expected = also ? outboxInUse : sql`false`;
  return {
    everyMs,
    also,
    notInWorkers: also && true,
    due: () => sql`case when exists (select from belfry.outbox) then true when ${expected} then false end`,
    run: (ctx, stopping) => drainOutbox(ctx, size, stopping),
  };
}

function relaying(size: Size, everyMs: number): Chore {
  // Each worker polls, so an OTP written through an outbox waits for no campaign's event loop, nor for a large row's.
  const also = size === "large" ? undefined : "critical";
  return { everyMs, also, run: (ctx, stopping) => relayOutboxes(ctx, size, stopping) };
}

export const outboxBackground: Background = {
  chores: {
    drainOutbox: draining("small", 50),
    drainMediumRows: draining("medium", 250),
    drainLargeRows: draining("large", 250),
    drainForCritical: draining("small", 50, "critical"),
    drainMediumForCritical: draining("medium", 250, "critical"),
    relayOutboxes: relaying("small", 100),
    relayMediumRows: relaying("medium", 250),
    relayLargeRows: relaying("large", 250),
  },
};
