import { decideInWindow } from "#server/ledger/rules/sending-window.ts";
import { personalise } from "#server/ledger/rules/compose.ts";
import type { Decision } from "#server/ledger/rules/decide.ts";
import { type Send, type Slot, withSlot } from "#server/ledger/rules/frequency.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import { toDetail } from "#server/channels/adapter/detail.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { isUnreachable } from "#server/providers/accounts/traffic.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { isAllowed } from "#server/providers/staging/allow-list.ts";
import type { Request } from "./batch.ts";
import type { Assignment } from "./dispatcher.ts";
import { type Ready, render } from "./render.ts";
import { groupIntoRequests, requestKeyOf } from "./requests.ts";
import type { Scene } from "./scene.ts";
import type { Slow } from "./slow-messages.ts";
import { type Subject, trafficOf } from "./subjects.ts";
import { lengthOf, maxCharacters } from "./window.ts";

export interface Ending {
  subject: Subject;
  transition: "suppress" | "cancel" | "failUnsent" | "abandon";
  reason: DeliveryReason | null;
  detail?: string;
}

export interface Plan {
  requests: Request<Ready>[];
  ended: Ending[];
  deferred: { subject: Subject; reason: DeliveryReason; until: number }[];
  /** Fit to send, but no provider can take them now. */
  waiting: { subject: Subject; retryAt?: number }[];
  slow: Slow[];
}

/** A claim's transaction is open while it is planned, and the process does nothing else. */
const longestPlanMs = 1000;

export function sendOf({ delivery, category }: Subject, now: number): Send {
  const { notificationId, lane, channel } = delivery;
  return { notificationId, lane, channel, now, marketing: category.kind === "marketing" };
}

function decideOn({ settings, now }: Scene, subject: Subject, slots?: Slot[]): Decision {
  const { delivery, intent, category, person } = subject;
  const { notificationId, lane, channel, expiresAt } = delivery;
  const cancelled = intent.cancelled || intent.seen;
  const optedIn = intent.options?.optedIn;
  const question = { now, notificationId, lane, channel, category, expiresAt, cancelled, optedIn };
  return decideInWindow(intent.window, question, person && slots ? { ...person, slots } : person, settings);
}

function isDiverted({ allowTo }: Scene, { delivery: { channel }, person }: Subject): boolean {
  if (!allowTo || !person?.address) return false;
  return !isAllowed(allowTo, channel, channel === "push" ? publicRecipientId(person) : person.address);
}

/** The request that is in doubt, exactly as it was, if its provider still knows the key and all may still be sent. */
function repeatOf(scene: Scene, key: string, subjects: Subject[]): Request<Ready> | Slow[] | undefined {
  const provider = scene.providers.find(({ id }) => id === subjects[0]?.delivery.providerId);
  if (!provider) return;
  const rememberedMs = adapterFor(provider.type).deduplicates?.forMs ?? 0;
  const members: (Ready | Slow)[] = [];
  for (const subject of subjects) {
    const { state, address, locale, variables, claimedAt } = subject.delivery;
    if (address === null || locale === null || claimedAt === null || scene.now - claimedAt >= rememberedMs)
      return;
    if (isDiverted(scene, subject)) return;
    const settled = state !== "queued";
    if (!settled && (decideOn(scene, subject).kind !== "send" || subject.person?.address !== address)) return;
    const member = render(scene, subject, {
      provider,
      to: address,
      locale,
      variables: variables ?? {},
      asAt: claimedAt,
    });
    if ("error" in member) return;
    members.push(member);
  }
  if (!members.every((member) => "message" in member))
    return members.map((member) => ("message" in member ? { subject: member } : member));
  return requestKeyOf(members) === key ? { provider, members, key, repeat: true } : undefined;
}

function endingOf(
  subject: Subject,
  decision: Extract<Decision, { kind: "cancel" | "expire" | "suppress" }>,
): Ending {
  const { intent, delivery } = subject;
  if (decision.kind === "cancel")
    return { subject, transition: "cancel", reason: intent.cancelled ? null : "already_seen" };
  // A step whose time comes after the caller's deadline was never meant to go, so it is no dead letter.
  if (decision.kind === "expire" && delivery.reason === "escalation" && delivery.dueAt >= delivery.expiresAt)
    return { subject, transition: "cancel", reason: "expired" };
  // One that was held until the end is best explained by the provider's own words.
  const refusal = subject.failures.find((failures) => failures.providerId === delivery.providerId)?.refusal;
  if (decision.kind === "expire" && delivery.reason === "rejected" && refusal)
    return { subject, transition: "failUnsent", reason: "rejected", detail: refusal };
  if (decision.kind === "expire") return { subject, transition: "failUnsent", reason: "expired" };
  return { subject, transition: "suppress", reason: decision.reason };
}

/** Renders the delivery, or says why it cannot go. */
function prepare(scene: Scene, subject: Subject, provider: WatchedProvider): Ready | Slow | Ending {
  const { person, version, delivery, intent } = subject;
  const unsent = (detail: string): Ending => ({
    subject,
    transition: "failUnsent",
    reason: "render_error",
    detail,
  });
  if (intent.secretsGone) return unsent("Its secret variables have been deleted.");
  const personal = person && personalise(version, delivery.channel, person, scene.settings);
  if (!personal || !person.address)
    return unsent(`The template no longer has content for ${delivery.channel}.`);
  const { locale, variables } = personal;
  const ready = render(scene, subject, { provider, to: person.address, locale, variables });
  return "error" in ready ? unsent(toDetail(ready.error)) : ready;
}

/** What is diverted needs no room at a provider, and goes even while every one of them is down. */
function assign(scene: Scene, subject: Subject, room: number): Assignment {
  if (isDiverted(scene, subject)) return scene.sandbox ? { provider: scene.sandbox } : {};
  return room > 0
    ? scene.dispatcher.assign(
        subject.delivery,
        trafficOf(subject),
        subject.failures,
        subject.person?.address ?? "",
      )
    : {};
}

/** Decides and renders each delivery on its own. It writes nothing. */
export function planClaim(scene: Scene, subjects: Subject[]): Plan {
  const plan: Plan = { requests: [], ended: [], deferred: [], waiting: [], slow: [] };
  const deadline = performance.now() + longestPlanMs;
  const afresh: Subject[] = [];
  for (const [key, group] of groupBy(subjects, (subject) => subject.row.repeatKey)) {
    const queued = group.filter((subject) => subject.delivery.state === "queued");
    if (queued.length === 0) continue;
    const repeat = key === null ? undefined : repeatOf(scene, key, group);
    if (Array.isArray(repeat)) plan.slow.push(...repeat);
    else if (repeat) plan.requests.push(repeat);
    else if (key === null || scene.settings.inDoubt[scene.stream.lane] === "send_again") {
      afresh.push(
        ...queued.map((subject) =>
          key ? { ...subject, row: { ...subject.row, repeatKey: null } } : subject,
        ),
      );
    } else
      plan.ended.push(
        ...queued.map((subject): Ending => ({ subject, transition: "abandon", reason: "in_doubt" })),
      );
  }

  // One person can be in a batch many times, and each send counts against the next.
  const slots = new Map<number, Slot[]>();
  const readyFor = new Map<WatchedProvider, Ready[]>();
  let { room } = scene;
  let characters = 0;
  for (const subject of afresh) {
    const { recipientId } = subject.delivery;
    const decision = decideOn(scene, subject, slots.get(recipientId));
    const assigned = assign(scene, subject, room);
    const { provider } = assigned;
    const platform = subject.person?.platform;
    // A cap is judged when the message could really go: by then there may be room. While any are going, though, a
    // flood is given its turns at once, to get it out of the way.
    const takesTurn = decision.kind === "wait" && scene.room > 0;
    const capped = "reason" in decision && decision.reason === "frequency_cap" && !takesTurn;
    if (decision.kind === "send" && platform && isUnreachable(scene.providers, platform)) {
      const detail = `No provider reaches ${platform} devices.`;
      plan.ended.push({ subject, transition: "suppress", reason: "no_address", detail });
    } else if (!provider && (decision.kind === "send" || capped))
      plan.waiting.push({ subject, retryAt: assigned.retryAt });
    else if (provider && decision.kind === "send") {
      const prepared = prepare(scene, subject, provider);
      if ("transition" in prepared) plan.ended.push(prepared);
      else if ("subject" in prepared) plan.slow.push(prepared);
      else {
        scene.dispatcher.reserve(provider);
        room -= 1;
        characters += lengthOf(prepared.message);
        if (!readyFor.get(provider)?.push(prepared)) readyFor.set(provider, [prepared]);
        const held = slots.get(recipientId) ?? subject.person?.slots ?? [];
        slots.set(recipientId, withSlot(sendOf(subject, scene.now), held, scene.settings.caps));
      }
      if (characters > maxCharacters || performance.now() > deadline) room = 0;
    } else if (decision.kind === "wait")
      plan.deferred.push({ subject, reason: decision.reason, until: decision.until });
    else if (decision.kind !== "send") plan.ended.push(endingOf(subject, decision));
  }
  for (const [provider, members] of readyFor) plan.requests.push(...groupIntoRequests(provider, members));
  return plan;
}
