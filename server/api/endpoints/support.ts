import { dryRun } from "#server/insight/support/dry-run.ts";
import { listRefusedCalls } from "#server/insight/support/refused-calls.ts";
import { search } from "#server/insight/support/search.ts";
import { whyNot } from "#server/insight/support/why-not.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { query, router } from "./procedures.ts";

export const supportRoutes: Route[] = [
  route("GET", "/search", search, "Search"),
  route("GET", "/recipients/:id/why-not", whyNot, "Explain a missing message", {
    description: "Why a person did not get a campaign, or a template's message. Give one of the two.",
  }),
  route("GET", "/recipients/:id/dry-run", dryRun, "Try a send", {
    description: "What would happen on each channel if it were sent to this person now. Nothing is sent.",
  }),
  route("GET", "/refused-calls", listRefusedCalls, "List refused calls"),
];

export const supportRouter = router({
  search: query(search),
  whyNot: query(whyNot),
  dryRun: query(dryRun),
  refusedCalls: query(listRefusedCalls),
});
