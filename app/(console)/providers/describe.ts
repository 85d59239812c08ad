import { formatNumber } from "#app/_ui/format.ts";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import { channelDefinitions } from "#server/channels/registry.ts";

/** No key starts with `~`, which keeps a provider named "new" apart from the page that adds one. */
export function providerHref(key: string): string {
  return `/providers/${key === "new" ? "~new" : key}`;
}

export function rateUnit({ channel }: Pick<ProviderType, "channel">): string {
  return channel && channelDefinitions[channel].billedBySegment ? "segment" : "message";
}

export function defaultRateOf(type: ProviderType): string {
  if (!type.defaultRate) return "No limit";
  const { perSecond, unit } = type.defaultRate;
  return rate(perSecond, unit === "requests" ? "request" : rateUnit(type));
}

function rate(perSecond: number, unit: string): string {
  return `${formatNumber(perSecond)} ${unit}${perSecond === 1 ? "" : "s"} a second`;
}

export function limitsOf(provider: ProviderView, type: ProviderType): string {
  const { ratePerSecond, dailyQuota } = provider;
  const speed = ratePerSecond === null ? defaultRateOf(type) : rate(ratePerSecond, rateUnit(provider));
  if (dailyQuota === null) return speed;
  const daily = `${formatNumber(dailyQuota)} a day`;
  return ratePerSecond === null && !type.defaultRate ? daily : `${speed}, ${daily}`;
}
