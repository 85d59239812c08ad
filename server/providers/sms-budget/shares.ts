// This file is pure, so the console may use it too.
import type { Lane } from "#server/channels/registry.ts";

/** A lane stops once the day's total reaches its share of the budget, which leaves the rest to those above it. */
const shares: Record<Lane, number> = { critical: 1, standard: 0.8, promotional: 0.5 };

export function smsLimitFor(lane: Lane, dailyBudget: number): number {
  return Math.floor(dailyBudget * shares[lane]);
}

/** A code is no use tomorrow, and a flood of them must not spend tomorrow's budget too, so no code waits. */
export function waitsForBudget(
  lane: Lane,
  inCampaign: boolean,
  expiresAt: number,
  renewsAt: number,
): boolean {
  return lane !== "critical" && (inCampaign || expiresAt > renewsAt);
}
