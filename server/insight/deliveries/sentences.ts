import type { DeliveryReason, DeliveryState } from "#server/ledger/deliveries/states.ts";
import {
  again,
  type Cause,
  type Causes,
  type Circumstances,
  refusals,
  toCorrected,
  waits,
} from "#server/ledger/deliveries/causes.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";
import { type Account, phrasesOf, capitalised, inBrackets } from "#server/ledger/deliveries/words.ts";
import { channelDefinitions, goesToDevices } from "#server/channels/registry.ts";

/** All that the words about one delivery depend on. */
export interface Facts extends Circumstances {
  row: DeliveryRow;
  now: Date;
  /** As it stands in a sentence: "Resend", or "the provider". */
  provider: string;
  reportsDelivery: boolean;
  /** When the provider reported the bounce or the failure, if that was after it accepted the message. */
  reportedAt: Date | undefined;
  openedAt: Date | undefined;
  /** BELFRY_ALLOW_TO kept it in the sandbox. */
  diverted?: boolean;
  /** The application cancelled it, or its deadline has passed, so only a new message can go. */
  replayRefused?: boolean;
  /** When the team last sent it again as a new message. */
  resentAt?: Date;
  /** Of a queued one. */
  obstacle: Cause | undefined;
}

type Sentence = (facts: Facts) => Account;
/** "none" is for a delivery that has no reason. */
type ByReason = Partial<Record<DeliveryReason | "none", Sentence>>;

const answer = ({ detail }: Facts): string => inBrackets(detail);
const replay = (facts: Facts): string => (facts.replayRefused ? again(facts) : again(facts, "replay it"));
const address = ({ channel }: Facts): string => phrasesOf(channel).address;

function fromCauses(causes: Causes, say: (cause: Cause, facts: Facts) => Account): ByReason {
  return Object.fromEntries(
    Object.entries(causes).map(([reason, cause]) => [reason, (facts: Facts) => say(cause(facts), facts)]),
  );
}

/** Whatever it waited for last, an obstacle is what holds it now. */
function unlessBlocked(
  facts: Facts,
  explanation: string,
  nextStep = "Nothing: Belfry sends it as soon as it can.",
): Account {
  const { obstacle, at, row } = facts;
  if (!obstacle) return { explanation, nextStep };
  return {
    explanation: `Waiting: ${obstacle.because}. It will be sent when that changes, or expire ${at(row.expiresAt)}.`,
    nextStep: obstacle.nextStep,
  };
}

const inLine: Sentence = (facts) => unlessBlocked(facts, "Waiting for its turn to be sent.");

const willRetry: Sentence = (facts) =>
  unlessBlocked(
    facts,
    `Waiting: ${facts.provider} could not take it${answer(facts)}. It will be tried again shortly.`,
  );

const queued: ByReason = {
  none: inLine,
  ...fromCauses(waits, ({ because, nextStep }, facts) =>
    facts.row.dueAt > facts.now
      ? { explanation: `Waiting: ${because}. It is due ${facts.at(facts.row.dueAt)}.`, nextStep }
      : inLine(facts),
  ),
  retrying: willRetry,
  provider_down: willRetry,
  rejected: (facts) =>
    unlessBlocked(
      facts,
      `Waiting: ${facts.provider} refused it${answer(facts)}. It will be tried again, in case the provider is refusing every message for now.`,
      "Show a developer the provider's answer. If other messages go and this one is still refused, it becomes a dead letter.",
    ),
  throttled: (facts) =>
    unlessBlocked(
      facts,
      `Waiting: ${facts.provider} asked us to slow down${answer(facts)}. It will be sent shortly.`,
    ),
  in_doubt: (facts) =>
    unlessBlocked(
      facts,
      `Waiting: the call to ${facts.provider} got no answer${answer(facts)}, so it will be made again.`,
    ),
};

function accepted({ provider, at, row }: Facts): string {
  return `${capitalised(provider)} accepted it ${at(row.sentAt ?? row.createdAt)}.`;
}

/** An open is better evidence than anything a provider says. */
function afterArrival(facts: Facts, explanation: string): Account {
  const { at, channel, openedAt } = facts;
  if (!openedAt) return { explanation, nextStep: phrasesOf(channel).whereToLook };
  return {
    explanation: `${explanation} It was opened ${at(openedAt)}.`,
    nextStep: `If they cannot find it any more, ${again(facts)}.`,
  };
}

const sent: Sentence = (facts) => {
  const { at, row, channel, reportsDelivery } = facts;
  const when = at(row.sentAt ?? row.createdAt);
  if (facts.diverted) {
    return {
      explanation: `Kept in the sandbox ${when}, because this installation really sends only to a few listed addresses and devices.`,
      nextStep: "Read it on the Sandbox page, or ask whoever runs this installation to add them to its list.",
    };
  }
  if (row.providerType === "sandbox") {
    return {
      explanation: `Kept in the sandbox ${when}. It was not really sent, and reached nobody.`,
      nextStep: "Read it on the Sandbox page. Only a real provider sends messages.",
    };
  }
  const proof = reportsDelivery ? "It has not yet reported delivery." : "It does not report delivery.";
  if (channelDefinitions[channel].builtIn)
    return afterArrival(facts, `Put in ${phrasesOf(channel).destination} ${when}.`);
  return afterArrival(facts, facts.openedAt ? accepted(facts) : `${accepted(facts)} ${proof}`);
};

const delivered: Sentence = (facts) => {
  const { at, row, channel } = facts;
  return afterArrival(
    facts,
    `Delivered: ${phrasesOf(channel).arrival} ${at(row.deliveredAt ?? row.createdAt)}.`,
  );
};

/** A refusal comes either as the call's answer, or as a report after the provider accepted the message. */
function refused(facts: Facts, what: string): string {
  const { at, row, reportedAt } = facts;
  if (!reportedAt) return `Not delivered: ${at(row.claimedAt ?? row.createdAt)} ${what}.`;
  return `${accepted(facts)} ${capitalised(at(reportedAt))} ${what}.`;
}

const bounced: ByReason = {
  hard_bounce: (facts) =>
    goesToDevices(facts.channel)
      ? {
          explanation: refused(
            facts,
            `their device was found to be no longer registered${answer(facts)}, so it was removed`,
          ),
          nextStep: "Ask them to open the app, so that it registers their device again.",
        }
      : {
          explanation: refused(
            facts,
            `${phrasesOf(facts.channel).refuser} refused it${answer(facts)}, so the ${address(facts)} was suppressed`,
          ),
          nextStep: `Check the ${address(facts)} with them. If it is wrong, ${toCorrected(facts)}. If it works again, lift the suppression, then ${again(facts)}.`,
        },
  sms_stop: (facts) => ({
    explanation: refused(
      facts,
      "it was blocked because they had replied STOP, so text messages to this number were suppressed",
    ),
    nextStep: `Ask them to reply START to the same number, then ${again(facts)}.`,
  }),
};

const expired: Sentence = (facts) => {
  const when = facts.at(facts.row.expiresAt);
  // It has a provider only if that did not take it when called, or was in an outage when it expired.
  if (facts.row.providerType !== null) {
    return {
      explanation: `Not sent: ${facts.provider} was down or busy, and it expired ${when}.`,
      nextStep: `Check on the Operations page that the provider works again. Then, if they still need it, ${replay(facts)}.`,
    };
  }
  return {
    explanation: `Not sent: it expired ${when}, before a provider could take it.`,
    nextStep: `If they still need it, ${replay(facts)}. Unless the timeline shows what held it up, sending was paused or stuck.`,
  };
};

const failed: ByReason = {
  expired,
  render_error: (facts) => ({
    explanation: `Not sent: the template could not be filled in for them${answer(facts)}.`,
    nextStep: `Correct the template, or add what is missing to their profile. Then ${replay(facts)}.`,
  }),
  internal_error: (facts) => ({
    explanation: `Not sent: Belfry failed on it several times${answer(facts)}, so it was set aside to let other messages go.${facts.row.inDoubt ? " One of those tries may have arrived." : ""}`,
    nextStep: `Show this to whoever runs Belfry, and ${replay(facts)} once that is mended.`,
  }),
  rejected: (facts) => ({
    explanation: `Not sent: ${facts.provider} refused this message${answer(facts)}. The ${address(facts)} was not suppressed.`,
    nextStep: `Show a developer the provider's answer, and ${replay(facts)} once that is mended.`,
  }),
  undelivered: (facts) => ({
    explanation: `${refused(facts, `it turned out that it could not be delivered${answer(facts)}`)} The ${address(facts)} was not suppressed.`,
    nextStep: `This is often a full mailbox, a filter or a phone that is off. Ask them to check, then ${replay(facts)}.`,
  }),
  attempts_exhausted: (facts) => ({
    explanation: `Not sent: ${facts.provider} failed on it ${facts.row.attempts} times${answer(facts)}, so it was given up.${facts.row.inDoubt ? " One of those tries may have arrived." : ""}`,
    nextStep: `${capitalised(replay(facts))}. If it fails again, show a developer the provider's answers in the timeline.`,
  }),
};

/** Only a delivery that the team has replaced says why in its own detail. */
function cancellation({ row, resentAt }: Facts): string {
  if (resentAt && row.detail) return row.detail;
  return `${row.campaignId === null ? "the application cancelled it" : "its campaign was cancelled"} first`;
}

/** Every state, with each reason that a delivery can have in it. */
export const sentences: Record<DeliveryState, ByReason> = {
  queued,
  sending: {
    none: ({ provider }) => ({
      explanation: `It is being handed to ${provider} now.`,
      nextStep: "Nothing: the answer comes in a moment.",
    }),
  },
  sent: { none: sent },
  delivered: { none: delivered },
  bounced,
  failed,
  unknown: {
    in_doubt: (facts) => ({
      explanation: `It may or may not have been sent: the call to ${facts.provider} got no answer${answer(facts)}. It was not sent again, so that it cannot arrive twice.`,
      nextStep: `Ask whether it arrived, and ${replay(facts)} if not.`,
    }),
  },
  suppressed: fromCauses(refusals, ({ because, nextStep }) => ({
    explanation: `Not sent: ${because}.`,
    nextStep,
  })),
  cancelled: {
    none: (facts) => ({
      explanation: `Not sent: ${cancellation(facts)}.`,
      nextStep: `If they should have it after all, ${again(facts)}.`,
    }),
    already_seen: (facts) => ({
      explanation: "Not sent: they had already read it, or followed its link, on another channel or device.",
      nextStep: `The other deliveries of this notification show where. If they want it here too, ${again(facts)}.`,
    }),
    expired: ({ at, row }) => ({
      explanation: `Not sent: it was a later step, and the application's deadline passed first, ${at(row.expiresAt)}.`,
      nextStep: "The other deliveries of this notification show what became of the earlier steps.",
    }),
  },
};

/** A delivery keeps the reason of its last wait while it is being sent, and that is then of no interest. */
export function sentenceFor({ state, reason }: Pick<DeliveryRow, "state" | "reason">): Sentence | undefined {
  return sentences[state][reason ?? "none"] ?? sentences[state].none;
}

export function describeDelivery(facts: Facts): Account {
  const { state, reason } = facts.row;
  const sentence = sentenceFor(facts.row);
  if (!sentence)
    throw new Error(`There is no sentence for a delivery that is ${state} because of ${reason}.`);
  const account = sentence(facts);
  if (facts.resentAt && state !== "queued") {
    const nextStep = `The team sent it again ${facts.at(facts.resentAt)}. See what became of that message first.`;
    return { ...account, nextStep };
  }
  if (!facts.secretsGone) return account;
  const caveat = "Its code or link is deleted, so the team cannot repeat it.";
  return { ...account, nextStep: `${account.nextStep} ${caveat}` };
}
