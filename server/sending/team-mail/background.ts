import { forgetOldAttempts } from "#server/platform/runtime/attempts.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { forgetOldResetLinks, mailResetLink, resetMailTask } from "./password-reset.ts";

export const teamBackground: Background = {
  tasks: { [resetMailTask]: mailResetLink },
  chores: {
    forgetOldAttempts: { everyMs: 10 * minuteMs, run: forgetOldAttempts },
    forgetOldResetLinks: { everyMs: 10 * minuteMs, run: forgetOldResetLinks },
  },
};
