import { exportAuditEntries, listAuditChoices, listAuditEntries } from "#server/insight/audit/entries.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { query, router } from "./procedures.ts";

export const auditRoutes: Route[] = [
  route("GET", "/audit", listAuditEntries, "Search the audit log"),
  csvRoute("/audit/export", exportAuditEntries, "Export the audit log"),
];

export const auditRouter = router({ list: query(listAuditEntries), choices: query(listAuditChoices) });
