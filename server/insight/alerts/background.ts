import { sql } from "#server/platform/db/sql.ts";
import { anyOrdinaryWorker } from "#server/ledger/backlog/workers.ts";
import type { Background, Chore } from "#server/platform/runtime/queue.ts";
import { updateAlerts } from "./alerts.ts";
import { announceAlerts } from "./announce.ts";
import { noticeClockSteps } from "#server/providers/health/clock-steps.ts";
import { databaseWatch, prepareForOutage } from "./database-alert.ts";

const announcing: Chore = {
  everyMs: 2000,
  due: (now) => sql`exists (select from belfry.alerts where announce_at <= ${now})`,
  run: announceAlerts,
};

// "No worker is running" cannot come from a worker, so web processes stand in while there is none.
const standIn = { everyMs: 4000, also: "web", notInWorkers: true } as const;

export const operationsBackground: Background = {
  chores: {
    noticeClockSteps: { everyMs: 500, run: noticeClockSteps, also: "web" },
    updateAlerts: { everyMs: 5000, run: updateAlerts },
    announceAlerts: announcing,
    updateAlertsFromWeb: { ...standIn, due: () => sql`not ${anyOrdinaryWorker}`, run: updateAlerts },
    announceAlertsFromWeb: { ...announcing, ...standIn },
    prepareForOutage,
    watchDatabaseFromWeb: { ...databaseWatch("web"), also: "web", notInWorkers: true },
    watchDatabase: databaseWatch("worker"),
  },
};
