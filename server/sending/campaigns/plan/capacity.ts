import { limitsOf, messagesPerUnit, type WatchedProvider } from "#server/providers/health/health.ts";
import { sustainable } from "#server/providers/health/limiter.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { type Channel, channelDefinitions } from "#server/channels/registry.ts";
import { platformOf, takes } from "#server/providers/accounts/traffic.ts";
import { smsLimitFor } from "#server/providers/sms-budget/shares.ts";
import { campaignLane } from "./vocabulary.ts";

/** Messages (on SMS, segments) that a channel's providers take from a campaign. Infinite where there is no limit. */
export interface Capacity {
  /** Their keys, as a list to show. */
  provider: string;
  type: string;
  perSecond: number;
  perDay: number;
}

/** What one small worker sends when nothing limits it. Used for estimates only. */
export const assumedTopRate = 5000;

const secondsInDay = 86_400;

function capacityOf(peers: [WatchedProvider, ...WatchedProvider[]], smsBudget: number): Capacity {
  const each = peers.map((provider) => {
    const { perSecond, perDay } = sustainable(limitsOf(provider), campaignLane);
    return { perSecond: perSecond * messagesPerUnit(provider), perDay };
  });
  const perDay = each.reduce((sum, one) => sum + one.perDay, 0);
  // Beside a provider that can go on all day, one with a quota adds only that quota.
  const rates = each.map((one) =>
    perDay === Infinity ? Math.min(one.perSecond, one.perDay / secondsInDay) : one.perSecond,
  );
  const isBudgeted = channelDefinitions[peers[0].channel].billedBySegment && peers[0].type !== "sandbox";
  return {
    provider: peers.map(({ key }) => key).join(", "),
    type: peers[0].type,
    perSecond: rates.reduce((sum, rate) => sum + rate, 0),
    perDay: isBudgeted ? Math.min(perDay, Math.max(1, smsLimitFor(campaignLane, smsBudget))) : perDay,
  };
}

/** Of the providers that share the category's load. Those of a later priority only take over in an outage. */
export function capacitiesFor(
  providers: WatchedProvider[],
  category: string | undefined,
  smsBudget = Infinity,
): Partial<Record<Channel, Capacity>> {
  const eligible = providers.filter((provider) => takes(provider, campaignLane, { category }));
  const outranks = (other: WatchedProvider, one: WatchedProvider): boolean =>
    other.channel === one.channel && platformOf(other) === platformOf(one) && other.priority < one.priority;
  const first = eligible.filter((one) => !eligible.some((other) => outranks(other, one)));
  const byChannel = groupBy(first, (provider) => provider.channel);
  return Object.fromEntries(
    [...byChannel].map(([channel, peers]) => [channel, capacityOf(peers, smsBudget)]),
  );
}
