import { exportAnalytics, getAnalyticsReport, getSplit } from "#server/insight/analytics/report.ts";
import { getFirstSteps } from "#server/insight/analytics/first-steps.ts";
import { rebuildAnalytics } from "#server/insight/analytics/rebuild.ts";
import { getSummary, getVolume } from "#server/insight/analytics/summary.ts";
import { csvRoute, query, route } from "./table.ts";

export const analyticsEndpoints = {
  summary: route(getSummary, "GET /analytics/summary", "Summarise deliveries"),
  volume: route(getVolume, "GET /analytics/volume", "Get volume over time"),
  report: query(getAnalyticsReport, "GET /analytics/report", "Compare a period with the one before"),
  split: query(getSplit, "GET /analytics/split", "Split a period"),
  firstSteps: query(getFirstSteps),
  export: csvRoute(exportAnalytics, "/analytics/split.csv", "Export a split"),
  rebuild: route(rebuildAnalytics, "POST /analytics/rebuild", "Rebuild analytics", {
    idempotency: "keyFirst",
    description:
      "Answers when it is done, which takes minutes for a large ledger. Sending goes on meanwhile.",
  }),
};
