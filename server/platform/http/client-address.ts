import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import type { HttpBindings } from "@hono/node-server";
import ipaddr from "ipaddr.js";
import type { Config } from "../base/config.ts";
import { isWithin } from "../network/private-network.ts";

/** How the server tells the console's routes. Whatever a client sends under this name is overwritten. */
export const clientAddressHeader = "x-belfry-client-address";

/** Some proxies add the port, as in `192.0.2.1:4711` or `[2001:db8::1]:4711`. */
const withoutPort = (hop: string): string => hop.trim().replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3");

/** Belfry listens on loopback unless told otherwise, so what connects from there is usually its proxy. */
const loopback = ["127.0.0.0/8", "::1"];

/** `X-Forwarded-For` is anyone's to invent, so each of its hops counts only if a trusted proxy reported it. */
export function clientAddressOf(
  { trustedProxies = loopback }: Config,
  request: Pick<IncomingMessage, "headers"> & { socket: { remoteAddress?: string } },
): string | undefined {
  let address = request.socket.remoteAddress;
  const forwarded = request.headers["x-forwarded-for"];
  if (!address || !forwarded) return address;
  for (const hop of String(forwarded).split(",").map(withoutPort).toReversed()) {
    if (!isIP(hop) || !isWithin(address, trustedProxies)) break;
    address = hop;
  }
  return address;
}

/** The same, for a request that Hono serves. One that is made in-process has no address. */
export function honoClientAddress(config: Config, c: { env: unknown }): string | undefined {
  const incoming = (c.env as HttpBindings | undefined)?.incoming;
  return incoming && clientAddressOf(config, incoming);
}

/** Whom a limit counts. One IPv6 subscriber has a whole /64 to choose from. */
export function subscriberOf(address: string | undefined): string {
  if (!address) return "";
  const parsed = ipaddr.process(address);
  return parsed.toByteArray().slice(0, 8).join(".");
}
