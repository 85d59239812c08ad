// Why a rule stops or holds a message. The same words explain a delivery and answer "what if we sent it now?".
import type { DeliveryReason } from "./states.ts";
import { type Channel, channelWords, goesToDevices } from "#server/channels/registry.ts";
import type { ConsentEntry } from "#server/audience/consent/history.ts";
import { phrasesOf, inBrackets, type TimeWords } from "./words.ts";

export interface Circumstances {
  at: TimeWords;
  channel: Channel;
  /** The category's name. */
  category: string;
  /** Whether the rule has already been applied, which sets the tense. */
  past: boolean;
  detail: string | null;
  /** The change of consent behind it, if the history has one. */
  change: ConsentEntry | undefined;
  /** Its secret variables are deleted, so the team can neither replay it nor send it again. */
  secretsGone?: boolean;
}

export interface Cause {
  /** Completes "Not sent: …" or "Waiting: …". */
  because: string;
  nextStep: string;
}
export type Causes = Partial<Record<DeliveryReason, (around: Circumstances) => Cause>>;

const was = ({ past }: Circumstances): string => (past ? "was" : "is");
const had = ({ past }: Circumstances): string => (past ? "had" : "have");

/** The way to another copy. Never an action that the console would refuse. */
export function again({ secretsGone }: Circumstances, how = "send it again"): string {
  return secretsGone ? "have them ask for a new one" : how;
}

export function toCorrected({ secretsGone, past }: Circumstances): string {
  return secretsGone || !past ? "correct it" : "send this to a corrected address";
}

function when({ at, change }: Circumstances): string {
  return change ? ` ${at(new Date(change.at))}` : "";
}

/** The name of a colleague or an API key is not for the customer, so it is left to the next step. */
function choice(around: Circumstances, otherwise: string, nextStep: string): Cause {
  const { change } = around;
  if (!change) return { because: otherwise, nextStep };
  const byOthers = change.actor !== null || change.source === "import";
  const who = byOthers ? (change.source === "api" ? "the application" : "the team") : "they";
  return {
    because: `${who} ${change.what}${when(around)}, ${change.where}`,
    nextStep: change.actor === null ? nextStep : `The change was made by ${change.actor}. ${nextStep}`,
  };
}

const sendTheLink = "send them the link to their preference centre, from their profile";

export const refusals: Causes = {
  no_address: (around) => ({
    because: `they ${had(around)} no ${phrasesOf(around.channel).address} on record${inBrackets(around.detail)}`,
    nextStep: goesToDevices(around.channel)
      ? "Ask them to open the app and allow notifications, so that it registers their device."
      : `Add their ${phrasesOf(around.channel).address}, then ${again(around)}.`,
  }),
  duplicate_address: ({ channel }) => ({
    because: `another recipient of this campaign has the same ${phrasesOf(channel).address}, and it is sent to once`,
    nextStep: "Look up the address to see what became of the other recipient's copy.",
  }),
  hard_bounce: (around) => ({
    because: `an earlier message to this ${phrasesOf(around.channel).address} bounced${when(around)}, so it ${was(around)} suppressed`,
    nextStep: `Check the ${phrasesOf(around.channel).address} with them. If it is wrong, ${toCorrected(around)}. If it works again, lift the suppression.`,
  }),
  complaint: (around) => ({
    because: `they reported an earlier message as spam${when(around)}, which stops marketing`,
    nextStep: "Lift the suppression only if they ask for marketing again. Other messages still reach them.",
  }),
  sms_stop: (around) => ({
    because: `they replied STOP to an earlier text message${when(around)}`,
    nextStep: "Ask them to reply START to the same number. Until then their carrier may block every text.",
  }),
  manual: (around) => ({
    because: `the team put this ${phrasesOf(around.channel).address} on the suppression list${when(around)}`,
    nextStep: `${around.change?.actor ? `It was added by ${around.change.actor}. ` : ""}Lift the suppression if it is no longer wanted.`,
  }),
  left_list: (around) => {
    const { change } = around;
    const nextStep = "If they want these messages again, subscribe them to the list from their profile.";
    const left = `they ${had(around)} left the list that this campaign goes to`;
    if (change?.value !== "unsubscribed") return { because: left, nextStep };
    if (change.actor === null && change.source !== "import") return choice(around, left, nextStep);
    const what = change.what.replace(/^left/, "took them off");
    return choice({ ...around, change: { ...change, what } }, left, nextStep);
  },
  opted_out: (around) =>
    choice(
      around,
      `they ${had(around)} opted out of ${around.category} by ${channelWords[around.channel]}`,
      `If they want these messages again, ${sendTheLink}.`,
    ),
  not_opted_in: (around) => ({
    because: `they ${had(around)} not opted in to ${around.category} by ${channelWords[around.channel]}`,
    nextStep: `If they want these messages, ${sendTheLink}.`,
  }),
  paused: (around) =>
    choice(
      around,
      `they ${had(around)} paused marketing`,
      `Marketing starts again by itself when the pause ends. To end it sooner, ${sendTheLink}.`,
    ),
  quiet_hours: (around) => ({
    because: `it ${around.past ? "fell" : "falls"} in their quiet hours`,
    nextStep: `Once their quiet hours have ended, ${again(around)}. The hours are on their profile.`,
  }),
  frequency_cap: (around) => ({
    because: `they ${had(around)} already been sent as many messages by ${channelWords[around.channel]} as the limit allows`,
    nextStep: `Once there is room, ${again(around)}. The limits are in the sending settings, and their own weekly one is on their profile.`,
  }),
  sms_country: (around) => ({
    because: `their phone number ${was(around)} not in a country that text messages may go to`,
    nextStep: `If the number is right, have its country allowed in the SMS settings. Then ${again(around)}.`,
  }),
  sms_budget: (around) => ({
    because: `the day's budget for text messages ${was(around)} used up`,
    nextStep:
      "Have the budget raised in the SMS settings, or wait until midnight UTC. Then they can ask again.",
  }),
};

export const waits: Causes = {
  quiet_hours: () => ({
    because: "it is their quiet hours",
    nextStep: "Nothing: it goes by itself when their quiet hours end.",
  }),
  frequency_cap: () => ({
    because: "they have had many messages in a short time",
    nextStep: "Nothing: it goes by itself once there is room under the limit.",
  }),
  sending_window: () => ({
    because: "its campaign's sending window is closed",
    nextStep: "Nothing: it goes by itself when the window opens.",
  }),
  escalation: () => ({
    because: "it goes only if they have not read this on another channel by then",
    nextStep: "Nothing: it goes by itself then, or sooner if the step before it cannot reach them.",
  }),
  sms_budget: () => ({
    because: "what is left of the day's budget for text messages is kept for more urgent ones",
    nextStep: "To have it go now, raise the budget in the SMS settings.",
  }),
};
