import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel, Lane } from "#server/channels/registry.ts";
import type { AllowList } from "../staging/allow-list.ts";
import { fenced } from "../staging/fence.ts";
import type { Connection } from "#server/channels/adapter/adapter.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

export interface Provider {
  id: number;
  key: string;
  type: string;
  channel: Channel;
  /** Null: the adapter's `defaultRate` applies. */
  ratePerSecond: number | null;
  dailyQuota: number | null;
  priority: number;
  /** Its share of the load among providers of the same priority. */
  weight: number;
  /** Null: it takes every lane, or every category. */
  lanes: Lane[] | null;
  categories: string[] | null;
  /** Different after every change, so it tells when a connection is stale. */
  updatedAt: Date;
  sealedConfig: Uint8Array | null;
}

/** In the order they are tried. */
export function activeProviders(db: Queryable): Promise<Provider[]> {
  return db.query<Provider>(sql`
    select id, key, type, channel, rate_per_second, daily_quota, priority, weight, lanes::text[], categories,
      updated_at, sealed_config
    from belfry.providers where removed_at is null order by priority, id`);
}

export function openConfig(ctx: Ctx, provider: Provider): Record<string, unknown> {
  if (!provider.sealedConfig) return { channel: provider.channel };
  return ctx.secrets.open(provider.sealedConfig) as Record<string, unknown>;
}

/** Undefined if another BELFRY_SECRET sealed it. Such a provider can still be seen, set up again or removed. */
export function readableConfig(ctx: Ctx, provider: Provider): Record<string, unknown> | undefined {
  return unlessThrows(() => openConfig(ctx, provider));
}

export async function connectProvider(
  ctx: Ctx,
  provider: Provider,
  allowTo: AllowList | undefined,
): Promise<Connection> {
  const host = { ctx, providerKey: provider.key };
  const connection = await adapterFor(provider.type).connect(openConfig(ctx, provider), host);
  return fenced(ctx, allowTo, provider.channel, connection);
}

const recentMs = 1000;
export type OpenProvider = Provider & { config?: Record<string, unknown> };
type OpenProviders = Map<string, OpenProvider>;

/** The providers by key with their configs opened, as of a second ago at most. A campaign causes a webhook a message. */
export const recentProviders = perContext((ctx) => {
  let cached: { providers: Promise<OpenProviders>; until: number } | undefined;
  const forget = (): void => void (cached = undefined);

  async function read(): Promise<OpenProviders> {
    const providers = await activeProviders(ctx.db);
    return new Map(providers.map((one) => [one.key, { ...one, config: readableConfig(ctx, one) }]));
  }
  function get(): Promise<OpenProviders> {
    if (!cached || cached.until < performance.now()) {
      cached = { providers: read(), until: performance.now() + recentMs };
      cached.providers.catch(forget);
    }
    return cached.providers;
  }
  return { get, forget };
});
