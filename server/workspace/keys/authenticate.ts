import { LRUCache } from "lru-cache";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { minuteMs } from "#server/platform/time/durations.ts";
import { type Actor, type KeyUse, type Permission, permissions } from "../access/permissions.ts";
import type { ApiKey } from "#server/platform/generated/client.ts";
import { prepared, sql } from "#server/platform/db/sql.ts";
import { type Lane, lanes } from "#server/channels/registry.ts";
import { hashToken } from "../access/tokens.ts";
import { defaultRatePerSecond } from "./vocabulary.ts";

/** How long another process may go on accepting a revoked key. */
const cacheMs = 1000;
const lastUsePrecisionMs = minuteMs;

export interface Key {
  id: number;
  ratePerSecond: number;
  actor: Actor;
}

const configuredKeyId = 0;

/** A mark reaches browsers, so it must not help anyone to guess the token. */
const markOf = (ctx: Ctx, hash: string): string => ctx.secrets.sign("api token", hash).slice(0, 12);

function configuredKey(ctx: Ctx, hash: string): Key {
  const key = { id: configuredKeyId, mark: markOf(ctx, hash) };
  const actor: Actor = { via: "api", name: "BELFRY_API_KEY", permissions, key };
  return { id: key.id, ratePerSecond: defaultRatePerSecond, actor };
}

interface Lookup {
  at: number;
  key: Promise<Key | undefined>;
}

const lookups = perContext(() => new LRUCache<string, Lookup>({ max: 1000 }));

type KeyRow = Omit<Key, "actor"> & Pick<ApiKey, "name" | "ownerId"> & { scopes: Permission[]; lanes: Lane[] };

async function findKey(ctx: Ctx, hash: string): Promise<Key | undefined> {
  if (ctx.config.apiKey && hashToken(ctx.config.apiKey) === hash) return configuredKey(ctx, hash);
  const now = ctx.clock.now();
  const [row] = await ctx.db.query<KeyRow>(sql`
    with found as (
      select k.id, k.name, k.scopes, k.lanes, k.rate_per_second,
        case when t.expires_at is null then k.owner_id else t.former_owner_id end as owner_id
      from belfry.api_tokens t join belfry.api_keys k on k.id = t.key_id
      where t.hash = ${hash} and k.revoked_at is null and (t.expires_at is null or t.expires_at > ${now})
    ), touched as (
      update belfry.api_tokens set last_used_at = ${now}
      where hash = ${hash} and exists (select from found)
        and (last_used_at is null or last_used_at <= ${new Date(now.getTime() - lastUsePrecisionMs)})
    )
    select * from found`);
  if (!row) return undefined;
  const actor: Actor = {
    via: "api",
    name: row.name,
    permissions: row.scopes,
    keyOwnerId: row.ownerId ?? undefined,
    key: { id: row.id, mark: markOf(ctx, hash) },
  };
  if (row.lanes.length < lanes.length) actor.lanes = row.lanes;
  return { id: row.id, ratePerSecond: row.ratePerSecond, actor };
}

export function authenticateKey(ctx: Ctx, token: string): Promise<Key | undefined> {
  const hash = hashToken(token);
  const at = ctx.clock.now().getTime();
  const known = lookups(ctx).get(hash);
  if (known && Math.abs(at - known.at) < cacheMs) return known.key;

  const key = findKey(ctx, hash);
  lookups(ctx).set(hash, { at, key });
  key.catch(() => lookups(ctx).delete(hash));
  return key;
}

/** Whether the token that was used still works, and its key still has this scope. */
export async function keyMay(ctx: Ctx, { id, mark }: KeyUse, scope: Permission): Promise<boolean> {
  const { apiKey } = ctx.config;
  if (id === configuredKeyId) return apiKey !== undefined && markOf(ctx, hashToken(apiKey)) === mark;
  const tokens = await ctx.db.query<{ hash: string }>(
    prepared(sql`
    select t.hash from belfry.api_tokens t join belfry.api_keys k on k.id = t.key_id
    where k.id = ${id} and k.revoked_at is null and ${scope} = any(k.scopes)
      and (t.expires_at is null or t.expires_at > ${ctx.clock.now()})`),
  );
  return tokens.some(({ hash }) => markOf(ctx, hash) === mark);
}

/** Makes a change to a key hold at once in this process. */
export function forgetKeys(ctx: Ctx): void {
  lookups(ctx).clear();
  // Until the change commits, another request can still read the key as it was.
  ctx.enclosing?.afterCommit.push(() => lookups(ctx).clear());
}
