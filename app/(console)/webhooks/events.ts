import type { EventType } from "#server/insight/webhooks/vocabulary.ts";

export const eventHints: Record<EventType, string> = {
  "delivery.sent": "The provider accepted it",
  "delivery.delivered": "It is known to have arrived",
  "delivery.bounced": "The address is dead",
  "delivery.failed": "It became a dead letter",
  "delivery.unknown": "It may or may not have gone",
  "delivery.suppressed": "A rule kept it from going",
  "delivery.cancelled": "It was called off",
  "delivery.opened": "A person first opened it",
  "delivery.clicked": "A person first followed a link",
  "delivery.complained": "It was reported as spam",
  "consent.changed": "Preferences or lists changed",
  "suppression.added": "An address was suppressed",
  "suppression.lifted": "A suppression was lifted",
};
