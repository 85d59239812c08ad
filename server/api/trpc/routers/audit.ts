import { query, router } from "./procedures.ts";
import { listAuditChoices, listAuditEntries } from "#server/insight/audit/entries.ts";

export const auditRouter = router({ list: query(listAuditEntries), choices: query(listAuditChoices) });
