// The product's fixed words. This file imports nothing, so the console may use it too.

export const channels = ["email", "sms", "push", "inApp"] as const;
export type Channel = (typeof channels)[number];

/** As they stand in a sentence. */
export const channelWords: Record<Channel, string> = {
  email: "email",
  sms: "SMS",
  push: "push",
  inApp: "in-app",
};

/** Most urgent first. */
export const lanes = ["critical", "standard", "promotional"] as const;
export type Lane = (typeof lanes)[number];

export const categoryKinds = ["required", "ordinary", "marketing"] as const;
export type CategoryKind = (typeof categoryKinds)[number];

export const deliveryStates = [
  "queued",
  "sending",
  "sent",
  "delivered",
  "bounced",
  "failed",
  "unknown",
  "suppressed",
  "cancelled",
] as const;
export type DeliveryState = (typeof deliveryStates)[number];

export const suppressionReasons = ["hard_bounce", "complaint", "sms_stop", "manual"] as const;
export type SuppressionReason = (typeof suppressionReasons)[number];

/** Why a delivery is in its state. */
export const deliveryReasons = [
  // suppressed
  "no_address",
  "duplicate_address",
  ...suppressionReasons,
  "left_list",
  "opted_out",
  "not_opted_in",
  "paused",
  "sms_country",
  // suppressed, or queued until the rule allows it
  "quiet_hours",
  "frequency_cap",
  "sms_budget",
  // queued
  "sending_window",
  "escalation",
  "retrying",
  "throttled",
  "provider_down",
  // queued while the refusal may be an outage's, or failed
  "rejected",
  // cancelled
  "already_seen",
  // failed
  "expired",
  "render_error",
  "internal_error",
  "attempts_exhausted",
  "undelivered",
  // unknown, or queued to be sent again
  "in_doubt",
] as const;
export type DeliveryReason = (typeof deliveryReasons)[number];
