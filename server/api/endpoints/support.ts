import { dryRun } from "#server/insight/support/dry-run.ts";
import { listRefusedCalls } from "#server/insight/support/refused-calls.ts";
import { search } from "#server/insight/support/search.ts";
import { whyNot } from "#server/insight/support/why-not.ts";
import { query } from "./table.ts";

export const supportEndpoints = {
  search: query(search, "GET /search", "Search"),
  whyNot: query(whyNot, "GET /recipients/:id/why-not", "Explain a missing message", {
    description: "Why a person did not get a campaign, or a template's message. Give one of the two.",
  }),
  dryRun: query(dryRun, "GET /recipients/:id/dry-run", "Try a send", {
    description: "What would happen on each channel if it were sent to this person now. Nothing is sent.",
  }),
  refusedCalls: query(listRefusedCalls, "GET /refused-calls", "List refused calls"),
};
