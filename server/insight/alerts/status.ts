import { z } from "zod";
import { percentiles, percentilesSchema } from "../analytics/latency.ts";
import { recentLatencies } from "../analytics/read.ts";
import { hourMs } from "#server/platform/time/durations.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { lanes, outsideChannels } from "#server/channels/registry.ts";
import { openBlocks } from "#server/providers/health/blocks.ts";
import { recentCalls } from "#server/providers/health/breaker.ts";
import { rateOf, type WatchedProvider, watchProviders } from "#server/providers/health/health.ts";
import { slowedRate, usedToday } from "#server/providers/health/limiter.ts";
import { type Pause, type Pauses, readPauses } from "#server/providers/health/pauses.ts";
import { depthSchema, laneTargetsMs, readDepths } from "#server/ledger/backlog/streams.ts";
import type { Trouble } from "./vocabulary.ts";
import { liveWorkers, workerSchema } from "#server/ledger/backlog/workers.ts";

const pauseSchema = z.object({ by: z.string(), at: timestampSchema }).nullable();

const providerStatusSchema = z.object({
  key: z.string(),
  type: z.string(),
  channel: channelSchema,
  priority: z.number(),
  paused: pauseSchema,
  condition: z.enum(["ready", "failing", "quota_spent"]),
  breaker: z.enum(["closed", "open"]),
  openSince: timestampSchema.nullable(),
  /** Null: no limit. On the SMS channel, messages are segments. */
  rate: z.object({ perSecond: z.number(), unit: z.enum(["messages", "requests"]) }).nullable(),
  /** The lower rate it is held to after a throttling answer, while that lasts. */
  slowedToPerSecond: z.number().nullable(),
  dailyQuota: z.number().nullable(),
  /** Counted only where there is a quota. */
  usedToday: z.number(),
  /** Calls in the last 30 seconds. */
  recent: z.object({ accepted: z.number(), failed: z.number() }),
  lastSuccessAt: timestampSchema.nullable(),
  lastError: z.object({ at: timestampSchema, detail: z.string() }).nullable(),
});

function presentPause(pause: Pause | undefined): z.output<typeof pauseSchema> {
  return pause ? { by: pause.pausedBy, at: pause.pausedAt.toISOString() } : null;
}

function timeOf(millis: number | undefined): string | null {
  return millis === undefined ? null : new Date(millis).toISOString();
}

function conditionOf(
  { id, dailyQuota, health }: WatchedProvider,
  alerts: Trouble[],
  now: number,
): z.output<typeof providerStatusSchema>["condition"] {
  const { breaker, blocks, limiter, quotaSpentUntil = 0 } = health;
  const alert = alerts.find(({ key }) => key === `provider:${id}`)?.kind;
  if (breaker.open || openBlocks(blocks, now).length > 0) return alert === "quota_spent" ? alert : "failing";
  // In a quiet installation an alert opens though the breaker never does.
  if (alert === "provider_down" && breaker.failuresInARow) return "failing";
  const isSpent = quotaSpentUntil > now || usedToday(limiter, now) >= (dailyQuota ?? Infinity);
  return isSpent ? "quota_spent" : "ready";
}

function providerStatus(
  provider: WatchedProvider,
  pauses: Pauses,
  alerts: Trouble[],
  now: number,
): z.output<typeof providerStatusSchema> {
  const { key, type, channel, priority, dailyQuota } = provider;
  const { breaker, limiter } = provider.health;
  const [block] = openBlocks(provider.health.blocks, now);
  const openSince = breaker.open?.since ?? block?.openedAt;
  const lastError = (breaker.open ? undefined : block) ?? provider.health.lastError;
  const rate = rateOf(provider);
  const slowed = slowedRate(limiter, "promotional", now) ?? Infinity;
  return {
    key,
    type,
    channel,
    priority,
    paused: presentPause(pauses({ provider: key })),
    condition: conditionOf(provider, alerts, now),
    breaker: openSince === undefined ? "closed" : "open",
    openSince: timeOf(openSince),
    rate: rate ?? null,
    slowedToPerSecond: slowed < (rate?.perSecond ?? Infinity) ? Math.round(slowed * 10) / 10 : null,
    dailyQuota,
    usedToday: usedToday(limiter, now),
    recent: recentCalls(breaker, now),
    lastSuccessAt: timeOf(breaker.lastSuccessAt),
    lastError: lastError ? { at: new Date(lastError.at).toISOString(), detail: lastError.detail } : null,
  };
}

export const getStatus = operation({
  permission: "read",
  input: noInput,
  output: z.object({
    /** All sending. */
    paused: pauseSchema,
    lanes: z.array(z.object({ lane: laneSchema, targetMs: z.number(), paused: pauseSchema })),
    /** `sent` and `latencyMs` cover the deliveries created in the last hour, to the quarter. */
    streams: z.array(depthSchema.extend({ sent: z.number(), latencyMs: percentilesSchema })),
    providers: z.array(providerStatusSchema),
    workers: z.array(workerSchema),
  }),
  async run(ctx) {
    const now = ctx.clock.now().getTime();
    const [pauses, depths, providers, workers, binsOf, alerts] = await Promise.all([
      readPauses(ctx.db),
      readDepths(ctx),
      watchProviders(ctx.db),
      liveWorkers(ctx.db),
      recentLatencies(ctx, hourMs),
      ctx.db.query<Trouble>(
        sql`select key, kind, message from belfry.alerts where not closed and resolved_at is null`,
      ),
    ]);
    return {
      paused: presentPause(pauses({})),
      lanes: lanes.map((lane) => ({
        lane,
        targetMs: laneTargetsMs[lane],
        paused: presentPause(pauses({ lane })),
      })),
      streams: depths.map((depth) => {
        const own = binsOf(depth);
        return { ...depth, sent: own.reduce((sum, bin) => sum + bin.count, 0), latencyMs: percentiles(own) };
      }),
      providers: providers
        .filter(({ channel }) => outsideChannels.includes(channel))
        .map((one) => providerStatus(one, pauses, alerts, now)),
      workers,
    };
  },
});
