import { z } from "zod";
import { campaignSettings } from "./campaigns.ts";
import { sendingSettings } from "./sending.ts";
import { inboxSettings } from "./inbox.ts";
import { alertSettings } from "./alerts.ts";
import { localeSchema, timeZoneSchema } from "#server/platform/text/locale.ts";
import { privacySettings } from "./privacy.ts";
import { recipientSettings } from "./recipients.ts";
import { smsSettings } from "./sms.ts";

/** Each concept brings its own fields, every one with a default. */
export const settingsSchema = z.strictObject({
  defaultLocale: localeSchema.default("en"),
  timeZone: timeZoneSchema.default("UTC"),
  ...sendingSettings,
  ...smsSettings,
  ...recipientSettings,
  ...campaignSettings,
  ...alertSettings,
  ...inboxSettings,
  ...privacySettings,
});

export type Settings = z.output<typeof settingsSchema>;
