import { sql } from "#server/platform/db/sql.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { importTask, runImport } from "./imports/run.ts";
import { foldLocaleCounts } from "./people/locale-counts.ts";
import { refreshSearchIndex } from "./people/search-index.ts";
import { foldListCounts } from "./recipients/lists.ts";

export const audienceBackground: Background = {
  longTasks: { [importTask]: runImport },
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
