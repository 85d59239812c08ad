import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { nameCommonDomains } from "./domains.ts";
import { foldCounts } from "./fold.ts";
import { rollUpTallies } from "./roll-up.ts";

export const analyticsBackground: Background = {
  chores: {
    foldCounts: { everyMs: 2000, due: hasRows("count_deltas"), run: foldCounts },
    rollUpTallies: { everyMs: 15_000, run: rollUpTallies },
    nameCommonDomains: { everyMs: 30_000, run: nameCommonDomains },
  },
};
