import { sql } from "#server/platform/db/sql.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { deleteDisprovedTokens } from "./accounts/doubted-tokens.ts";
import { pollUnfinished } from "./reports/polls.ts";
import { readReportMailboxes } from "./reports/mailboxes.ts";

export const providerBackground: Background = {
  chores: {
    readReportMailboxes: {
      everyMs: 5000,
      due: () => sql`exists (select from belfry.providers where type = 'smtp' and removed_at is null)`,
      run: readReportMailboxes,
    },
    pollUnfinished: {
      everyMs: 1000,
      due: (now) => sql`(select min(due_at) from belfry.status_polls) <= ${now}`,
      run: pollUnfinished,
    },
    deleteDisprovedTokens: { everyMs: 5000, due: hasRows("doubted_devices"), run: deleteDisprovedTokens },
  },
};
