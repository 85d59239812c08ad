import { exportAuditEntries, listAuditChoices, listAuditEntries } from "#server/insight/audit/entries.ts";
import { csvRoute, query } from "./table.ts";

export const auditEndpoints = {
  list: query(listAuditEntries, "GET /audit", "Search the audit log"),
  choices: query(listAuditChoices),
  export: csvRoute(exportAuditEntries, "/audit/export", "Export the audit log"),
};
