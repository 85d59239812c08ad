import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { backfillCopyHashes, forgetCopyHashes } from "#server/ledger/deliveries/copy-hashes.ts";
import { sortMessageIds } from "#server/ledger/deliveries/message-ids.ts";
import { forgetOtherAddresses } from "../look-up/other-addresses.ts";
import { forgetOldRefusals, writeRefusals } from "#server/workspace/requests/refusal-log.ts";

export const supportBackground: Background = {
  chores: {
    writeRefusals: { everyMs: 1000, run: writeRefusals, also: "web" },
    sortMessageIds: { everyMs: 5000, run: (ctx) => sortMessageIds(ctx) },
    backfillCopyHashes: { everyMs: 2000, run: backfillCopyHashes },
    forgetCopyHashes: { everyMs: hourMs, run: forgetCopyHashes },
    forgetOldRefusals: { everyMs: 10 * minuteMs, run: forgetOldRefusals },
    forgetOtherAddresses: { everyMs: hourMs, run: forgetOtherAddresses },
  },
};
