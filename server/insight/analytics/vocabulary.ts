// This file imports nothing, so the console may use it too.

/** What figures can be split and filtered by. `GET /deliveries` has a filter of each name. */
export const dimensions = [
  "channel",
  "lane",
  "provider",
  "template",
  "campaign",
  "locale",
  "domain",
] as const;
export type Dimension = (typeof dimensions)[number];

/** In a filter: the deliveries that have no provider, campaign, locale or domain. */
export const none = "-";
/** All the mailbox domains that are not counted under their own name. */
export const otherDomains = "other";

export const rateNames = ["delivery", "bounce", "complaint", "open", "click", "unsubscribe"] as const;
export type RateName = (typeof rateNames)[number];

export function shareOf({ count, of }: { count: number; of: number }): number | null {
  return of > 0 ? Math.min(1, count / of) : null;
}

export function deliveriesIn({ counts }: { counts: Record<string, number> }): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

export const ranges = ["24h", "7d", "30d", "90d", "12m"] as const;
export type Range = (typeof ranges)[number];

export const steps = ["hour", "day", "week", "month"] as const;
export type Step = (typeof steps)[number];
