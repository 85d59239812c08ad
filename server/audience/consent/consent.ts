import type { SuppressionReason } from "./reasons.ts";
import type { Channel } from "#server/channels/registry.ts";

/** What a person has chosen, as stored on the recipient. A missing key means "has not said". */
export interface Preferences {
  channels?: Partial<Record<Channel, boolean>>;
  categories?: Record<string, Partial<Record<Channel, boolean>>>;
  allMarketing?: boolean;
  /** Local times, as `22:00`. */
  quietHours?: { from: string; to: string };
  /** ISO 8601. */
  pausedUntil?: string;
  /** Marketing messages on each channel in any seven days. */
  maxPerWeek?: number;
}

export interface NewSuppression {
  channel: Channel;
  address: string;
  reason: SuppressionReason;
  detail?: string;
}

/** Where a change of consent came from. */
export const consentSources = [
  "preference_centre",
  "inbox",
  "unsubscribe_link",
  "one_click",
  "sign_up_form",
  "confirmation_link",
  "sms_reply",
  "provider",
  "import",
  "earlier_address",
  "console",
  "api",
  "cli",
] as const;
export type ConsentSource = (typeof consentSources)[number];

export const consentSettings = [
  "channel",
  "category",
  "allMarketing",
  "quietHours",
  "pausedUntil",
  "maxPerWeek",
  "timeZone",
  "list",
  "suppression",
  "address",
] as const;

export interface ConsentChange {
  setting: (typeof consentSettings)[number];
  recipientId?: number;
  /** Set when the change holds for an address, whoever has it. */
  email?: string | null;
  phone?: string | null;
  channel?: Channel;
  /** The category's or list's key, the suppression's reason, or the former address. */
  key?: string;
  /** On or off; a list's membership state; quiet hours as `22:00–08:00`; the new address; null when withdrawn. */
  value: boolean | string | number | null;
}
