import type { DeliveryReason } from "../deliveries/states.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Channel } from "#server/channels/registry.ts";
import { needsOptIn } from "#server/audience/consent/choices.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { isInAllowedCountry } from "#server/channels/sms/countries.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { Person } from "./candidates.ts";
import { overLimit } from "./frequency.ts";
import { quietUntil } from "./quiet-hours.ts";

/** One message that is about to be sent. Times are milliseconds since 1970. */
export interface Question {
  now: number;
  /** Its own slot does not count against it. Use 0 for an intent that does not exist yet. */
  notificationId: number;
  lane: Lane;
  channel: Channel;
  category: Category;
  cancelled?: boolean;
  /** This one message needs no opt-in. An opt-out still stops it. */
  optedIn?: boolean;
  expiresAt?: number;
}

export type Decision =
  | { kind: "send" }
  | { kind: "cancel" }
  | { kind: "expire" }
  | { kind: "suppress"; reason: DeliveryReason }
  | { kind: "wait"; reason: "quiet_hours" | "frequency_cap" | "sending_window"; until: number };

function blockedBy({ category }: Question, person: Person): DeliveryReason | undefined {
  const reasons = person.suppressions ?? [];
  const blocking = reasons.find((reason) => reason !== "complaint");
  return blocking ?? (category.kind === "marketing" ? reasons[0] : undefined);
}

function refusedBy(
  { category, channel, now, optedIn }: Question,
  person: Person,
): DeliveryReason | undefined {
  if (person.leftList) return "left_list";
  if (category.kind === "required" || person.askedFor) return undefined;
  const { channels, categories, allMarketing, pausedUntil } = person.preferences ?? {};
  const marketing = category.kind === "marketing";
  const choice = categories?.[category.key]?.[channel];
  if (channels?.[channel] === false || choice === false) return "opted_out";
  if (marketing && (allMarketing === false || person.addressOptedOut)) return "opted_out";
  if (needsOptIn(category, channel) && choice !== true && !optedIn) return "not_opted_in";
  if (marketing && pausedUntil !== undefined && Date.parse(pausedUntil) > now) return "paused";
  return undefined;
}

function respectsQuietHours({ category, channel, lane }: Question): boolean {
  if (category.kind === "marketing") return channel !== "inApp";
  return category.kind === "ordinary" && lane !== "critical" && (channel === "sms" || channel === "push");
}

/** The rules of sending, in order: the first that applies wins. `person` is undefined once they are deleted. */
export function decide(question: Question, person: Person | undefined, settings: Settings): Decision {
  const { now, notificationId, lane, channel } = question;
  if (question.cancelled) return { kind: "cancel" };
  if (question.expiresAt !== undefined && question.expiresAt <= now) return { kind: "expire" };
  if (!person?.address) return { kind: "suppress", reason: "no_address" };

  const reason = blockedBy(question, person) ?? refusedBy(question, person);
  if (reason) return { kind: "suppress", reason };
  if (channel === "sms" && !isInAllowedCountry(person.address, settings.sms.countries))
    return { kind: "suppress", reason: "sms_country" };

  const { quietHours, maxPerWeek } = person.preferences ?? {};
  if (quietHours && respectsQuietHours(question)) {
    const until = quietUntil(quietHours, person.timeZone ?? settings.timeZone, now);
    if (until !== undefined) {
      return settings.duringQuietHours === "wait"
        ? { kind: "wait", reason: "quiet_hours", until }
        : { kind: "suppress", reason: "quiet_hours" };
    }
  }

  const send = { notificationId, lane, channel, now, marketing: question.category.kind === "marketing" };
  const roomAt = overLimit(send, person.slots ?? [], settings.caps, maxPerWeek);
  if (roomAt === undefined) return { kind: "send" };
  return roomAt === "drop"
    ? { kind: "suppress", reason: "frequency_cap" }
    : { kind: "wait", reason: "frequency_cap", until: roomAt };
}
