import type { Ctx } from "#server/platform/runtime/context.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { type Provider, readableConfig } from "./store.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { type Email, trackingOptions } from "#server/content/tracking/options.ts";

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

function seenInEmail(tracking: Settings["tracking"], email: Email): number {
  const unsubscribe = email.category.kind === "marketing" ? signalBits.unsubscribed : 0;
  const { opens, clicks } = trackingOptions(tracking, email);
  return unsubscribe | (opens ? signalBits.opened : 0) | (clicks ? signalBits.clicked : 0);
}

/** Gives the signals of one claim's deliveries. They are stored, so that a later change of settings alters no rate. */
export function expectedSignals(ctx: Ctx, settings: Settings): (provider: Provider, send: Email) => number {
  const byProvider = new Map<number, number>();
  return (provider, send) => {
    const reported = byProvider.get(provider.id) ?? reportedBy(ctx, provider);
    byProvider.set(provider.id, reported);
    return provider.channel === "email" ? reported | seenInEmail(settings.tracking, send) : reported;
  };
}
