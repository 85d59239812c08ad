import { BellRing, Inbox, type LucideIcon, Mail, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { type DeliveryReason, type DeliveryState, deliveryStates } from "#server/ledger/deliveries/states.ts";
import { byChannel, type Channel, channels, type Lane, lanes } from "#server/channels/registry.ts";
import { Badge } from "./badge.tsx";
import { humanize } from "./format.ts";
import type { Option } from "./inputs.tsx";
import type { Segment } from "./progress.tsx";
import type { Fill, Tone } from "./tones.ts";

export const channelNames = byChannel(({ name }) => name);
export const channelIcons: Record<Channel, LucideIcon> = {
  email: Mail,
  sms: MessageSquare,
  push: BellRing,
  inApp: Inbox,
};

export const lanePurposes: Record<Lane, string> = {
  critical: "Codes and resets",
  standard: "Receipts and updates",
  promotional: "Campaigns",
};

export const stateTones: Record<DeliveryState, Tone> = {
  queued: "neutral",
  sending: "accent",
  sent: "info",
  delivered: "good",
  bounced: "bad",
  failed: "bad",
  unknown: "warn",
  suppressed: "neutral",
  cancelled: "neutral",
};

/** In a chart, colour alone tells the states apart. */
export const stateFills: Record<DeliveryState, Fill> = {
  ...stateTones,
  failed: "bad-deep",
  suppressed: "neutral-deep",
};

export const reasonNames: Record<DeliveryReason, string> = {
  no_address: "No address",
  duplicate_address: "Shared address",
  hard_bounce: "Hard bounce",
  complaint: "Spam complaint",
  sms_stop: "Replied STOP",
  manual: "Suppressed by hand",
  left_list: "Left the list",
  opted_out: "Opted out",
  not_opted_in: "Not opted in",
  paused: "Paused by the recipient",
  quiet_hours: "Quiet hours",
  frequency_cap: "Frequency cap",
  sending_window: "Outside the sending window",
  sms_country: "Country not allowed",
  sms_budget: "SMS budget",
  escalation: "A later step",
  already_seen: "Already read",
  retrying: "Retrying",
  throttled: "Throttled",
  provider_down: "Provider down",
  expired: "Expired",
  render_error: "Could not be rendered",
  internal_error: "Error in Belfry",
  rejected: "Refused by the provider",
  attempts_exhausted: "Every attempt failed",
  undelivered: "Not delivered",
  in_doubt: "In doubt",
};

export function optionsOf<Value extends string>(
  values: readonly Value[],
  label: (value: Value) => string = humanize,
): Option<Value>[] {
  return values.map((value) => ({ value, label: label(value) }));
}

export const channelOptions = optionsOf(channels, (channel) => channelNames[channel]);
export const laneOptions = optionsOf(lanes);
export const stateOptions = optionsOf(deliveryStates);

export function StateBadge({ state }: { state: DeliveryState }): ReactNode {
  return (
    <Badge tone={stateTones[state]} dot={state === "sending" ? "live" : true}>
      {humanize(state)}
    </Badge>
  );
}

export function ChannelLabel({ channel }: { channel: Channel }): ReactNode {
  const Icon = channelIcons[channel];
  return (
    <span className="inline-flex items-center gap-1.5 align-top whitespace-nowrap">
      <Icon className="text-faint" />
      {channelNames[channel]}
    </span>
  );
}

const finishedStates = [
  "delivered",
  "sent",
  "unknown",
  "bounced",
  "failed",
  "suppressed",
  "cancelled",
] as const;

/** The parts of a `ProgressBar` for these counts. What is queued or sending is its empty remainder. */
export function stateSegments(
  counts: Record<DeliveryState, number>,
  hrefOf?: (state: DeliveryState) => string,
): Segment[] {
  return finishedStates.map((state) => ({
    label: humanize(state),
    value: counts[state],
    tone: stateFills[state],
    href: hrefOf?.(state),
  }));
}
