import type { Background } from "#server/platform/runtime/queue.ts";
import { updateAlerts } from "./alerts.ts";
import { announceAlerts } from "./announce.ts";
import { noticeClockSteps } from "#server/providers/health/clock-steps.ts";
import { databaseWatch } from "./database-alert.ts";

// Web processes run these too: "no worker is running" cannot come from a worker.
export const operationsBackground: Background = {
  chores: {
    noticeClockSteps: { everyMs: 500, run: noticeClockSteps, also: "web" },
    updateAlerts: { everyMs: 5000, run: updateAlerts, also: "web" },
    announceAlerts: { everyMs: 2000, run: announceAlerts, also: "web" },
    watchDatabaseFromWeb: { ...databaseWatch("web"), also: "web", notInWorkers: true },
    watchDatabase: databaseWatch("worker"),
  },
};
