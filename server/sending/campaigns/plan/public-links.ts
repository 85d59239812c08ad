import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict } from "#server/platform/base/errors.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { isLoopback } from "#server/channels/adapter/fields.ts";
import { activeProviders, type Provider, readableConfig } from "#server/providers/accounts/store.ts";
import { takes } from "#server/providers/accounts/traffic.ts";
import { storedAllowList } from "#server/providers/staging/store.ts";
import type { CampaignContent } from "./store.ts";
import { campaignLane } from "./vocabulary.ts";

const mailPorts = new Set<unknown>([25, 465, 587]);

/** One on this machine is taken for an emulator, unless it listens where a real mail server would. */
function isReal(ctx: Ctx, provider: Provider): boolean {
  if (provider.type === "sandbox") return false;
  const { host, port, baseUrl } = readableConfig(ctx, provider) ?? {};
  const server = typeof baseUrl === "string" ? new URL(baseUrl).hostname : host;
  return typeof server !== "string" || !isLoopback(server) || mailPorts.has(port);
}

/** Mail cannot be called back, so marketing must not reach real people with links that only this machine can open. */
export async function requirePublicLinks(ctx: Ctx, db: Queryable, content: CampaignContent): Promise<void> {
  const { url } = ctx.config;
  if (!content.marketing || !content.channels.includes("email") || !isLoopback(new URL(url).hostname)) return;
  const leaves = (await activeProviders(db)).some(
    (provider) =>
      provider.channel === "email" &&
      takes(provider, campaignLane, { category: content.category }) &&
      isReal(ctx, provider),
  );
  if (!leaves || (await storedAllowList(db))) return;
  throw conflict(
    `Nobody could unsubscribe from this campaign: its links would lead to ${url}. Start Belfry with its public address in BELFRY_URL or, to try it on your team alone, with BELFRY_ALLOW_TO.`,
  );
}
