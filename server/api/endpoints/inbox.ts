import * as inbox from "#server/ledger/inbox/operations.ts";
import { mutation, query, route } from "./table.ts";

export const inboxEndpoints = {
  list: query(inbox.listInboxItems, "GET /recipients/:id/inbox", "List inbox items"),
  mark: route(inbox.markInboxItem, "PATCH /recipients/:id/inbox/:itemId", "Mark an inbox item"),
  markRead: route(inbox.markInboxRead, "POST /recipients/:id/inbox/read", "Mark an inbox read"),
  token: mutation(inbox.createInboxToken, "POST /recipients/:id/inbox/token", "Create an inbox token", {
    status: 201,
    description:
      "Give it to this person's browser, for `<Inbox />`. It opens their inbox and their preferences, and nothing else.",
  }),
};
