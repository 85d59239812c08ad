// The channels and the lanes. The console loads this file on every page, so it imports nothing but definitions.
import { email } from "./email/definition.ts";
import { inApp } from "./in-app/definition.ts";
import type { ChannelDefinition, ContactField, ContentOf } from "./messages/channel.ts";
import { push } from "./push/definition.ts";
import { sms } from "./sms/definition.ts";

const registry = { email, sms, push, inApp };

export type Channel = keyof typeof registry;
export const channels = Object.keys(registry) as [Channel, ...Channel[]];
export const channelDefinitions: Record<Channel, ChannelDefinition> = registry;

/** A message as one person gets it. */
export type Content = { [C in Channel]: ContentOf<(typeof registry)[C]["fields"]> };

export function byChannel<Value>(valueOf: (definition: ChannelDefinition) => Value): Record<Channel, Value> {
  const entries = channels.map((channel) => [channel, valueOf(channelDefinitions[channel])]);
  return Object.fromEntries(entries) as Record<Channel, Value>;
}

export const channelWords = byChannel(({ word }) => word);

/** The recipient's field that holds the channel's address, if one does. */
export function contactFieldOf(channel: Channel): ContactField | undefined {
  const { address } = channelDefinitions[channel];
  return address === "email" || address === "phone" ? address : undefined;
}

export function goesToDevices(channel: Channel): boolean {
  return channelDefinitions[channel].address === "device";
}

/** Those whose address is in a contact field. */
export const contactChannels = channels.filter(contactFieldOf);
export const deviceChannels = channels.filter(goesToDevices);
/** Those that leave Belfry through a provider. */
export const outsideChannels = channels.filter((channel) => !channelDefinitions[channel].builtIn);

/** Most urgent first. */
export const lanes = ["critical", "standard", "promotional"] as const;
export type Lane = (typeof lanes)[number];
