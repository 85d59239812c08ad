import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { humanize, queryOf } from "#app/_ui/format.ts";
import type { Tone } from "#app/_ui/tones.ts";
import type { CampaignState } from "#server/sending/campaigns/plan/vocabulary.ts";

export type Campaign = Outputs["campaigns"]["get"];

export const campaignTones: Record<CampaignState, Tone> = {
  draft: "neutral",
  scheduled: "info",
  sending: "accent",
  paused: "warn",
  finished: "good",
  cancelled: "neutral",
};

export const backToCampaigns = { href: "/campaigns", label: "Campaigns" };

/** A recurring campaign, as against one of its runs. */
export function isSeries({ schedule, seriesId }: Campaign): boolean {
  return schedule.type === "recurring" && seriesId === null;
}

export function isChangedSinceReview({ changesSinceReview }: Campaign): boolean {
  return (changesSinceReview?.length ?? 0) > 0;
}

/** Every delivery that the campaign has or will have. */
export function deliveryTotal({ counts, progress }: Campaign): number {
  return Object.values(counts).reduce((total, count) => total + count, progress?.deliveriesToCome ?? 0);
}

/** What a provider accepted and has not refused since. */
export function sentCount({ counts }: Campaign): number {
  return counts.sent + counts.delivered;
}

/** How long until the page should look again, if anything can still change by itself. */
export function pollInterval({ state, startsAt, progress }: Campaign): number | false {
  if (state === "sending") return progress?.continuesAt ? 5000 : 1000;
  if (state !== "scheduled" || !startsAt) return false;
  return Math.min(30_000, Math.max(1000, Date.parse(startsAt) - Date.now()));
}

export function deliveriesHref(campaign: number, filter: Record<string, string | null> = {}): string {
  return `/deliveries?${queryOf({ campaign, ...filter })}`;
}

export function CampaignBadge({ campaign }: { campaign: Campaign }): ReactNode {
  const { state, approval } = campaign;
  if (isChangedSinceReview(campaign) && state === "scheduled")
    return (
      <Badge tone="warn" dot>
        Needs a new review
      </Badge>
    );
  if (approval === "requested")
    return (
      <Badge tone="warn" dot>
        Awaiting approval
      </Badge>
    );
  if (approval === "approved" && state === "draft")
    return (
      <Badge tone="info" dot>
        Approved, not started
      </Badge>
    );
  return (
    <Badge tone={campaignTones[state]} dot={state === "sending" ? "live" : true}>
      {state === "scheduled" && isSeries(campaign) ? "Recurring" : humanize(state)}
    </Badge>
  );
}

export const campaignTabs = [
  { href: "/campaigns", label: "List" },
  { href: "/campaigns/calendar", label: "Calendar" },
];
