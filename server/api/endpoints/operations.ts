import { listAlerts } from "#server/insight/alerts/alerts.ts";
import { sendTestAlert } from "#server/insight/alerts/announce.ts";
import { getStatus } from "#server/insight/alerts/status.ts";
import { listPauses, pauseSending, resumeSending } from "#server/providers/health/pauses.ts";
import { mutation, query } from "./table.ts";

export const operationsEndpoints = {
  status: query(getStatus, "GET /operations", "Get the sending status"),
  pauses: query(listPauses, "GET /operations/pauses", "Get what is paused"),
  pause: mutation(pauseSending, "POST /operations/pause", "Pause sending"),
  resume: mutation(resumeSending, "POST /operations/resume", "Resume sending"),
  alerts: query(listAlerts, "GET /alerts", "List alerts"),
  testAlert: mutation(sendTestAlert, "POST /alerts/test", "Send a test alert", { idempotency: "keyFirst" }),
};
