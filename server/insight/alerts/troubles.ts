import { Duration } from "luxon";
import { firstIdAt } from "#server/ledger/deliveries/partitions.ts";
import { unreadableOutboxes } from "#server/sending/outbox/relay.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { sql } from "#server/platform/db/sql.ts";
import { channelWords, type Lane, lanes } from "#server/channels/registry.ts";
import { mailboxStatuses } from "#server/providers/reports/mailboxes.ts";
import { parseTraffic, takes, whyNoProvider } from "#server/providers/accounts/traffic.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { blockedCountry, type OpenBlock, openBlocks } from "#server/providers/health/blocks.ts";
import { type WatchedProvider, watchProviders } from "#server/providers/health/health.ts";
import { isLanePaused, readPauses } from "#server/providers/health/pauses.ts";
import { laneTargetsMs, readWaits } from "#server/ledger/backlog/streams.ts";
import type { Trouble } from "./vocabulary.ts";
import { liveWorkers } from "#server/ledger/backlog/workers.ts";
import { keptDays } from "../webhooks/vocabulary.ts";
import { plural } from "#server/platform/text/counts.ts";
import { readSmsUsage, type SmsUsage } from "#server/providers/sms-budget/budget.ts";

/** Past what campaigns may use, and before any other message has to wait. */
const warningShare = 0.7;
const recentMs = 15 * minuteMs;

function budgetTrouble({ dailyBudget, usedToday, stoppedLanes }: SmsUsage): Trouble | undefined {
  const used = `${usedToday.toLocaleString("en")} of today's ${dailyBudget.toLocaleString("en")} SMS segments are used.`;
  const advice = "Raise the budget or, if this is a flood, allow fewer countries.";
  if (stoppedLanes.includes("critical")) {
    const message = `${used} No text message, not even a code, is sent until midnight UTC. ${advice}`;
    return { key: "sms_budget_spent", kind: "sms_budget_spent", message };
  }
  if (stoppedLanes.includes("standard")) {
    const message = `${used} The rest is kept for codes, so other text messages wait until midnight UTC. ${advice}`;
    return { key: "sms_budget_reserved", kind: "sms_budget_low", message };
  }
  if (usedToday >= dailyBudget * warningShare)
    return { key: "sms_budget_low", kind: "sms_budget_low", message: `${used} ${advice}` };
  if (!stoppedLanes.includes("promotional")) return undefined;
  const message = `${used} Campaigns may use half of the budget, so their text messages wait until midnight UTC, or until it is raised.`;
  return { key: "sms_budget_campaigns", kind: "sms_budget_low", message };
}

/** A campaign's are left out: its rehearsal and its report show them. */
async function countryTrouble(ctx: Ctx): Promise<Trouble | undefined> {
  const since = new Date(ctx.clock.now().getTime() - recentMs);
  const { count } = await ctx.db.one<{ count: number }>(sql`
    select coalesce(sum(count), 0) as count from belfry.delivery_counts
    where bucket >= belfry.count_bucket(${since}) and reason = 'sms_country' and campaign_id is null`);
  if (count === 0) return undefined;
  const which = count === 1 ? "A text message was" : `${count.toLocaleString("en")} text messages were`;
  const message = `${which} not sent lately, because the number's country is not allowed.`;
  return { key: "sms_country", kind: "sms_country", message };
}

async function smsTroubles(ctx: Ctx, { sms }: Settings): Promise<Trouble[]> {
  const budget = budgetTrouble(await readSmsUsage(ctx, sms.dailyBudget));
  return [budget, sms.countries && (await countryTrouble(ctx))].filter((trouble) => trouble !== undefined);
}

/** A lane that misses its target for a moment is not worth waking anyone for. */
const behindAfterMs: Record<Lane, number> = {
  critical: 10_000,
  standard: 60_000,
  promotional: laneTargetsMs.promotional,
};

const countryNames = new Intl.DisplayNames("en", { type: "region" });

function blockWords(block: OpenBlock): string {
  const country = blockedCountry(block);
  const where = country ? ` (${countryNames.of(country)})` : "";
  return `Its report${where}: ${block.detail.replace(/\.?$/, ".")} ${block.advice}`;
}

function providerTrouble(
  { id, key: name, health }: WatchedProvider,
  settings: Settings,
  now: number,
): Trouble | undefined {
  const { breaker, lastError, quotaSpentUntil = 0 } = health;
  const key = `provider:${id}`;
  const answer = lastError ? ` Its last answer: ${lastError.detail.replace(/\.?$/, ".")}` : "";
  const quotaSpent: Trouble = {
    key,
    kind: "quota_spent",
    message: `The provider "${name}" says that its quota is used up.${answer}`,
  };
  if (breaker.open?.cause === "quota") return quotaSpent;
  if (breaker.open && breaker.open.cause !== "failing") {
    const message = `The provider "${name}" refuses Belfry's credentials, sender or account. Its messages wait.${answer}`;
    return { key, kind: "credentials_rejected", message };
  }
  const blocks = openBlocks(health.blocks, now);
  if (blocks.length > 0) {
    const message = `The provider "${name}" accepts messages and then does not deliver them. They go to another provider where there is one. ${blocks.slice(0, 3).map(blockWords).join(" ")}`;
    const kind = blocks.some(({ certain }) => certain) ? "credentials_rejected" : "provider_down";
    return { key, kind, message };
  }
  // A quiet installation may never open the breaker.
  const stuck =
    (breaker.failuresInARow ?? 0) >= settings.retry.maxAttempts && now - (lastError?.at ?? 0) < recentMs;
  if (breaker.open || stuck) {
    const message = `The provider "${name}" is failing. Its messages wait or fail over.${answer}`;
    return { key, kind: "provider_down", message };
  }
  return quotaSpentUntil > now ? quotaSpent : undefined;
}

async function ledgerTroubles(ctx: Ctx, duringOutage: boolean): Promise<Trouble[]> {
  const since = new Date(ctx.clock.now().getTime() - recentMs);
  const { dead, failed } = await ctx.db.one<{ dead: number; failed: number }>(sql`
    select (
      select count(*) from belfry.deliveries
      where failed_at > ${since} and not (${duringOutage} and reason in ('expired', 'in_doubt'))
    ) as dead, (
      select count(*) from belfry.notifications where error is not null and dismissed_at is null and id >= ${firstIdAt(since)}
    ) as failed`);
  const troubles: Trouble[] = [];
  if (dead > 0) {
    const message = `${plural(dead, "delivery has", "deliveries have")} failed or ended in doubt in the last 15 minutes.`;
    troubles.push({ key: "dead_letters", kind: "dead_letters", message });
  }
  if (failed > 0) {
    const message = `${plural(failed, "notification")} from the outbox could not be understood in the last 15 minutes.`;
    troubles.push({ key: "failed_notifications", kind: "failed_notifications", message });
  }
  return troubles;
}

/** A refused sign-in never mends itself. Other failures often do. */
async function mailboxTroubles(ctx: Ctx, providers: WatchedProvider[]): Promise<Trouble[]> {
  const longAgo = new Date(ctx.clock.now().getTime() - recentMs);
  return (await mailboxStatuses(ctx.db)).flatMap(({ providerId, error, refused, failingSince }) => {
    const provider = providers.find(({ id }) => id === providerId);
    if (!provider || !failingSince || (!refused && failingSince > longAgo)) return [];
    const what = refused ? "refuses Belfry's sign-in" : "cannot be read";
    const message = `The IMAP mailbox of "${provider.key}" ${what}, so its bounces wait unread: ${error}`;
    return [{ key: `mailbox:${providerId}`, kind: "mailbox_unreadable", message }];
  });
}

async function campaignTroubles(ctx: Ctx): Promise<Trouble[]> {
  const paused = await ctx.db.query<{ id: number; name: string; message: string }>(sql`
    select id, name, pause ->> 'message' as message from belfry.campaigns
    where state = 'paused' and pause ->> 'reason' <> 'by_hand'`);
  return paused.map(({ id, name, message }) => ({
    key: `campaign:${id}`,
    kind: "campaign_paused",
    message: `The campaign "${name}" waits for a person. ${message}`,
  }));
}

/** It waits longer than a deployment takes. */
export async function webhookTroubles(ctx: Ctx): Promise<Trouble[]> {
  const failing = await ctx.db.query<{ id: number; key: string; lastFailure: string }>(sql`
    select id, key, last_failure from belfry.webhook_endpoints
    where not paused and failing_since < ${new Date(ctx.clock.now().getTime() - recentMs)}`);
  return failing.map(({ id, key, lastFailure }) => ({
    key: `webhook:${id}`,
    kind: "webhook_failing",
    message: `The webhook "${key}" is failing. Its events are kept for ${keptDays} days. ${lastFailure}`,
  }));
}

export async function outboxTroubles(ctx: Ctx): Promise<Trouble[]> {
  return (await unreadableOutboxes(ctx)).map(({ name, message }) => ({
    key: `outbox:${name}`,
    kind: "outbox_unreadable",
    message: `The outbox in ${name} cannot be read: ${message}`,
  }));
}

/**
 * What is wrong now, causes only: a lane that is behind because its provider is down is the same trouble, and
 * so is one that is still catching up while that alert, one of `openKeys`, is open.
 */
export async function findTroubles(ctx: Ctx, settings: Settings, openKeys: string[]): Promise<Trouble[]> {
  const now = ctx.clock.now().getTime();
  const [providers, pauses, workers, waits] = await Promise.all([
    watchProviders(ctx.db),
    readPauses(ctx.db),
    liveWorkers(ctx.db),
    readWaits(ctx),
  ]);
  const troubles = providers.flatMap((provider) => providerTrouble(provider, settings, now) ?? []);
  const unserved = lanes.filter((lane) => !workers.some((worker) => worker.lanes.includes(lane)));
  if (unserved.length > 0) {
    const which = unserved.length === lanes.length ? "" : ` for the ${unserved.join(" and ")} lane`;
    const message = `No worker is running${which}. Sends are accepted, and wait.`;
    troubles.push({ key: "no_worker", kind: "no_worker", message });
  }

  const known = new Set([...openKeys, ...troubles.map((trouble) => trouble.key)]);
  for (const { lane, channel, traffic, oldestWaitMs } of waits) {
    if (oldestWaitMs < behindAfterMs[lane] || isLanePaused(pauses, lane)) continue;
    const ofChannel = providers.filter((provider) => provider.channel === channel);
    const own = ofChannel.filter((provider) => takes(provider, lane, parseTraffic(traffic)));
    if (channel !== null && own.length === 0) {
      const message = `Messages are waiting, because ${whyNoProvider(ofChannel, channel, lane, parseTraffic(traffic))}.`;
      troubles.push({ key: `no_provider:${channel}`, kind: "no_provider", message });
    } else if (
      !known.has("no_worker") &&
      !known.has(`no_provider:${channel}`) &&
      !own.some(({ id, key }) => known.has(`provider:${id}`) || pauses({ provider: key }))
    ) {
      const waiting = waits
        .filter((other) => other.lane === lane && other.channel === channel)
        .reduce((sum, other) => sum + other.waiting, 0);
      const wait = Duration.fromObject({ seconds: Math.round(oldestWaitMs / 1000) }, { locale: "en" })
        .rescale()
        .toHuman();
      const message = `The ${lane} lane is behind${channel ? ` on ${channelWords[channel]}` : ""}: ${plural(waiting, "message is", "messages are")} waiting, the oldest for ${wait}.`;
      troubles.push({ key: `behind:${channel ?? "fan-out"}`, kind: "lane_behind", message });
    }
  }
  troubles.push(...(await smsTroubles(ctx, settings)), ...(await mailboxTroubles(ctx, providers)));
  const duringOutage = [...known].some((key) => key.startsWith("provider:") || key === "no_worker");
  troubles.push(...(await ledgerTroubles(ctx, duringOutage)), ...(await campaignTroubles(ctx)));
  troubles.push(...(await webhookTroubles(ctx)));
  // Where several lanes share a key, the most urgent one speaks.
  return troubles.filter((trouble, index) => troubles.findIndex(({ key }) => key === trouble.key) === index);
}
