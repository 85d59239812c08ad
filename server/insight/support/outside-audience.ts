import type { Campaign } from "#server/sending/campaigns/plan/store.ts";
import type { TimeWords } from "#server/ledger/deliveries/words.ts";
import type { AudienceTest, StoredRecipient } from "./audience-tests.ts";
import type { Finding } from "./verdict.ts";

/** Someone who is not in the audience that a campaign fixed when it started. */
interface Outsider {
  person: StoredRecipient;
  campaign: Campaign;
  /** As they stand now. */
  audience: AudienceTest[];
  /** The campaign is once per person, and an earlier run had them. */
  hadIt: boolean;
  at: TimeWords;
}

const together = new Intl.ListFormat("en-GB");

function conditionsOf({ conditions }: AudienceTest): string {
  return together.format(
    conditions.map(
      ({ text, theirValue }) => `“${text}”${theirValue === null ? "" : ` (theirs is ${theirValue})`}`,
    ),
  );
}

function missing(test: AudienceTest, at: TimeWords): string {
  const { kind, name, membership, since, conditions } = test;
  if (kind === "segment")
    return `they are not in the segment ${name}${conditions.length > 0 ? `, as they do not meet ${conditionsOf(test)}` : ""}`;
  if (membership === "pending") return `they have not confirmed their sign-up to the list ${name}`;
  return membership === "unsubscribed" && since
    ? `they left the list ${name} ${at(new Date(since))}`
    : `they are not on the list ${name}`;
}

function excluding(test: AudienceTest): string {
  const cause = test.conditions.length > 0 ? `, as they meet ${conditionsOf(test)}` : "";
  return `the campaign leaves out the ${test.kind} ${test.name}, which they are in${cause}`;
}

function notIn(because: string, nextStep: string): Finding {
  return { verdict: "not_in_audience", explanation: `Not sent: ${because}.`, nextStep };
}

export function whyOutside({ person, campaign, audience, hadIt, at }: Outsider): Finding {
  const startedAt = campaign.startedAt ?? campaign.createdAt;
  const isLater = (time: string | null): time is string => time !== null && new Date(time) > startedAt;
  const late = (what: string): Finding => ({
    verdict: "joined_late",
    explanation: `Not sent: ${what}, after the campaign's audience was fixed ${at(startedAt)}.`,
    nextStep: "They will get later campaigns to this audience. To send them this one, duplicate it.",
  });
  const included = audience.filter(({ role }) => role === "include");
  const matching = included.filter(({ matches }) => matches);
  const excluded = audience.filter(({ role, matches }) => role === "exclude" && matches);
  const asOfNow = "That is how they stand now. Correct their profile or lists if it is wrong.";

  if (person.guest)
    return notIn(
      "they are known only as the address of a send, and are in no audience",
      "Add them to a list.",
    );
  if (hadIt)
    return notIn(
      "it goes to each person once, and an earlier run had them",
      "Their messages show that run's.",
    );
  if (matching.length === 0) return notIn(included.map((test) => missing(test, at)).join("; and "), asOfNow);
  if (excluded.length > 0) {
    const explanation = `Not sent: ${excluded.map(excluding).join("; and ")}.`;
    return { verdict: "excluded", explanation, nextStep: asOfNow };
  }
  const [first] = matching;
  if (first?.since && matching.every(({ since }) => isLater(since)))
    return late(`they joined the list ${first.name} ${at(new Date(first.since))}`);
  if (isLater(person.createdAt)) return late(`they were added ${at(new Date(person.createdAt))}`);
  if (campaign.plan.didNotOpen) {
    return notIn(
      "it is a follow-up, only for those who were sent an earlier campaign's email and left it unopened",
      "Ask the same question about the earlier campaign.",
    );
  }
  return late("they came to fit its audience only later");
}
