// This file is pure, so the console may use it too.
import { suppressionReasons } from "#server/audience/consent/consent.ts";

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
