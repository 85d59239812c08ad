import { sql } from "#server/platform/db/sql.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { linkRequestTask, mailRequestedLink } from "./link-request.ts";
import { foldListCounts } from "#server/audience/recipients/lists.ts";
import { foldLocaleCounts } from "#server/audience/people/locale-counts.ts";
import { refreshSearchIndex } from "#server/audience/people/search-index.ts";
import { confirmationTask, sendConfirmation, signUp, signUpTask } from "./confirmation.ts";

export const recipientBackground: Background = {
  tasks: { [signUpTask]: signUp, [confirmationTask]: sendConfirmation, [linkRequestTask]: mailRequestedLink },
  chores: {
    refreshSearchIndex: { everyMs: 2000, due: hasRows("stale_search_blocks"), run: refreshSearchIndex },
    foldLocaleCounts: { everyMs: 30_000, run: foldLocaleCounts },
    foldListCounts: {
      everyMs: 10_000,
      due: () => sql`exists (select from belfry.list_counts group by list_id, state having count(*) > 1)`,
      run: foldListCounts,
    },
  },
};
