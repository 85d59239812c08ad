import {
  type Channel,
  channelDefinitions,
  contactFieldOf,
  outsideChannels,
} from "#server/channels/registry.ts";
import { normalizeEmail, normalizePhone } from "#server/channels/messages/addresses.ts";

/** Entries of BELFRY_ALLOW_TO in their one spelling: `ada@example.com`, `@example.com`, `+14155550123`, `push:u_92`. */
export type AllowList = string[];

function readEntry(typed: string): string | undefined {
  const [, prefix = "", recipientId] = /^(\w+):\s*(\S+)$/.exec(typed) ?? [];
  const channel = outsideChannels.find(
    (one) => !contactFieldOf(one) && one.toLowerCase() === prefix.toLowerCase(),
  );
  if (channel) return `${channel}:${recipientId}`;
  const domain = /^(?:\*?@)?([^@\s]*\p{L}[^@\s]*)$/u.exec(typed)?.[1];
  if (domain) return normalizeEmail(`x@${domain}`)?.slice(1);
  return normalizeEmail(typed) ?? normalizePhone(typed);
}

/** Undefined unless there is an entry, and every one can be understood. */
export function parseAllowList(text: string): AllowList | undefined {
  const entries = text
    .split(/[,;\n]/)
    .flatMap((part) => part.trim() || [])
    // A phone number may hold spaces, and people also part entries with them.
    .flatMap((part) => readEntry(part) ?? part.split(/\s+/).map(readEntry));
  return entries.length > 0 && entries.every((entry) => entry !== undefined) ? entries : undefined;
}

export function explainAllowList(list: AllowList): string {
  return `Messages really go only to ${list.join(", ")}, and the rest to the sandbox. This installation keeps BELFRY_ALLOW_TO until \`belfry allow-everyone\` lifts it.`;
}

export const notYetInForce =
  "BELFRY_ALLOW_TO is set here, but messages may go to everyone until Belfry is started with it.";

/**
 * Whether a message may really be sent. For push, `to` is the id of the device's owner: a copy of production
 * often has its addresses replaced and its tokens left, so a listed address says nothing about a device.
 */
export function isAllowed(list: AllowList | undefined, channel: Channel, to: string): boolean {
  if (!list || channelDefinitions[channel].builtIn) return true;
  const field = contactFieldOf(channel);
  if (!field) return list.includes(`${channel}:${to}`);
  return list.includes(to) || (field === "email" && list.includes(to.slice(to.indexOf("@"))));
}
