import type { Hono } from "hono";
import { auditRoutes } from "../endpoints/audit.ts";
import type { RestEnv, Route } from "#server/workspace/requests/route.ts";
import { analyticsRoutes } from "../endpoints/analytics.ts";
import { campaignRoutes } from "../endpoints/campaigns.ts";
import { deliveryRoutes } from "../endpoints/deliveries.ts";
import { importRoutes } from "../endpoints/imports.ts";
import { inboxPublicRoutes } from "./browser-inbox.ts";
import { inboxRoutes } from "../endpoints/inbox.ts";
import { keyRoutes } from "../endpoints/keys.ts";
import { notificationRoutes } from "../endpoints/notifications.ts";
import { operationsRoutes } from "../endpoints/operations.ts";
import { preferenceRoutes, preferencePublicRoutes } from "../endpoints/preferences.ts";
import { providerRoutes, providerPublicRoutes } from "../endpoints/providers.ts";
import { receiptPublicRoutes } from "../callbacks/receipts.ts";
import { recipientRoutes, recipientPublicRoutes } from "../endpoints/recipients.ts";
import { segmentRoutes } from "../endpoints/segments.ts";
import { settingsRoutes } from "../endpoints/settings.ts";
import { supportRoutes } from "../endpoints/support.ts";
import { teamRoutes } from "../endpoints/team.ts";
import { templateRoutes, templatePublicRoutes } from "../endpoints/templates.ts";
import { trackingRoutes } from "../callbacks/tracking.ts";
import { webhookRoutes } from "../endpoints/webhooks.ts";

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
