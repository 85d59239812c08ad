// Consent in English words, for the team. This file is pure, so the console may use it too.
import type { ConsentChange, ConsentSource, SuppressionReason } from "./consent.ts";
import { type Channel, channelDefinitions, channelWords } from "#server/channels/registry.ts";

/** Each completes a sentence such as "She turned off SMS …". */
export const sourcePhrases: Record<ConsentSource, string> = {
  preference_centre: "in the preference centre",
  inbox: "in the in-app inbox",
  unsubscribe_link: "through an unsubscribe link",
  one_click: "with the mail app's unsubscribe button",
  sign_up_form: "on the sign-up form",
  confirmation_link: "through the confirmation link",
  sms_reply: "by text message",
  provider: "as the provider reported",
  import: "in an import",
  earlier_address: "under an earlier address",
  console: "in the console",
  api: "through the API",
  cli: "on the command line",
};

const suppressionWords: Record<SuppressionReason, string> = {
  hard_bounce: "hard bounce",
  complaint: "spam complaint",
  sms_stop: "replied STOP",
  manual: "added by the team",
};

const membershipWords: Record<string, string> = {
  pending: "asked to join",
  subscribed: "joined",
  unsubscribed: "left",
};

interface Described {
  setting: ConsentChange["setting"];
  channel: Channel | null;
  /** The category's or list's name, the suppression's reason, or the former address. */
  subject: string | null;
  value: ConsentChange["value"];
}

/** What was done, such as "turned off SMS for Orders". */
export function describeChange({ setting, channel, subject, value }: Described): string {
  const medium = channel ? channelWords[channel] : "";
  const turned = value === null ? "reset" : value ? "turned on" : "turned off";
  switch (setting) {
    case "channel":
      return `${turned} ${medium}`;
    case "category":
      return `${turned} ${medium} for ${subject}`;
    case "allMarketing":
      return value ? "came back to marketing" : "left all marketing";
    case "quietHours":
      return value === null ? "removed quiet hours" : `set quiet hours to ${value}`;
    case "pausedUntil":
      return value === null ? "ended the pause" : `paused marketing until ${describeInstant(String(value))}`;
    case "maxPerWeek":
      return value === null ? "removed the weekly limit" : `limited marketing to ${value} a week`;
    case "timeZone":
      return `set the time zone to ${value}`;
    case "list":
      return `${membershipWords[String(value)] ?? "was removed from"} the list ${subject}`;
    case "address": {
      const noun = channel ? channelDefinitions[channel].phrases.address : "address";
      if (value === null) return `removed the ${noun} ${subject}`;
      return subject ? `changed the ${noun} from ${subject} to ${value}` : `added the ${noun} ${value}`;
    }
    case "suppression":
      return `${value ? "suppressed" : "lifted the suppression of"} ${medium} (${suppressionWords[subject as SuppressionReason]})`;
  }
}

function describeInstant(instant: string): string {
  const format = { dateStyle: "long", timeStyle: "short", timeZone: "UTC" } as const;
  return `${new Date(instant).toLocaleString("en-GB", format)} UTC`;
}
