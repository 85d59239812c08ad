import type { Background } from "#server/platform/runtime/queue.ts";
import { withTimers } from "#server/platform/runtime/timer.ts";
import { decideIfDue } from "./manage/ab-test.ts";
import { snapshotAudience } from "./run/launch.ts";
import { produce } from "./run/produce.ts";
import { rehearse } from "./rehearsal/job.ts";
import { scheduleTimer } from "./run/scheduler.ts";
import { supervision } from "./run/supervise.ts";

export const campaignBackground: Background = withTimers([scheduleTimer], {
  // A snapshot can take seconds, but as a long task a small campaign would wait behind other people's imports.
  tasks: {
    campaign_snapshot: snapshotAudience,
    campaign_produce: produce,
    campaign_decide: decideIfDue,
  },
  longTasks: { campaign_rehearse: rehearse },
  chores: supervision,
});
