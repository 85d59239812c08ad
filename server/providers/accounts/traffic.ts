import { type Channel, channelWords, goesToDevices, type Lane } from "#server/channels/registry.ts";
import { adapterFor, reachesPlatform } from "#server/channels/adapters.ts";
import type { Provider } from "./store.ts";

/** What decides, besides lane and channel, which providers may take a delivery. A part left out rules none out. */
export interface Traffic {
  category?: string;
  /** Push: the device's. */
  platform?: string | null;
  /** Email: its sender's. It rules no provider out, but puts some first. */
  domain?: string;
}

/** The one kind of device that a push provider reaches, if it is limited to one. */
export function platformOf({ type, channel }: Pick<Provider, "type" | "channel">): string | undefined {
  return goesToDevices(channel) ? adapterFor(type).platform : undefined;
}

/** Whether the provider's routing lets it carry this. */
export function takes(
  { type, lanes, categories }: Pick<Provider, "type" | "lanes" | "categories">,
  lane: Lane,
  { category, platform }: Traffic,
): boolean {
  return (
    (lanes?.includes(lane) ?? true) &&
    (category === undefined || (categories?.includes(category) ?? true)) &&
    (!platform || reachesPlatform(type, platform))
  );
}

/** A device that none of the channel's providers could ever reach is no address. With no provider yet, it waits. */
export function isUnreachable(providers: Pick<Provider, "type">[], platform: Traffic["platform"]): boolean {
  return providers.length > 0 && !providers.some(({ type }) => reachesPlatform(type, platform));
}

/** The end of a sentence, for traffic that none of the channel's `providers` takes. */
export function whyNoProvider(providers: Provider[], channel: Channel, lane: Lane, traffic: Traffic): string {
  if (providers.length === 0) return `no provider is set up for ${channelWords[channel]}`;
  const none = `no ${traffic.platform || channelWords[channel]} provider takes`;
  return providers.some((provider) => takes(provider, lane, { platform: traffic.platform }))
    ? `${none} the category "${traffic.category}" in the ${lane} lane`
    : `${none} the ${lane} lane`;
}

/** As the backlog stores it. */
export function formatTraffic({ category, platform, domain }: Traffic): string {
  return `${category} ${platform ?? ""}${domain ? ` ${domain}` : ""}`;
}

export function parseTraffic(text: string | null): Traffic {
  const [category, platform, domain] = text?.split(" ") ?? [];
  return { category, platform, domain };
}
