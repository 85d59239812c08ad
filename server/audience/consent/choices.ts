// This file is pure, so the console may use it too.
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { Preferences } from "./consent.ts";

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
