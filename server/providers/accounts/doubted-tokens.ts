import type { Ctx } from "#server/platform/runtime/context.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Provider } from "./store.ts";

// Apple says BadDeviceToken of a junk token, and also of every good one while our environment is the wrong one.
// So such a token is kept until the same settings have worked for another.

export interface Doubt {
  provider: Pick<Provider, "id" | "updatedAt">;
  recipientId: number;
  token: string;
}

export async function doubtTokens(tx: Queryable, doubts: Doubt[]): Promise<void> {
  if (doubts.length === 0) return;
  await tx.query(sql`
    insert into belfry.doubted_devices (device_id, provider_id, configured_at)
    select distinct on (d.id) d.id, doubt.provider_id, doubt.configured_at
    from unnest(${doubts.map(({ recipientId }) => recipientId)}::bigint[], ${doubts.map(({ token }) => token)}::text[],
      ${doubts.map(({ provider }) => provider.id)}::int[], ${doubts.map(({ provider }) => provider.updatedAt)}::timestamptz[]
    ) as doubt(recipient_id, token, provider_id, configured_at)
    cross join lateral (
      select id from belfry.devices where recipient_id = doubt.recipient_id and token = doubt.token for key share
    ) d
    order by d.id
    on conflict (device_id) do update set provider_id = excluded.provider_id, configured_at = excluded.configured_at`);
}

/** A provider that has been changed or removed since proves nothing, and its doubts are dropped. */
export async function deleteDisprovedTokens(ctx: Ctx): Promise<void> {
  await ctx.db.query(sql`
    delete from belfry.doubted_devices doubt using belfry.providers p
    where p.id = doubt.provider_id and (p.updated_at > doubt.configured_at or p.removed_at is not null)`);
  await ctx.db.query(sql`
    delete from belfry.devices where id = any(array(
      select doubt.device_id from belfry.doubted_devices doubt join belfry.provider_health h using (provider_id)
      where (h.health ->> 'configuredAt')::bigint = extract(epoch from doubt.configured_at) * 1000
        and h.health #> '{breaker,lastSuccessAt}' is not null and h.health #> '{breaker,open}' is null
      limit 10000))`);
}
