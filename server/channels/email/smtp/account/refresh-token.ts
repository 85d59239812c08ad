import { isDeepStrictEqual } from "node:util";
import { sql } from "#server/platform/db/sql.ts";
import type { Host } from "../../../adapter/adapter.ts";
import type { SmtpConfig } from "./config.ts";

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

export async function latestRefreshToken(host: Host, config: SmtpConfig): Promise<string | undefined> {
  const stored = await readStored(host, config).catch(() => undefined);
  return stored?.config.oauthRefreshToken ?? config.oauthRefreshToken;
}

/** It never throws, since the old token still works for a while. */
export async function storeRefreshToken(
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
