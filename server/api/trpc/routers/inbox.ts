import { mutation, query, router } from "./procedures.ts";
import { createInboxToken, listInboxItems } from "#server/ledger/inbox/operations.ts";

export const inboxRouter = router({ list: query(listInboxItems), token: mutation(createInboxToken) });
