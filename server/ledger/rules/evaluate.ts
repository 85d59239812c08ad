import { needsOptIn } from "#server/audience/consent/consent.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { type Channel, channelDefinitions, contactFieldOf, type Lane } from "#server/channels/registry.ts";
import { recipientZone, withinWindow } from "./sending-window.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { ZonedWindow } from "#server/platform/time/schedule.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { isInAllowedCountry } from "#server/channels/sms/countries.ts";
import type { Intent } from "../deliveries/intents.ts";
import type { DeliveryReason } from "../deliveries/states.ts";
import { compose, type ComposeOptions, type Draft, type Personalisation, personalise } from "./compose.ts";
import type { Decision } from "./decision.ts";
import type { Person } from "./people.ts";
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
  /** Its campaign's sending window. */
  window?: ZonedWindow | null;
}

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

function respectsQuietHours({ category: { kind }, channel, lane }: Question): boolean {
  return channelDefinitions[channel].quietFor.includes(kind) && (kind === "marketing" || lane !== "critical");
}

/** The rules of sending, in order: the first that applies wins. `person` is undefined once they are deleted. */
function applyRules(question: Question, person: Person | undefined, settings: Settings): Decision {
  const { now, notificationId, lane, channel } = question;
  if (question.cancelled) return { kind: "cancel" };
  if (question.expiresAt !== undefined && question.expiresAt <= now) return { kind: "expire" };
  if (!person?.address) return { kind: "suppress", reason: "no_address" };

  const reason = blockedBy(question, person) ?? refusedBy(question, person);
  if (reason) return { kind: "suppress", reason };
  if (contactFieldOf(channel) === "phone" && !isInAllowedCountry(person.address, settings.sms.countries))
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

/** Whether the rules let a message go now, whatever it says. */
export function decide(question: Question, person: Person | undefined, settings: Settings): Decision {
  const first = applyRules(question, person, settings);
  const { window } = question;
  if (!window || !person) return first;
  const zone = window.timeZone === recipientZone ? (person.timeZone ?? settings.timeZone) : window.timeZone;
  return withinWindow(window, zone, question.now, first, (now) =>
    applyRules({ ...question, now, expiresAt: undefined }, person, settings),
  );
}

/** How the workspace stands for one lane and channel. */
export interface Rules {
  settings: Settings;
  /** Whether some provider could ever reach such a device. */
  reaches(platform: string): boolean;
  /** Whether BELFRY_ALLOW_TO keeps their messages in the sandbox. */
  diverts(person: Person): boolean;
}

/** All that is known of one message. For a send that does not exist yet, the intent's id is 0. */
export interface Facts {
  delivery: Pick<Question, "lane" | "channel" | "expiresAt">;
  intent: Draft["intent"] &
    Pick<Intent, "id"> &
    Partial<Pick<Intent, "cancelled" | "window" | "secretsGone">>;
  version: CompiledVersion;
  category: Category;
  person: Person | undefined;
  /** It escalates, and has been read on another channel. */
  seen?: boolean;
}

export type Rendered =
  (Personalisation & Pick<Message, "content" | "envelope">) | { error: string; tooSlow?: true };

export interface Sendable {
  kind: "send";
  to: string;
  diverted: boolean;
  /** Apart, since it costs the most and a message that has no provider yet does not need it. */
  render(ctx: Ctx, deliveryId: string, options?: ComposeOptions): Rendered;
}

export type Verdict = Sendable | Exclude<Decision, { kind: "send" }>;

/** Will this message go at `now`, and as what? The sender, the rehearsal and support's dry run all ask this. */
export function evaluate(rules: Rules, facts: Facts, now: number): Verdict {
  const { intent, version, category, person } = facts;
  const { lane, channel, expiresAt } = facts.delivery;
  const { id: notificationId, window } = intent;
  const cancelled = intent.cancelled || facts.seen;
  const optedIn = intent.options?.optedIn;
  const question = { now, notificationId, lane, channel, category, expiresAt, cancelled, optedIn, window };
  const decision = decide(question, person, rules.settings);
  if (decision.kind !== "send") return decision;
  if (!person?.address) return { kind: "suppress", reason: "no_address" };
  const { platform } = person;
  if (platform && !rules.reaches(platform))
    return { kind: "suppress", reason: "no_address", detail: `No provider reaches ${platform} devices.` };

  const render: Sendable["render"] = (ctx, deliveryId, options) => {
    if (intent.secretsGone) return { error: "Its secret variables have been deleted." };
    const personal = personalise(version, channel, person, rules.settings);
    if (!personal) return { error: `The template has no content for ${channel}.` };
    const { locale, variables } = personal;
    const recipientId = person.id;
    const draft = { locale, variables, deliveryId, recipientId, channel, version, category, intent, now };
    const composed = compose(ctx, draft, options);
    return "error" in composed
      ? composed
      : { locale, variables, content: composed.content, envelope: composed.envelope };
  };
  return { kind: "send", to: person.address, diverted: rules.diverts(person), render };
}
