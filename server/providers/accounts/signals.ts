import type { Intent } from "#server/ledger/deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { type Provider, readableConfig } from "./store.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { trackingOptions } from "#server/content/tracking/options.ts";

/** What we may hear of a delivery once it has gone. `deliveries.signals` stores these bits. */
export const signalBits = {
  delivered: 1,
  bounced: 2,
  complained: 4,
  opened: 8,
  clicked: 16,
  unsubscribed: 32,
};
export type Signal = keyof typeof signalBits;

function reportedBy(ctx: Ctx, provider: Provider): number {
  const adapter = adapterFor(provider.type);
  const config = adapter.reports && readableConfig(ctx, provider);
  const reported = new Set<string>(config && adapter.reports?.(config));
  return Object.entries(signalBits).reduce((bits, [name, bit]) => bits | (reported.has(name) ? bit : 0), 0);
}

interface Send {
  intent: Pick<Intent, "hasSecrets" | "options">;
  category: Category;
  version: CompiledVersion;
}

function seenInEmail(tracking: Settings["tracking"], { intent, category, version }: Send): number {
  const unsubscribe = category.kind === "marketing" ? signalBits.unsubscribed : 0;
  const { opens, clicks } = trackingOptions(tracking, {
    kind: category.kind,
    version,
    hasSecrets: intent.hasSecrets,
    choice: intent.options?.tracking,
  });
  return unsubscribe | (opens ? signalBits.opened : 0) | (clicks ? signalBits.clicked : 0);
}

/** Gives the signals of one claim's deliveries. They are stored, so that a later change of settings alters no rate. */
export function expectedSignals(ctx: Ctx, settings: Settings): (provider: Provider, send: Send) => number {
  const byProvider = new Map<number, number>();
  return (provider, send) => {
    const reported = byProvider.get(provider.id) ?? reportedBy(ctx, provider);
    byProvider.set(provider.id, reported);
    return provider.channel === "email" ? reported | seenInEmail(settings.tracking, send) : reported;
  };
}
