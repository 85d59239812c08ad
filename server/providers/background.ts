import type { Background } from "#server/platform/runtime/queue.ts";
import { deleteDisprovedTokens } from "./accounts/doubted-tokens.ts";
import { pollUnfinished } from "./reports/polls.ts";
import { readReportMailboxes } from "./reports/mailboxes.ts";

export const providerBackground: Background = {
  chores: {
    readReportMailboxes: { everyMs: 2000, run: readReportMailboxes },
    pollUnfinished: { everyMs: 1000, run: pollUnfinished },
    deleteDisprovedTokens: { everyMs: 5000, run: deleteDisprovedTokens },
  },
};
