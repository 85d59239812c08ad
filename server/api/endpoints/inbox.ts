import {
  createInboxToken,
  listInboxItems,
  markInboxItem,
  markInboxRead,
} from "#server/ledger/inbox/operations.ts";
import { type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const inboxRoutes: Route[] = [
  route("GET", "/recipients/:id/inbox", listInboxItems, "List inbox items"),
  route("PATCH", "/recipients/:id/inbox/:itemId", markInboxItem, "Mark an inbox item"),
  route("POST", "/recipients/:id/inbox/read", markInboxRead, "Mark an inbox read"),
  route("POST", "/recipients/:id/inbox/token", createInboxToken, "Create an inbox token", {
    status: 201,
    description:
      "Give it to this person's browser, for `<Inbox />`. It opens their inbox and their preferences, and nothing else.",
  }),
];

export const inboxRouter = router({ list: query(listInboxItems), token: mutation(createInboxToken) });
