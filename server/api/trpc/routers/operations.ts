import { mutation, query, router } from "./procedures.ts";
import { listAlerts } from "#server/insight/alerts/alerts.ts";
import { sendTestAlert } from "#server/insight/alerts/announce.ts";
import { listPauses, pauseSending, resumeSending } from "#server/providers/health/pauses.ts";
import { getStatus } from "#server/insight/alerts/status.ts";

export const operationsRouter = router({
  status: query(getStatus),
  pauses: query(listPauses),
  pause: mutation(pauseSending),
  resume: mutation(resumeSending),
  alerts: query(listAlerts),
  testAlert: mutation(sendTestAlert),
});
