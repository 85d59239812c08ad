import { sql } from "#server/platform/db/sql.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { wipeExpiredItems } from "#server/channels/in-app/prune.ts";
import { pollInboxes } from "./poll.ts";
import { endOrphanedConnections, sendHeartbeats } from "./live.ts";

export const inboxBackground: Background = {
  chores: {
    pollInboxes: { everyMs: 200, run: pollInboxes, also: "web" },
    sendHeartbeats: { everyMs: 1000, run: sendHeartbeats, also: "web" },
    endOrphanedConnections: { everyMs: 1000, run: endOrphanedConnections, also: "web" },
    wipeExpiredItems: {
      everyMs: 10_000,
      due: (now) =>
        sql`(select min(expires_at) from belfry.inbox_items where sealed_content is not null) <= ${now}`,
      run: wipeExpiredItems,
    },
  },
};
