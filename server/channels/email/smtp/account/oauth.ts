import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { perContext } from "#server/platform/runtime/context.ts";
import { privateNetworkRefusal } from "#server/platform/network/private-network.ts";
import { sql } from "#server/platform/db/sql.ts";
import {
  type AccessTokens,
  cachedTokens,
  formHeaders,
  type Grant,
  grantIn,
  type NoToken,
} from "../../../adapter/access-tokens.ts";
import type { Host } from "../../../adapter/adapter.ts";
import { createGuardedClient } from "../../../adapter/guarded-http.ts";
import type { SmtpConfig } from "./config.ts";
import { tokenUrlOf } from "./oauth-fields.ts";
import { misconfigured } from "../../../adapter/outcomes.ts";

// Microsoft gives a new refresh token at each use, and the one that was typed in ends after 90 days. So the newest
// takes its place in the provider's config, without counting as a change of settings.

interface Stored {
  sealed: Uint8Array;
  config: SmtpConfig;
}

/** Undefined if the settings have changed, since their token must not go to the servers that `config` names. */
async function readStored({ ctx, providerKey }: Host, config: SmtpConfig): Promise<Stored | undefined> {
  const [row] = await ctx.db.query<{ sealed: Uint8Array }>(sql`
    select sealed_config as sealed from belfry.providers where key = ${providerKey} and removed_at is null`);
  const stored = row && (ctx.secrets.open(row.sealed) as SmtpConfig);
  const same = isDeepStrictEqual({ ...stored, oauthRefreshToken: "" }, { ...config, oauthRefreshToken: "" });
  return stored && same ? { sealed: row.sealed, config: stored } : undefined;
}

/** It never throws, since the old token still works for a while. */
async function storeRefreshToken(
  host: Host,
  config: SmtpConfig,
  used: string,
  oauthRefreshToken: string,
): Promise<void> {
  const { ctx, providerKey } = host;
  try {
    const stored = await readStored(host, config);
    if (stored?.config.oauthRefreshToken !== used) return;
    await ctx.db.query(sql`
      update belfry.providers set sealed_config = ${ctx.secrets.seal({ ...stored.config, oauthRefreshToken })}
      where key = ${providerKey} and sealed_config = ${stored.sealed}`);
  } catch (err) {
    ctx.log.warn({ err, provider: providerKey }, "Could not store a new refresh token");
  }
}

/** Asks for all that the tenant's administrator has granted the application in Exchange Online. */
const exchangeScope = "https://outlook.office365.com/.default";

async function requestGrant(host: Host, config: SmtpConfig): Promise<Grant | NoToken> {
  const { oauthClientId = "", oauthClientSecret, oauthScope } = config;
  const stored = config.oauthRefreshToken ? await readStored(host, config).catch(() => undefined) : undefined;
  const refreshToken = stored?.config.oauthRefreshToken ?? config.oauthRefreshToken;
  const form = new URLSearchParams(
    refreshToken
      ? { grant_type: "refresh_token", refresh_token: refreshToken }
      : { grant_type: "client_credentials", scope: exchangeScope },
  );
  form.set("client_id", oauthClientId);
  if (oauthClientSecret) form.set("client_secret", oauthClientSecret);
  if (oauthScope) form.set("scope", oauthScope);

  const http = createGuardedClient(host.ctx, config.timeoutSeconds);
  const exchange = await http
    .post(tokenUrlOf(config) ?? "", formHeaders, form.toString())
    .finally(() => http.close());
  const secrets = [oauthClientSecret, refreshToken].flatMap((secret = "") => [
    new URLSearchParams({ secret }).toString().slice("secret=".length),
    secret,
  ]);
  const grant = grantIn(exchange, secrets);
  if ("kind" in grant) {
    const barred = grant.kind === "transient" && grant.detail.includes(privateNetworkRefusal);
    return barred ? misconfigured("provider", grant.detail) : grant;
  }
  if (refreshToken && grant.refresh_token && grant.refresh_token !== refreshToken)
    await storeRefreshToken(host, config, refreshToken, grant.refresh_token);
  return grant;
}

const cachesOf = perContext(() => new LRUCache<string, AccessTokens>({ max: 100 }));

/** The tokens of a provider that signs in with OAuth. Its lanes and its bounce mailbox share them. */
export function oauthTokens(host: Host, config: SmtpConfig): AccessTokens {
  const caches = cachesOf(host.ctx);
  // The refresh token is left out, since it changes with each use.
  const settings = { ...config, oauthRefreshToken: !!config.oauthRefreshToken };
  const key = JSON.stringify([host.providerKey, settings]);
  const tokens = caches.get(key) ?? cachedTokens(() => requestGrant(host, config), host.ctx.clock);
  caches.set(key, tokens);
  return tokens;
}
