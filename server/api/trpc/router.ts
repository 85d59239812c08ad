import { auditRouter } from "./routers/audit.ts";
import { router } from "./routers/procedures.ts";
import { analyticsRouter } from "./routers/analytics.ts";
import { campaignRouter } from "./routers/campaigns.ts";
import { deliveryRouter } from "./routers/deliveries.ts";
import { importRouter } from "./routers/imports.ts";
import { inboxRouter } from "./routers/inbox.ts";
import { keyRouter } from "./routers/keys.ts";
import { notificationRouter } from "./routers/notifications.ts";
import { operationsRouter } from "./routers/operations.ts";
import { preferenceRouter } from "./routers/preferences.ts";
import { providerRouter } from "./routers/providers.ts";
import { recipientRouter } from "./routers/recipients.ts";
import { segmentRouter } from "./routers/segments.ts";
import { settingsRouter } from "./routers/settings.ts";
import { supportRouter } from "./routers/support.ts";
import { teamRouter } from "./routers/team.ts";
import { templateRouter } from "./routers/templates.ts";
import { webhookRouter } from "./routers/webhooks.ts";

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
