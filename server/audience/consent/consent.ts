// What a person can choose or refuse. This file is pure, so the console may use it too.
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import type { Category } from "#server/channels/messages/category.ts";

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

export function needsOptIn(category: Category, channel: Channel): boolean {
  return (
    category.optIn ||
    (category.kind === "marketing" && channelDefinitions[channel].marketingNeedsOptIn === true)
  );
}

/** One cell of the grid: what the person chose, or else what holds until they do. */
export function isChosen(
  { categories }: Pick<Preferences, "categories">,
  category: Category,
  channel: Channel,
): boolean {
  return categories?.[category.key]?.[channel] ?? !needsOptIn(category, channel);
}

export const suppressionReasons = ["hard_bounce", "complaint", "sms_stop", "manual"] as const;
export type SuppressionReason = (typeof suppressionReasons)[number];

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
