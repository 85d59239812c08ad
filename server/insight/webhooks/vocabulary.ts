// This file imports nothing, so the console may use it too.

export const deliveryEventTypes = [
  "delivery.sent",
  "delivery.delivered",
  "delivery.bounced",
  "delivery.failed",
  "delivery.unknown",
  "delivery.suppressed",
  "delivery.cancelled",
  "delivery.opened",
  "delivery.clicked",
  "delivery.complained",
] as const;

export const consentEventTypes = ["consent.changed", "suppression.added", "suppression.lifted"] as const;

export const eventTypes = [...deliveryEventTypes, ...consentEventTypes] as const;
export type EventType = (typeof eventTypes)[number];

export const eventStates = ["waiting", "delivered", "failed"] as const;
export type EventState = (typeof eventStates)[number];

export const keptDays = 14;
