import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { backfillCopyHashes } from "#server/ledger/deliveries/copy-hashes.ts";
import { enoughToSort, sortMessageIds } from "#server/ledger/deliveries/message-ids.ts";
import { writeRefusals } from "#server/workspace/requests/refusal-log.ts";

export const supportBackground: Background = {
  chores: {
    writeRefusals: { everyMs: 1000, run: writeRefusals, also: "web" },
    sortMessageIds: { everyMs: 5000, due: () => enoughToSort(), run: (ctx) => sortMessageIds(ctx) },
    backfillCopyHashes: { everyMs: 2000, due: hasRows("copy_hash_backfill"), run: backfillCopyHashes },
  },
};
