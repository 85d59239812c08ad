import { expect, it } from "vitest";
import { guardedLookup, isNetwork, mayReach, namesPrivateNetwork } from "./private-network.ts";

it.each([
  "http://127.0.0.1/",
  "http://2130706433/",
  "http://0x7f.1/",
  "http://LOCALHOST:3000/",
  "http://0.0.0.0/",
  "http://10.0.0.1/",
  "http://172.31.0.1/",
  "http://192.168.0.1/",
  "http://100.64.0.1/",
  "http://169.254.1.1/",
  "http://[::1]/",
  "http://[::]/",
  "http://[::7f00:1]/",
  "http://[::ffff:10.0.0.1]/",
  "http://[64:ff9b::a00:1]/",
  "http://[fd00::1]/",
  "http://[fe80::1]/",
])("%s names a private network", (url) => {
  expect(namesPrivateNetwork(url)).toBe(true);
});

it("lets through the public internet and the allowed networks, and no others", () => {
  const allowed = ["10.1.0.0/16", "127.0.0.1", "fd00::/8"];
  const reached = ["8.8.8.8", "2606:4700::1", "10.1.9.9", "127.0.0.1", "::ffff:10.1.0.1", "fd12::1"];
  expect(reached.filter((ip) => !mayReach(ip, allowed))).toEqual([]);
  expect(["10.2.0.1", "127.0.0.2", "::1"].filter((ip) => mayReach(ip, allowed))).toEqual([]);
});

it("takes only addresses and ranges as networks", () => {
  expect(["10.0.0.0/8", "::1", "10", "10.0.0.0/33", "true"].filter(isNetwork)).toEqual(["10.0.0.0/8", "::1"]);
});

it("judges a name by where it leads", async () => {
  const lookUp = (allowed: string[]): Promise<unknown> =>
    new Promise((resolve) =>
      guardedLookup(allowed)("localhost", {}, (error, address) => resolve(error?.code ?? address)),
    );
  expect(await lookUp([])).toContain("private network");
  expect(await lookUp(["127.0.0.1"])).toBe("127.0.0.1");
});
