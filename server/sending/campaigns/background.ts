import type { Background } from "#server/platform/runtime/queue.ts";
import { decideIfDue } from "./manage/ab-test.ts";
import { snapshotAudience } from "./run/launch.ts";
import { produce } from "./run/produce.ts";
import { rehearse } from "./rehearsal/job.ts";
import { startIfDue } from "./run/scheduler.ts";
import { finishCampaigns, reopenCampaigns, reviveCampaigns, watchCampaigns } from "./run/supervise.ts";

export const campaignBackground: Background = {
  // A snapshot can take seconds, but as a long task a small campaign would wait behind other people's imports.
  tasks: {
    campaign_due: startIfDue,
    campaign_snapshot: snapshotAudience,
    campaign_produce: produce,
    campaign_decide: decideIfDue,
  },
  longTasks: { campaign_rehearse: rehearse },
  chores: {
    finishCampaigns: { everyMs: 250, run: finishCampaigns },
    watchCampaigns: { everyMs: 1000, run: watchCampaigns },
    reopenCampaigns: { everyMs: 1000, run: reopenCampaigns },
    reviveCampaigns: { everyMs: 30_000, run: reviveCampaigns },
  },
};
