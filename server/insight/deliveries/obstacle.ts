import { blockOn, holds } from "#server/providers/health/blocks.ts";
import { limitsOf, type WatchedProvider, watchProviders } from "#server/providers/health/health.ts";
import { allowance } from "#server/providers/health/limiter.ts";
import { isLanePaused, readPauses } from "#server/providers/health/pauses.ts";
import { liveWorkers } from "#server/ledger/backlog/workers.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Channel, channelWords, type Lane } from "#server/channels/registry.ts";
import { takes, type Traffic, whyNoProvider } from "#server/providers/accounts/traffic.ts";
import type { Cause } from "#server/ledger/deliveries/causes.ts";

export async function missingWorker(db: Queryable, lane: Lane): Promise<Cause | undefined> {
  if ((await liveWorkers(db)).some(({ lanes }) => lanes.includes(lane))) return undefined;
  return { because: "no worker is running", nextStep: `Ask a developer to start one for the ${lane} lane.` };
}

interface Stream {
  lane: Lane;
  channel: Channel;
  campaignId: number | null;
}

interface Destination extends Traffic {
  address?: string | null;
}

const resume = "Ask a developer to resume it, on the Operations page.";

function hasQuotaLeft(provider: WatchedProvider, lane: Lane, now: number): boolean {
  const { breaker, limiter, quotaSpentUntil = 0 } = provider.health;
  if (breaker.open?.cause === "quota") return false;
  return quotaSpentUntil <= now && allowance(limiter, limitsOf(provider), lane, now).messages > 0;
}

/** The provider that would be tried first, or why there is none. */
export async function findProvider(
  { db, clock }: Ctx,
  { lane, channel }: Stream,
  { address, ...traffic }: Destination,
): Promise<WatchedProvider | Cause> {
  const medium = channelWords[channel];
  const ofChannel = (await watchProviders(db)).filter((provider) => provider.channel === channel);
  const providers = ofChannel.filter((provider) => takes(provider, lane, traffic));
  if (providers.length === 0) {
    return {
      because: whyNoProvider(ofChannel, channel, lane, traffic),
      nextStep: `Ask a developer to add one${ofChannel.length > 0 ? " or change the routing" : ""}, on the Providers page.`,
    };
  }
  const pauses = await readPauses(db);
  const usable = providers.filter(({ key }) => !pauses({ provider: key }));
  if (usable.length === 0) return { because: `the team has paused the ${medium} provider`, nextStep: resume };
  const working = usable.filter(({ health: { breaker } }) => !breaker.open || breaker.open.cause === "quota");
  if (working.length === 0) {
    return {
      because: `the ${medium} provider is not working`,
      nextStep: "Belfry keeps trying. The Operations page shows what the provider answers.",
    };
  }
  const blockAt = ({ health }: WatchedProvider): ReturnType<typeof blockOn> =>
    blockOn(health.blocks, address ?? "", +clock.now());
  const unblocked = working.filter((provider) => !blockAt(provider));
  const blocks = working.flatMap((provider) => blockAt(provider) ?? []);
  if (unblocked.length === 0 && blocks.every((block) => holds(block, lane))) {
    return {
      because: `the ${medium} provider is not delivering our messages`,
      nextStep: "Belfry keeps trying. The Operations page shows what the provider reports, and what to do.",
    };
  }
  const candidates = unblocked.length > 0 ? unblocked : working;
  const first = candidates.find((provider) => hasQuotaLeft(provider, lane, +clock.now()));
  if (first) return first;
  return {
    because: `the ${medium} provider's quota is used up`,
    nextStep: "Wait for it to renew, or ask a developer to raise it, on the Providers page.",
  };
}

export async function findPause(db: Queryable, { lane, campaignId }: Stream): Promise<Cause | undefined> {
  const held = await db.query(sql`select from belfry.held_campaigns where campaign_id = ${campaignId}`);
  if (held.length > 0) return { because: "its campaign is paused", nextStep: "Resume the campaign." };
  if (!isLanePaused(await readPauses(db), lane)) return undefined;
  return { because: "the team has paused sending", nextStep: resume };
}

/** What stands between a lane and channel and any provider, if anything does. */
export async function findObstacle(
  ctx: Ctx,
  stream: Stream,
  destination: Destination,
): Promise<Cause | undefined> {
  const found = (await findPause(ctx.db, stream)) ?? (await findProvider(ctx, stream, destination));
  return "because" in found ? found : missingWorker(ctx.db, stream.lane);
}

export async function isStopped(ctx: Ctx, lane: Lane, channel: Channel): Promise<boolean> {
  return (await findObstacle(ctx, { lane, channel, campaignId: null }, {})) !== undefined;
}
