import { listAlerts } from "#server/insight/alerts/alerts.ts";
import { sendTestAlert } from "#server/insight/alerts/announce.ts";
import { getStatus } from "#server/insight/alerts/status.ts";
import { listPauses, pauseSending, resumeSending } from "#server/providers/health/pauses.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const operationsRoutes: Route[] = [
  route("GET", "/operations", getStatus, "Get the sending status"),
  route("GET", "/operations/pauses", listPauses, "Get what is paused"),
  route("POST", "/operations/pause", pauseSending, "Pause sending"),
  route("POST", "/operations/resume", resumeSending, "Resume sending"),
  route("GET", "/alerts", listAlerts, "List alerts"),
  route("POST", "/alerts/test", sendTestAlert, "Send a test alert", { idempotency: "keyFirst" }),
];

export const operationsRouter = router({
  status: query(getStatus),
  pauses: query(listPauses),
  pause: mutation(pauseSending),
  resume: mutation(resumeSending),
  alerts: query(listAlerts),
  testAlert: mutation(sendTestAlert),
});
