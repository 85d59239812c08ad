import { type WatchedProvider, watched } from "./health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Provider } from "../accounts/store.ts";

/** Takes the deliveries that BELFRY_ALLOW_TO keeps in. It is the built-in sandbox, retired or not, with no limits. */
export async function stagingSandbox(ctx: Ctx, channel: Channel): Promise<WatchedProvider | undefined> {
  const [provider] = await ctx.db.query<Provider>(sql`
    select id, key, type, channel, priority, weight, updated_at, null as rate_per_second, null as daily_quota,
      null as lanes, null as categories, null as sealed_config
    from belfry.providers where type = 'sandbox' and channel = ${channel} order by id limit 1`);
  return provider && watched(provider, []);
}
