import type { Route } from "#server/workspace/requests/route.ts";
import { analyticsEndpoints } from "./endpoints/analytics.ts";
import { auditEndpoints } from "./endpoints/audit.ts";
import { campaignEndpoints } from "./endpoints/campaigns.ts";
import { deliveryEndpoints } from "./endpoints/deliveries.ts";
import { importEndpoints } from "./endpoints/imports.ts";
import { inboxEndpoints } from "./endpoints/inbox.ts";
import { keyEndpoints } from "./endpoints/keys.ts";
import { notificationEndpoints } from "./endpoints/notifications.ts";
import { operationsEndpoints } from "./endpoints/operations.ts";
import { preferenceEndpoints } from "./endpoints/preferences.ts";
import { providerEndpoints } from "./endpoints/providers.ts";
import { recipientEndpoints } from "./endpoints/recipients.ts";
import { segmentEndpoints } from "./endpoints/segments.ts";
import { settingsEndpoints } from "./endpoints/settings.ts";
import { supportEndpoints } from "./endpoints/support.ts";
import { teamEndpoints } from "./endpoints/team.ts";
import { templateEndpoints } from "./endpoints/templates.ts";
import { webhookEndpoints } from "./endpoints/webhooks.ts";
import { consoleRowsOf, proceduresOf, routesOf } from "./endpoints/table.ts";
import { router } from "./endpoints/trpc.ts";

/** In the order of the reference's sections. */
export const subjects = {
  notifications: notificationEndpoints,
  deliveries: deliveryEndpoints,
  support: supportEndpoints,
  recipients: recipientEndpoints,
  preferences: preferenceEndpoints,
  inbox: inboxEndpoints,
  imports: importEndpoints,
  segments: segmentEndpoints,
  templates: templateEndpoints,
  campaigns: campaignEndpoints,
  analytics: analyticsEndpoints,
  providers: providerEndpoints,
  webhooks: webhookEndpoints,
  operations: operationsEndpoints,
  keys: keyEndpoints,
  team: teamEndpoints,
  audit: auditEndpoints,
  settings: settingsEndpoints,
};

/** Everything under `/api/v1`. */
export const apiRoutes: Route[] = routesOf(subjects);

/** Everything the console can call. */
export const appRouter = router(proceduresOf(subjects));
export type AppRouter = typeof appRouter;

/** What is behind the router's procedures, which tRPC has no public way to list. */
export const consoleProcedures = consoleRowsOf(subjects);
