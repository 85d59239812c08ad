import { query, router } from "./procedures.ts";
import { dryRun } from "#server/insight/support/dry-run.ts";
import { listRefusedCalls } from "#server/insight/support/refused-calls.ts";
import { search } from "#server/insight/support/search.ts";
import { whyNot } from "#server/insight/support/why-not.ts";

export const supportRouter = router({
  search: query(search),
  whyNot: query(whyNot),
  dryRun: query(dryRun),
  refusedCalls: query(listRefusedCalls),
});
