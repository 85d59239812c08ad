import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { exportAuditEntries, listAuditEntries } from "#server/insight/audit/entries.ts";

export const auditRoutes: Route[] = [
  route("GET", "/audit", listAuditEntries, "Search the audit log"),
  csvRoute("/audit/export", exportAuditEntries, "Export the audit log"),
];
