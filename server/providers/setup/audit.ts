import { Secret } from "#server/workspace/access/audit-changes.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type ProviderConfig, withoutSecrets } from "#server/channels/adapter/config.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { activeProviders, readableConfig } from "../accounts/store.ts";

/** People write a gateway's key straight into its query or body, and the log can never be corrected. */
function freeTextOf({ url, body }: ProviderConfig): object {
  const [address, query] = typeof url === "string" ? url.split(/\?(.*)/s) : [];
  return { url: address, query: query && new Secret(query), body: body && new Secret(body) };
}

async function readState(ctx: Ctx, key: string): Promise<object | undefined> {
  const provider = (await activeProviders(ctx.db)).find((candidate) => candidate.key === key);
  if (!provider) return undefined;
  const { type, ratePerSecond, dailyQuota, priority, weight, lanes, categories } = provider;
  const whole = readableConfig(ctx, provider) ?? {};
  const { config, secrets } = withoutSecrets(adapterFor(type), whole);
  const marked = Object.fromEntries(secrets.map((name) => [name, new Secret(whole[name])]));
  const routing = { ratePerSecond, dailyQuota, priority, weight, lanes, categories };
  return { type, ...routing, config: { ...config, ...freeTextOf(config), ...marked } };
}

export function providerAudit(happened: string): Audit<{ key: string }> {
  return { action: `provider.${happened}`, subject: ({ key }) => key, state: readState };
}
