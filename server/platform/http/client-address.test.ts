import { expect, it } from "vitest";
import type { Config } from "../base/config.ts";
import { clientAddressOf, subscriberOf } from "./client-address.ts";

it.each([
  [undefined, "127.0.0.1", "203.0.113.7, 192.0.2.1", "192.0.2.1"],
  [undefined, "::1", "192.0.2.1", "192.0.2.1"],
  [undefined, "::ffff:127.0.0.1", "192.0.2.1", "192.0.2.1"],
  [["10.0.0.0/8"], "127.0.0.1", "192.0.2.1", "127.0.0.1"],
  [undefined, "10.0.0.1", "192.0.2.1", "10.0.0.1"],
  [["10.0.0.0/8"], "198.51.100.9", "192.0.2.1", "198.51.100.9"],
  [["10.0.0.0/8"], "::ffff:10.0.0.1", "203.0.113.7, 192.0.2.1, 10.0.0.2", "192.0.2.1"],
  [["10.0.0.0/8"], "10.0.0.1", "192.0.2.1:4711", "192.0.2.1"],
  [["10.0.0.0/8"], "10.0.0.1", "[2001:db8::1]:4711", "2001:db8::1"],
  [["10.0.0.0/8"], "10.0.0.1", "192.0.2.1, unknown", "10.0.0.1"],
  [["10.0.0.0/8"], "10.0.0.1", undefined, "10.0.0.1"],
])("trusting %j, takes %s with %j for %s", (trustedProxies, remoteAddress, forwarded, expected) => {
  const request = { socket: { remoteAddress }, headers: { "x-forwarded-for": forwarded } };
  expect(clientAddressOf({ trustedProxies } as Config, request)).toBe(expected);
});

it("counts an IPv6 network as one subscriber", () => {
  const addresses = ["2001:db8::1", "2001:DB8::ff:2", "2001:db8:0:1::1", "192.0.2.1", "::ffff:192.0.2.1"];
  expect(new Set(addresses.map(subscriberOf)).size).toBe(3);
});
