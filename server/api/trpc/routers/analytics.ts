import { query, router } from "./procedures.ts";
import { getFirstSteps } from "#server/insight/analytics/first-steps.ts";
import { getAnalyticsReport, getSplit } from "#server/insight/analytics/report.ts";

export const analyticsRouter = router({
  report: query(getAnalyticsReport),
  split: query(getSplit),
  firstSteps: query(getFirstSteps),
});
