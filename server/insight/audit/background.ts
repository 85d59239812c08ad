import { recordAbandoned } from "#server/workspace/access/audit-log.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Background } from "#server/platform/runtime/queue.ts";

export const auditBackground: Background = {
  chores: { recordAbandoned: { everyMs: minuteMs, run: recordAbandoned } },
};
