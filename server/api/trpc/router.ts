import { auditRouter } from "../endpoints/audit.ts";
import { router } from "../endpoints/procedures.ts";
import { analyticsRouter } from "../endpoints/analytics.ts";
import { campaignRouter } from "../endpoints/campaigns.ts";
import { deliveryRouter } from "../endpoints/deliveries.ts";
import { importRouter } from "../endpoints/imports.ts";
import { inboxRouter } from "../endpoints/inbox.ts";
import { keyRouter } from "../endpoints/keys.ts";
import { notificationRouter } from "../endpoints/notifications.ts";
import { operationsRouter } from "../endpoints/operations.ts";
import { preferenceRouter } from "../endpoints/preferences.ts";
import { providerRouter } from "../endpoints/providers.ts";
import { recipientRouter } from "../endpoints/recipients.ts";
import { segmentRouter } from "../endpoints/segments.ts";
import { settingsRouter } from "../endpoints/settings.ts";
import { supportRouter } from "../endpoints/support.ts";
import { teamRouter } from "../endpoints/team.ts";
import { templateRouter } from "../endpoints/templates.ts";
import { webhookRouter } from "../endpoints/webhooks.ts";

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
