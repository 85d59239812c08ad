// This file imports nothing, so the console may use it too.

export const campaignStates = ["draft", "scheduled", "sending", "paused", "finished", "cancelled"] as const;
export type CampaignState = (typeof campaignStates)[number];

export const pauseReasons = [
  "by_hand",
  "bounces",
  "complaints",
  "failures",
  "overdue",
  "cannot_start",
] as const;
export type PauseReason = (typeof pauseReasons)[number];

/** Resuming from these sends what was missed at once. */
export function missedItsStart(reason: PauseReason | undefined): boolean {
  return reason === "overdue" || reason === "cannot_start";
}

/** One or two among few attempts are chance, whatever share they make. */
export const fewestThatCount = 3;

export const variantNames = ["A", "B", "C", "D"] as const;

export const engagementKinds = [
  "opened",
  "clicked",
  "machine_opened",
  "machine_clicked",
  "complained",
  "unsubscribed",
] as const;
export type EngagementKind = (typeof engagementKinds)[number];

export const rehearsalOutcomes = ["send", "deferred", "suppressed", "render_error", "held_out"] as const;
export type RehearsalOutcome = (typeof rehearsalOutcomes)[number];

/** Whatever its template says, so that a campaign never delays a receipt or an OTP. */
export const campaignLane = "promotional";

/** An A/B test compares nothing until two of its variants have reached someone. */
export function hasComparison(variants: { sent: number }[]): boolean {
  return variants.filter(({ sent }) => sent > 0).length > 1;
}
