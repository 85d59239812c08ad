import type { IntentOptions } from "../deliveries/intents.ts";
import type { Digest } from "#server/content/definition/version.ts";

/** A digest can be held after it closes, so each of its messages lists only the items that are still in time. */
export function unexpired({ items, deadlines }: NonNullable<IntentOptions["digest"]>, at: Date): Digest {
  const live = items.filter((_, index) => (deadlines?.[index] ?? Infinity) > at.getTime());
  return { count: live.length, items: live };
}
