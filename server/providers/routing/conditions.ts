import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { type Channel, goesToDevices } from "#server/channels/registry.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import type { Rules } from "#server/ledger/rules/evaluate.ts";
import { capsOn } from "#server/ledger/rules/frequency.ts";
import type { Person } from "#server/ledger/rules/people.ts";
import { isUnreachable, takes } from "../accounts/traffic.ts";
import { messagesPerUnit, rateOf, stagingSandbox, type WatchedProvider } from "../health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { SenderDomains } from "../accounts/sender-domains.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { isLanePaused } from "../health/pauses.ts";
import { type AllowList, isAllowed } from "../staging/allow-list.ts";
import { chooseRoute, type Route } from "./route.ts";
import type { Setup } from "./setup.ts";

/** What holds for every message of one lane and channel at one moment. */
export interface Conditions extends Rules {
  stream: Stream<Channel>;
  now: number;
  categories: Category[];
  /** The channel's providers, and those of them that are not paused. */
  providers: WatchedProvider[];
  usable: WatchedProvider[];
  /** Set where an email's sender decides which of them goes first. */
  senderDomains: SenderDomains | undefined;
  allowTo: AllowList | undefined;
  /** Takes what BELFRY_ALLOW_TO keeps in. Undefined without that list, and while the lane is paused. */
  sandbox: WatchedProvider | undefined;
}

const windowSeconds = 10;
const leastShare = 5;

/**
 * A provider that sends one message a second would give all of its time to a person who is allowed 60 a minute. So
 * where a person's messages wait for a limit, this adds another: half of what the providers can send in ten seconds.
 */
function withFairShare(settings: Settings, { lane, step }: Stream<Channel>, { shares }: Route): Settings {
  const limits = capsOn(settings.caps, lane, step).filter(({ onExceed }) => onExceed === "defer");
  if (lane !== "standard" || limits.length === 0 || shares.length === 0) return settings;
  const perSecond = shares.reduce(
    (sum, { provider }) => sum + (rateOf(provider)?.perSecond ?? Infinity) * messagesPerUnit(provider),
    0,
  );
  const max = Math.max(leastShare, Math.ceil((perSecond * windowSeconds) / 2));
  if (limits.some((limit) => limit.max <= max)) return settings;
  return { ...settings, caps: [...settings.caps, { lane, max, windowSeconds, onExceed: "defer" }] };
}

export async function conditionsFor(ctx: Ctx, setup: Setup, stream: Stream<Channel>): Promise<Conditions> {
  const { lane, step: channel } = stream;
  const { pauses, categories, allowTo } = setup;
  const providers = setup.providers.filter((provider) => provider.channel === channel);
  const paused = isLanePaused(pauses, lane);
  const usable = paused ? [] : providers.filter(({ key }) => !pauses({ provider: key }));
  const sandbox = paused || !allowTo ? undefined : await stagingSandbox(ctx, channel);
  const now = ctx.clock.now().getTime();
  const forLane = usable.filter((provider) => takes(provider, lane, {}));
  const listedAs = (person: Person): string =>
    goesToDevices(channel) ? publicRecipientId(person) : (person.address ?? "");
  return {
    stream,
    now,
    categories,
    providers,
    usable,
    allowTo,
    sandbox,
    senderDomains: channel === "email" ? setup.senderDomains : undefined,
    settings: withFairShare(setup.settings, stream, chooseRoute(forLane, lane, now)),
    reaches: (platform) => !isUnreachable(providers, platform),
    diverts: (person) => allowTo !== undefined && !isAllowed(allowTo, channel, listedAs(person)),
  };
}
