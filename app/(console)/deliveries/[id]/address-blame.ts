import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";

/** An outage, a broken template or a rule about when to send would have met any address alike. */
const beyondTheAddress = new Set<DeliveryReason | null>([
  "provider_down",
  "throttled",
  "expired",
  "in_doubt",
  "render_error",
  "internal_error",
  "left_list",
  "sending_window",
  "opted_out",
  "not_opted_in",
  "paused",
  "quiet_hours",
  "frequency_cap",
  "sms_budget",
  "already_seen",
]);

/** True as well where nothing went wrong, since the message may have reached a stranger. */
export function mayBlameAddress(reason: DeliveryReason | null): boolean {
  return !beyondTheAddress.has(reason);
}
