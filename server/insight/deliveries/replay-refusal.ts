import type { DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { Intent } from "#server/ledger/deliveries/intents.ts";

export const secretsGoneMessage =
  "Its secret variables, such as a one-time code, were deleted when it ended. The application must send a new one.";

export const resentMessage =
  "The team has already sent it again as a new message, so a replay would send it twice.";

export function canBeReplayed({ state }: { state: DeliveryState }): boolean {
  return state === "failed" || state === "unknown";
}

export type ReplayFacts = Pick<Intent, "secretsGone" | "cancelled" | "expiresAt">;

/** Why no delivery of a notification can be replayed, if none can. */
export function replayRefusal(
  { secretsGone, cancelled, expiresAt }: ReplayFacts,
  now: Date,
): string | undefined {
  if (secretsGone) return secretsGoneMessage;
  if (cancelled) return "It was cancelled.";
  if (expiresAt && expiresAt <= now) return "The deadline that the application gave it has passed.";
  return undefined;
}
