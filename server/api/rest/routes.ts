import type { Hono } from "hono";
import { auditRoutes } from "./routes/audit.ts";
import type { RestEnv, Route } from "#server/workspace/requests/route.ts";
import { analyticsRoutes } from "./routes/analytics.ts";
import { campaignRoutes } from "./routes/campaigns.ts";
import { deliveryRoutes } from "./routes/deliveries.ts";
import { importRoutes } from "./routes/imports.ts";
import { inboxPublicRoutes } from "./browser-inbox.ts";
import { inboxRoutes } from "./routes/inbox.ts";
import { keyRoutes } from "./routes/keys.ts";
import { notificationRoutes } from "./routes/notifications.ts";
import { operationsRoutes } from "./routes/operations.ts";
import { preferenceRoutes, preferencePublicRoutes } from "./routes/preferences.ts";
import { providerRoutes, providerPublicRoutes } from "./routes/providers.ts";
import { receiptPublicRoutes } from "./routes/receipts.ts";
import { recipientRoutes, recipientPublicRoutes } from "./routes/recipients.ts";
import { segmentRoutes } from "./routes/segments.ts";
import { settingsRoutes } from "./routes/settings.ts";
import { supportRoutes } from "./routes/support.ts";
import { teamRoutes } from "./routes/team.ts";
import { templateRoutes, templatePublicRoutes } from "./routes/templates.ts";
import { trackingRoutes } from "./routes/tracking.ts";
import { webhookRoutes } from "./routes/webhooks.ts";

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

/** Addresses that providers, mail clients and recipients call, with no API key. */
export const publicRoutes: Hono<RestEnv>[] = [
  inboxPublicRoutes,
  preferencePublicRoutes,
  providerPublicRoutes,
  receiptPublicRoutes,
  recipientPublicRoutes,
  templatePublicRoutes,
  trackingRoutes,
];
