import type { Adapter } from "./adapter/adapter.ts";
import { gatewayAdapter } from "./gateway/adapter.ts";
import { type Channel, channelDefinitions, channels, outsideChannels } from "./registry.ts";
import { sandboxAdapter } from "./sandbox.ts";

/** `channel` is left out when the provider's config names it. */
export type ChannelAdapter = Adapter & { channel?: Channel };

/** A definition only names its adapters, because the console loads it and must not load them. */
async function load(channel: Channel, type: string): Promise<[string, ChannelAdapter]> {
  const folder = channel.replaceAll(/[A-Z]/g, "-$&").toLowerCase();
  const { adapter } = (await import(`./${folder}/${type}/adapter.ts`)) as { adapter: Adapter };
  return [type, { channel, ...adapter }];
}

const loading = channels.flatMap((channel) =>
  channelDefinitions[channel].providerTypes.map((type) => load(channel, type)),
);
const adapters = new Map<string, ChannelAdapter>([
  ...(await Promise.all(loading)),
  ["http", gatewayAdapter],
  ["sandbox", sandboxAdapter],
]);

/** The types that people may add, in the order the console offers them. */
export const providerTypes = [...adapters].flatMap(([type, { channel }]) =>
  !channel || outsideChannels.includes(channel) ? type : [],
);

export function adapterFor(type: string): ChannelAdapter {
  const adapter = adapters.get(type);
  if (!adapter) throw new Error(`This version of Belfry has no provider of type "${type}".`);
  return adapter;
}

export function reachesPlatform(type: string, platform: string | null | undefined): boolean {
  const own = adapterFor(type).platform;
  return own === undefined || own === platform;
}
