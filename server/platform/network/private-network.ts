import dns from "node:dns";
import { type LookupFunction, isIP } from "node:net";
import ipaddr from "ipaddr.js";

export const privateNetworkRefusal =
  "the address is on a private network, which an operator can allow with BELFRY_ALLOW_NETWORKS";

const globalIpv6 = ipaddr.parseCIDR("2000::/3");

/** An address such as `10.1.2.3`, or a range such as `10.0.0.0/8`. */
export function isNetwork(text: string): boolean {
  const [address = ""] = text.split("/");
  return isIP(address) !== 0 && (address === text || ipaddr.isValidCIDR(text));
}

/** Whether an address that a user supplied may lead here: to the public internet, or into an `allowed` network. */
export function mayReach(ip: string, allowed: string[] = []): boolean {
  const address = ipaddr.process(ip);
  if (address.range() === "unicast" && (address.kind() === "ipv4" || address.match(globalIpv6))) return true;
  return isWithin(ip, allowed);
}

export function isWithin(ip: string, networks: string[]): boolean {
  const address = ipaddr.process(ip);
  return networks.some((network) => {
    const [base, bits = base.toByteArray().length * 8] = network.includes("/")
      ? ipaddr.parseCIDR(network)
      : [ipaddr.parse(network)];
    return base.kind() === address.kind() && address.match(base, bits);
  });
}

/** What can be told without DNS. Sockets look no literal address up, so `guardedLookup` never sees those. */
export function namesPrivateNetwork(url: string, allowed?: string[]): boolean {
  const host = new URL(url).hostname.replace(/^\[(.*)\]$/, "$1").replace(/^localhost$/, "127.0.0.1");
  return isIP(host) !== 0 && !mayReach(host, allowed);
}

/** A socket's `lookup`. The addresses checked are the ones connected to, so a name cannot change in between. */
export function guardedLookup(allowed?: string[]): LookupFunction {
  return (hostname, options, done) =>
    dns.lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const [first, ...rest] = found.filter(({ address }) => mayReach(address, allowed));
      if (!first) return done(Object.assign(new Error(hostname), { code: privateNetworkRefusal }), []);
      return options.all ? done(null, [first, ...rest]) : done(null, first.address, first.family);
    });
}
