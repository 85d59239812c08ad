import { expect, it } from "vitest";
import { type ApnsOptions, startApns } from "#e2e/emulators/apns.ts";
import { openShop, range, type Shop } from "#worker/scenarios/testing.ts";
import { parseConfig } from "../../adapter/config.ts";
import {
  connected,
  connectTo,
  pastDeadline,
  recipientsAt,
  sampleMessage,
  started,
  testNow,
} from "../../testing.ts";
import { adapter } from "./adapter.ts";
import { outcomeOf } from "./answers.ts";

const push = (n = 1): ReturnType<typeof sampleMessage> => sampleMessage("push", n);
const minutes = (count: number): Date => new Date(testNow.getTime() + count * 60_000);

async function sendMany(options: ApnsOptions): Promise<Awaited<ReturnType<typeof startApns>>> {
  const [apns, connection] = await connected(startApns(options));
  const outcomes = await Promise.all(range(60).map((n) => connection.sendOne(push(n))));
  expect(outcomes).toMatchObject(range(60).map(() => ({ kind: "accepted" })));
  const tokens = range(60).map((n) => push(n).to);
  expect(recipientsAt(apns)).toEqual(tokens.toSorted());
  return apns;
}

it("keeps to the server's limit on streams, on one connection", async () => {
  const { stats } = await sendMany({ maxStreams: 5 });
  expect(stats.connections).toBe(1);
  expect(stats.mostStreams).toBeLessThanOrEqual(5);
});

it("sends what a GOAWAY left unprocessed on a new connection, and nothing twice", async () => {
  const { stats } = await sendMany({ goAwayAfter: 35 });
  expect(stats.connections).toBe(2);
});

it("doubts only the message that left when a deadline passes", async () => {
  const [apns, connection] = await connected(startApns({ maxStreams: 1 }));
  apns.behave({ action: "hang" });
  const outcomes = await pastDeadline(apns, () =>
    Promise.all([1, 2].map((n) => connection.sendOne(push(n)))),
  );
  expect(outcomes).toMatchObject([{ kind: "in_doubt" }, { kind: "transient" }]);
  expect(apns.requests).toEqual([[push(1).to]]);
});

it("shares a token, renews it before it expires, and never within twenty minutes", async () => {
  const times = { ours: testNow, apples: testNow };
  const apns = await started(startApns({ now: () => times.apples }));
  const connection = await connectTo(apns.providerBody(), { now: () => times.ours });
  const sendAt = async (ours: number, apples = ours): Promise<unknown[]> => {
    Object.assign(times, { ours: minutes(ours), apples: minutes(apples) });
    return [(await connection.sendOne(push()))?.kind, apns.tokens.size];
  };
  expect([await sendAt(0), await sendAt(44), await sendAt(46)]).toEqual([
    ["accepted", 1],
    ["accepted", 1],
    ["accepted", 2],
  ]);
  // From here on our clock is slow.
  expect(await sendAt(50, 110)).toEqual(["misconfigured", 2]);
  expect([await sendAt(70, 110), await sendAt(70, 110)]).toEqual([
    ["transient", 2],
    ["accepted", 3],
  ]);
});

it.each([
  [400, "DeviceTokenNotForTopic", { kind: "misconfigured", scope: "recipient" }],
  [400, "BadTopic", { kind: "misconfigured", scope: "provider" }],
  [429, "TooManyProviderTokenUpdates", { kind: "misconfigured", scope: "provider" }],
  [400, "IdleTimeout", { kind: "transient" }],
  [410, "ExpiredToken", { kind: "dead_address" }],
  [410, "SomethingNew", { kind: "misconfigured" }],
])("reads %i %s", (status, reason, outcome) => {
  expect(outcomeOf({ status, headers: {}, text: "", json: { reason } })).toMatchObject(outcome);
});

it("takes a key however it was pasted, and no other text", async () => {
  const apns = await started(startApns());
  const { config } = apns.providerBody();
  const pem = String(config.privateKey);
  for (const privateKey of [JSON.stringify(pem), pem.replaceAll("\n", " "), pem.replaceAll(/-.*-/g, "")]) {
    const connection = await connectTo(apns.providerBody({ privateKey, teamId: " team000000 " }));
    expect(await connection.sendOne(push())).toMatchObject({ kind: "accepted" });
  }
  expect(() => parseConfig(adapter, { ...config, privateKey: pem.slice(0, 90) })).toThrow(
    "config.privateKey",
  );
});

async function pushTo(shop: Shop, id: string): Promise<string> {
  const notification = await shop.sendNow(id, { channels: ["push"] });
  return (await shop.delivery(notification, "push")).state;
}

async function register(shop: Shop, id: string, token = id): Promise<void> {
  await shop.api("PUT", `/recipients/${id}`, {});
  await shop.api("POST", `/recipients/${id}/devices`, { platform: "apns", token });
}

const tokensIn = async ({ ctx }: Shop): Promise<string[]> =>
  (await ctx.prisma.device.findMany({ orderBy: { token: "asc" } })).map(({ token }) => token);

it("removes an unregistered token, unless it was registered after Apple's timestamp", async () => {
  const shop = await openShop();
  const apns = await shop.provider("apple", startApns);
  await register(shop, "before", `<${"AB12CD34 ".repeat(8).trim()}>`);
  await register(shop, "before", "ab12cd34".repeat(8));
  expect(await tokensIn(shop)).toHaveLength(1);
  apns.unregisteredAt = minutes(1);
  shop.ctx.clock.set(minutes(2));
  await register(shop, "after");
  shop.ctx.clock.set(minutes(3));
  apns.behave({ action: "deadAddress" });
  expect([await pushTo(shop, "before"), await pushTo(shop, "after")]).toEqual(["bounced", "bounced"]);
  expect(await tokensIn(shop)).toEqual(["after"]);
});

it("removes a bad token only once the same settings have worked for another", async () => {
  const shop = await openShop();
  const apns = await shop.provider("apple", startApns);
  for (const id of ["good", "junk"]) await register(shop, id);
  const mend = apns.behave({ action: "refuseRecipient" });
  expect(await pushTo(shop, "good")).toBe("queued");

  mend();
  await shop.api("PUT", "/providers/apple", apns.providerBody({ environment: "sandbox" }));
  apns.behave({ action: "refuseRecipient", to: "junk" });
  expect(await pushTo(shop, "junk")).toBe("queued");
  expect(await tokensIn(shop)).toEqual(["good", "junk"]);
  expect(await pushTo(shop, "good")).toBe("sent");
  expect(await tokensIn(shop)).toEqual(["good"]);
});
