import type { SuppressionReason } from "#server/audience/consent/consent.ts";
import { type Channel, channelWords } from "#server/channels/registry.ts";

/** Such as "all SMS". */
export function whatIsStopped({ channel, reason }: { channel: Channel; reason: SuppressionReason }): string {
  return `${reason === "complaint" ? "marketing" : "all"} ${channelWords[channel]}`;
}

export const beforeLifting: Record<SuppressionReason, string> = {
  hard_bounce:
    "This address was reported dead. If it still is, it will bounce again, which harms your reputation as a sender.",
  complaint: "Its owner reported a message as spam. Lift this only if they have asked you to.",
  sms_stop:
    "Its owner replied STOP. Lift this only if they have asked you to. The carrier may go on blocking texts until they reply START.",
  manual: "Messages will be sent to this address again.",
};
