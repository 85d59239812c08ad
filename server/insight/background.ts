import { reviewHeld } from "#server/ledger/backlog/held.ts";
import { anyOrdinaryWorker } from "#server/ledger/backlog/workers.ts";
import { backfillCopyHashes } from "#server/ledger/deliveries/copies.ts";
import { enoughToSort, sortMessageIds } from "#server/ledger/deliveries/message-ids.ts";
import { sql } from "#server/platform/db/sql.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background, Chore } from "#server/platform/runtime/queue.ts";
import { noticeClockSteps } from "#server/providers/health/clock-steps.ts";
import { recordAbandoned } from "#server/workspace/access/audit-log.ts";
import { writeRefusals } from "#server/workspace/requests/refusal-log.ts";
import { updateAlerts } from "./alerts/alerts.ts";
import { announceAlerts } from "./alerts/announce.ts";
import { databaseWatch, prepareForOutage } from "./alerts/database-alert.ts";
import { nameCommonDomains } from "./analytics/domains.ts";
import { foldCounts } from "./analytics/fold.ts";
import { rollUpTallies } from "./analytics/roll-up.ts";
import { isStopped } from "./deliveries/obstacle.ts";
import { anyEndpointDue, dispatchEnded, startDispatch } from "./webhooks/dispatch.ts";

const announcing: Chore = {
  everyMs: 2000,
  due: (now) => sql`exists (select from belfry.alerts where announce_at <= ${now})`,
  run: announceAlerts,
};

// "No worker is running" cannot come from a worker, so web processes stand in while there is none.
const standIn = { everyMs: 4000, also: "web", notInWorkers: true } as const;

export const insightBackground: Background = {
  chores: {
    recordAbandoned: { everyMs: 60_000, run: recordAbandoned },
    foldCounts: { everyMs: 2000, due: hasRows("count_deltas"), run: foldCounts },
    rollUpTallies: { everyMs: 15_000, run: rollUpTallies },
    nameCommonDomains: { everyMs: 30_000, run: nameCommonDomains },
    noticeClockSteps: { everyMs: 500, run: noticeClockSteps, also: "web" },
    updateAlerts: { everyMs: 5000, run: updateAlerts },
    announceAlerts: announcing,
    updateAlertsFromWeb: { ...standIn, due: () => sql`not ${anyOrdinaryWorker}`, run: updateAlerts },
    announceAlertsFromWeb: { ...announcing, ...standIn },
    prepareForOutage,
    watchDatabaseFromWeb: { ...databaseWatch("web"), also: "web", notInWorkers: true },
    watchDatabase: databaseWatch("worker"),
    writeRefusals: { everyMs: 1000, run: writeRefusals, also: "web" },
    sortMessageIds: { everyMs: 5000, due: () => enoughToSort(), run: (ctx) => sortMessageIds(ctx) },
    backfillCopyHashes: { everyMs: 2000, due: hasRows("copy_hash_backfill"), run: backfillCopyHashes },
    reviewHeld: {
      everyMs: 1000,
      due: hasRows("rule_changes"),
      run: (ctx) => reviewHeld(ctx, ({ lane, step }) => isStopped(ctx, lane, step)),
    },
    dispatchWebhooks: { everyMs: 500, due: anyEndpointDue, run: startDispatch, stop: dispatchEnded },
  },
};
