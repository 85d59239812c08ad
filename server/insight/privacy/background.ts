import type { Ctx } from "#server/platform/runtime/context.ts";
import { hourMs, minuteMs } from "#server/platform/time/durations.ts";
import { addJob, type Background } from "#server/platform/runtime/queue.ts";
import { continueBulkAction } from "./bulk.ts";
import { applyRetention, deleteExpiredRows, expiredDays } from "./retention.ts";
import { dueErasures, finishErasures } from "./second-pass.ts";

const retentionTask = "privacy:retention";
const erasureTask = "privacy:erasures";

async function requestRetention(ctx: Ctx): Promise<void> {
  if ((await expiredDays(ctx)).length > 0)
    await addJob(ctx, ctx.db, { task: retentionTask, key: retentionTask });
}

async function requestSecondPass(ctx: Ctx): Promise<void> {
  if ((await ctx.db.query(dueErasures(ctx))).length > 0)
    await addJob(ctx, ctx.db, { task: erasureTask, key: erasureTask });
}

export const privacyBackground: Background = {
  longTasks: {
    [retentionTask]: applyRetention,
    [erasureTask]: finishErasures,
    "recipients:bulk": continueBulkAction,
  },
  chores: {
    deleteExpiredRows: { everyMs: minuteMs, run: deleteExpiredRows },
    requestRetention: { everyMs: hourMs, run: requestRetention },
    requestSecondPass: { everyMs: 15 * minuteMs, run: requestSecondPass },
  },
};
