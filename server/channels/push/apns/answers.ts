import { z } from "zod";
import type { Outcome } from "../../adapter/adapter.ts";
import { type Answer, outcomeOfStatus, retryAfterMs } from "../../adapter/http.ts";
import { misconfigured, rejected, throttled } from "../../adapter/outcomes.ts";

const errorSchema = z.object({ reason: z.string(), timestamp: z.number().optional() }).catch({ reason: "" });

const ourFaults = new Set(["BadTopic", "MissingTopic", "TopicDisallowed", "TooManyProviderTokenUpdates"]);
/** The token is part of the path. */
const tokenFaults = new Set(["DeviceTokenNotForTopic", "MissingDeviceToken", "BadPath"]);
const messageFaults = new Set(["PayloadEmpty", "BadCollapseId", "BadExpirationDate"]);

export function reasonOf(answer: Answer): string {
  return errorSchema.parse(answer.json).reason;
}

export function outcomeOf(answer: Answer): Outcome {
  const { status, headers } = answer;
  if (status < 300) return { kind: "accepted", providerMessageId: headers["apns-id"]?.toString() };
  const { reason, timestamp } = errorSchema.parse(answer.json);
  const detail = `${status} ${reason}`;
  if (status === 410 && (reason === "Unregistered" || reason === "ExpiredToken")) {
    return { kind: "dead_address", detail, since: timestamp };
  }
  if (reason === "BadDeviceToken") return { ...misconfigured("recipient", detail), doubtsToken: true };
  if (tokenFaults.has(reason)) return misconfigured("recipient", detail);
  if (ourFaults.has(reason)) return misconfigured("provider", detail);
  if (messageFaults.has(reason)) return rejected(detail, "likely");
  if (status === 429) return throttled("recipient", detail, retryAfterMs(answer));
  return reason === "IdleTimeout" ? { kind: "transient", detail } : outcomeOfStatus(answer, detail);
}
