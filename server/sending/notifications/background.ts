import { keepPartitions } from "#server/ledger/deliveries/partitions.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { purgeSecrets } from "#server/ledger/deliveries/secret-variables.ts";

export const notificationBackground: Background = {
  chores: {
    purgeSecrets: { everyMs: 2000, due: hasRows("notification_secrets"), run: purgeSecrets },
    // Often, so that a process which was suspended, or whose database was down for days, soon has them again.
    keepPartitions: { everyMs: 2000, run: keepPartitions, also: "web" },
  },
};
