import { auditRouter, auditRoutes } from "./endpoints/audit.ts";
import type { Route } from "#server/workspace/requests/route.ts";
import { analyticsRouter, analyticsRoutes } from "./endpoints/analytics.ts";
import { campaignRouter, campaignRoutes } from "./endpoints/campaigns.ts";
import { deliveryRouter, deliveryRoutes } from "./endpoints/deliveries.ts";
import { importRouter, importRoutes } from "./endpoints/imports.ts";
import { inboxRouter, inboxRoutes } from "./endpoints/inbox.ts";
import { keyRouter, keyRoutes } from "./endpoints/keys.ts";
import { notificationRouter, notificationRoutes } from "./endpoints/notifications.ts";
import { operationsRouter, operationsRoutes } from "./endpoints/operations.ts";
import { preferenceRouter, preferenceRoutes } from "./endpoints/preferences.ts";
import { providerRouter, providerRoutes } from "./endpoints/providers.ts";
import { recipientRouter, recipientRoutes } from "./endpoints/recipients.ts";
import { segmentRouter, segmentRoutes } from "./endpoints/segments.ts";
import { settingsRouter, settingsRoutes } from "./endpoints/settings.ts";
import { supportRouter, supportRoutes } from "./endpoints/support.ts";
import { teamRouter, teamRoutes } from "./endpoints/team.ts";
import { templateRouter, templateRoutes } from "./endpoints/templates.ts";
import { webhookRouter, webhookRoutes } from "./endpoints/webhooks.ts";
import { router } from "./endpoints/procedures.ts";

/** Everything under `/api/v1`, by the sections of the reference and in their order. */
export const apiSections: Record<string, Route[]> = {
  Notifications: notificationRoutes,
  Deliveries: deliveryRoutes,
  Support: supportRoutes,
  Recipients: recipientRoutes,
  Preferences: preferenceRoutes,
  Inbox: inboxRoutes,
  Imports: importRoutes,
  Segments: segmentRoutes,
  Templates: templateRoutes,
  Campaigns: campaignRoutes,
  Analytics: analyticsRoutes,
  Providers: providerRoutes,
  Webhooks: webhookRoutes,
  Operations: operationsRoutes,
  Keys: keyRoutes,
  Team: teamRoutes,
  Audit: auditRoutes,
  Settings: settingsRoutes,
};

export const apiRoutes: Route[] = Object.values(apiSections).flat();

/** Everything the console can call. */
export const appRouter = router({
  analytics: analyticsRouter,
  audit: auditRouter,
  campaigns: campaignRouter,
  deliveries: deliveryRouter,
  imports: importRouter,
  inbox: inboxRouter,
  keys: keyRouter,
  notifications: notificationRouter,
  operations: operationsRouter,
  preferences: preferenceRouter,
  providers: providerRouter,
  recipients: recipientRouter,
  segments: segmentRouter,
  settings: settingsRouter,
  support: supportRouter,
  team: teamRouter,
  templates: templateRouter,
  webhooks: webhookRouter,
});

export type AppRouter = typeof appRouter;
