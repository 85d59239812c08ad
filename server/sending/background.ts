import type { Background } from "#server/platform/runtime/queue.ts";
import { withTimers } from "#server/platform/runtime/timer.ts";
import { decideIfDue } from "./campaigns/manage/ab-test.ts";
import { rehearse } from "./campaigns/rehearsal/job.ts";
import { snapshotAudience } from "./campaigns/run/launch.ts";
import { produce } from "./campaigns/run/produce.ts";
import { scheduleTimer } from "./campaigns/run/scheduler.ts";
import { supervision } from "./campaigns/run/supervise.ts";
import { digestTimer } from "./flows/close.ts";
import { escalationTimer } from "./flows/escalation.ts";
import { confirmationTask, sendConfirmation, signUp, signUpTask } from "./subscriptions/confirmation.ts";
import { linkRequestTask, mailRequestedLink } from "./subscriptions/link-request.ts";
import { mailResetLink, resetMailTask } from "./team-mail/password-reset.ts";

export const sendingBackground: Background = withTimers([scheduleTimer, digestTimer, escalationTimer], {
  tasks: {
    // A snapshot can take seconds, but as a long task a small campaign would wait behind other people's imports.
    campaign_snapshot: snapshotAudience,
    campaign_produce: produce,
    campaign_decide: decideIfDue,
    [signUpTask]: signUp,
    [confirmationTask]: sendConfirmation,
    [linkRequestTask]: mailRequestedLink,
    [resetMailTask]: mailResetLink,
  },
  longTasks: { campaign_rehearse: rehearse },
  chores: supervision,
});
