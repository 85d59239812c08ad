import { ensurePartitions } from "#server/ledger/deliveries/partitions.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { purgeSecrets } from "#server/ledger/deliveries/secret-variables.ts";

export const notificationBackground: Background = {
  chores: {
    purgeSecrets: { everyMs: 2000, run: purgeSecrets },
    // Often, so that a process which was suspended, or whose database was down for days, soon has them again.
    ensurePartitions: { everyMs: 2000, run: ensurePartitions, also: "web" },
  },
};
