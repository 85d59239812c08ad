import { exportAnalytics } from "#server/insight/analytics/export.ts";
import { getFirstSteps } from "#server/insight/analytics/first-steps.ts";
import { rebuildAnalytics } from "#server/insight/analytics/rebuild.ts";
import { getAnalyticsReport, getSplit } from "#server/insight/analytics/report.ts";
import { getSummary } from "#server/insight/analytics/summary.ts";
import { getVolume } from "#server/insight/analytics/volume.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { query, router } from "./procedures.ts";

export const analyticsRoutes: Route[] = [
  route("GET", "/analytics/summary", getSummary, "Summarise deliveries"),
  route("GET", "/analytics/volume", getVolume, "Get volume over time"),
  route("GET", "/analytics/report", getAnalyticsReport, "Compare a period with the one before"),
  route("GET", "/analytics/split", getSplit, "Split a period"),
  csvRoute("/analytics/split.csv", exportAnalytics, "Export a split"),
  route("POST", "/analytics/rebuild", rebuildAnalytics, "Rebuild analytics", {
    idempotency: "keyFirst",
    description:
      "Answers when it is done, which takes minutes for a large ledger. Sending goes on meanwhile.",
  }),
];

export const analyticsRouter = router({
  report: query(getAnalyticsReport),
  split: query(getSplit),
  firstSteps: query(getFirstSteps),
});
