import { prepared, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Rate } from "#server/channels/adapter/adapter.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { activeProviders, type Provider } from "../accounts/store.ts";
import type { Blocks } from "./blocks.ts";
import type { Breaker } from "./breaker.ts";
import type { Limiter, Limits } from "./limiter.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Channel } from "#server/channels/registry.ts";

/** What all workers together have learnt about one provider. */
export interface Health {
  /** The provider's `updatedAt` when this was learnt. New settings deserve a new chance. */
  configuredAt: number;
  limiter: Limiter;
  breaker: Breaker;
  /** Where its reports say that it does not deliver what it accepts. */
  blocks?: Blocks;
  announcedRate?: number;
  /** The provider itself said that its quota is used up, until then. */
  quotaSpentUntil?: number;
  lastError?: { at: number; detail: string };
}

export interface WatchedProvider extends Provider {
  health: Health;
  /** Rises with each write of `health`. 0 while none is stored. */
  healthVersion: number;
}

export interface HealthRow {
  providerId: number;
  version: number;
  health: Health;
}

export function watched(provider: Provider, rows: HealthRow[]): WatchedProvider {
  const row = rows.find(({ providerId }) => providerId === provider.id);
  const configuredAt = provider.updatedAt.getTime();
  const stored = row?.health;
  const health =
    stored && stored.configuredAt >= configuredAt
      ? stored
      : { configuredAt, limiter: { today: stored?.limiter.today }, breaker: {} };
  return { ...provider, health, healthVersion: row?.version ?? 0 };
}

/** The active providers, in the order they are tried. */
export async function watchProviders(db: Queryable): Promise<WatchedProvider[]> {
  const providers = await activeProviders(db);
  const rows = await db.query<HealthRow>(sql`select * from belfry.provider_health`);
  return providers.map((provider) => watched(provider, rows));
}

export function rateOf({ type, ratePerSecond, health }: WatchedProvider): Rate | undefined {
  if (ratePerSecond !== null) return { perSecond: ratePerSecond, unit: "messages" };
  const { defaultRate } = adapterFor(type);
  return defaultRate && { ...defaultRate, perSecond: health.announcedRate ?? defaultRate.perSecond };
}

export function limitsOf(provider: WatchedProvider): Limits {
  return { perSecond: rateOf(provider)?.perSecond, dailyQuota: provider.dailyQuota };
}

/** How many messages one unit of the provider's rate stands for, at most. */
export function messagesPerUnit(provider: WatchedProvider): number {
  return rateOf(provider)?.unit === "requests" ? adapterFor(provider.type).batchSize : 1;
}

/** What this process last wrote, which is usually newer than what a batch saw when it was claimed. */
const lastSeen = new WeakMap<Queryable, Map<number, HealthRow>>();

/** The write does not wait for the disk. What it permits is claimed in a later commit, which saves both. */
const unflushed = sql`set_config('synchronous_commit', 'off', true)`;

/**
 * Stores `health` unless another worker wrote first, and returns its version. Versions start from the time, so if the
 * row is ever lost, nothing that was known before can be written back, or pass for newer.
 */
async function store(
  db: Queryable,
  { id, healthVersion }: WatchedProvider,
  health: Health,
): Promise<number | undefined> {
  const json = JSON.stringify(health);
  const statement =
    healthVersion === 0
      ? sql`
        insert into belfry.provider_health values (${id}, extract(epoch from clock_timestamp()) * 1000000, ${json})
        on conflict do nothing returning version, ${unflushed}`
      : sql`
        update belfry.provider_health set version = version + 1, health = ${json}
        where provider_id = ${id} and version = ${healthVersion} returning version, ${unflushed}`;
  const [written] = await db.query<{ version: number }>(prepared(statement));
  return written?.version;
}

/**
 * Applies `change` to the latest health, and returns the provider with it. `change` runs again if another worker
 * wrote first, and may return the health it was given to write nothing. No lock outlives its statement, so
 * `db` must not be a transaction: a campaign's claim would then keep an OTP waiting.
 */
export async function updateHealth(
  db: Queryable,
  known: WatchedProvider,
  change: (provider: WatchedProvider) => Health,
): Promise<WatchedProvider> {
  const seen = lastSeen.get(db) ?? new Map<number, HealthRow>();
  lastSeen.set(db, seen);
  const last = known.healthVersion === 0 ? undefined : seen.get(known.id);
  for (let provider = last && last.version > known.healthVersion ? watched(known, [last]) : known; ;) {
    const health = change(provider);
    if (health === provider.health) return provider;
    const healthVersion = await store(db, provider, health);
    if (healthVersion !== undefined) {
      seen.set(known.id, { providerId: known.id, version: healthVersion, health });
      return { ...provider, health, healthVersion };
    }
    seen.delete(known.id);
    const rows = await db.query<HealthRow>(
      sql`select * from belfry.provider_health where provider_id = ${provider.id}`,
    );
    provider = watched(provider, rows);
  }
}

/** Takes the deliveries that BELFRY_ALLOW_TO keeps in. It is the built-in sandbox, retired or not, with no limits. */
export async function stagingSandbox(ctx: Ctx, channel: Channel): Promise<WatchedProvider | undefined> {
  const [provider] = await ctx.db.query<Provider>(sql`
    select id, key, type, channel, priority, weight, updated_at, null as rate_per_second, null as daily_quota,
      null as lanes, null as categories, null as sealed_config
    from belfry.providers where type = 'sandbox' and channel = ${channel} order by id limit 1`);
  return provider && watched(provider, []);
}
