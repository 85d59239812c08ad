export const alertKinds = [
  "database_unavailable",
  "no_worker",
  "credentials_rejected",
  "provider_down",
  "quota_spent",
  "sms_budget_low",
  "sms_budget_spent",
  "sms_country",
  "no_provider",
  "mailbox_unreadable",
  "lane_behind",
  "dead_letters",
  "failed_notifications",
  "outbox_unreadable",
  "campaign_paused",
  "webhook_failing",
] as const;

/** Something that is wrong just now. While it lasts it has the same key, and so makes one alert. */
export interface Trouble {
  key: string;
  kind: (typeof alertKinds)[number];
  message: string;
}
