import type { DeliveryReason } from "../deliveries/states.ts";

/** What the rules say of one message. Times are milliseconds since 1970. */
export type Decision =
  | { kind: "send" }
  | { kind: "cancel" }
  | { kind: "expire" }
  | { kind: "suppress"; reason: DeliveryReason; detail?: string }
  | { kind: "wait"; reason: "quiet_hours" | "frequency_cap" | "sending_window"; until: number };
