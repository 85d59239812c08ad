// This file is pure, so the console may use it too.
import ipaddr from "ipaddr.js";

/** Names that are reserved for private networks, or that RFC 6762 lists as in use on them. */
const localName =
  /(?:^[^.]*|\.(?:localhost|localdomain|local|lan|internal|intranet|private|corp|home|home\.arpa|invalid))$/;

/** Whether the name or address alone shows that nobody on the internet can reach it. It asks no DNS server. */
export function isLocalHost(host: string): boolean {
  const bare = host.toLowerCase().replaceAll(/^\[|\]$|\.$/g, "");
  return ipaddr.isValid(bare) ? ipaddr.process(bare).range() !== "unicast" : localName.test(bare);
}

/** Whether a service on the internet could call this address. No valid host name has an underscore. */
export function takesCallbacks(url: string): boolean {
  const { hostname } = new URL(url);
  return !isLocalHost(hostname) && !hostname.includes("_");
}
