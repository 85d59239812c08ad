import { createServer } from "node:http";
import { expect, it } from "vitest";
import { endpointSecret, startWebPush } from "#e2e/emulators/webpush.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { parseConfig } from "../../adapter/config.ts";
import { connected, connectTo, sampleMessage, started } from "../../testing.ts";
import { adapter } from "./adapter.ts";
import { toToken } from "./subscription.ts";
import { generateKeys } from "./vapid.ts";
import { listenInTest } from "#server/platform/network/testing.ts";

const subject = "mailto:ops@shop.example";

it("makes a pair of keys, keeps it when saved again, and refuses halves that do not match", () => {
  const made = parseConfig(adapter, { subject: " ops@shop.example" });
  expect(made).toMatchObject({ subject, publicKey: expect.stringMatching(/^B[\w-]{86}$/) });
  expect(parseConfig(adapter, { subject }, made)).toEqual(made);
  expect(parseConfig(adapter, { subject, publicKey: made.publicKey }, made)).toEqual(made);
  expect(parseConfig(adapter, { subject, privateKey: null }, made).publicKey).not.toBe(made.publicKey);

  const { publicKey, privateKey } = generateKeys();
  const padded = ` ${Buffer.from(privateKey, "base64url").toString("base64")}\n`;
  expect(parseConfig(adapter, { subject, privateKey: padded }, made)).toMatchObject({
    publicKey,
    privateKey,
  });
  expect(() => parseConfig(adapter, { subject, publicKey }, made)).toThrow("config.publicKey");
  expect(() => parseConfig(adapter, { subject, publicKey })).toThrow("config.privateKey");
  expect(() => parseConfig(adapter, { subject, privateKey: "short" })).toThrow("config.privateKey");
});

it("fills a push service's 4,096 bytes, and refuses more before sending", async () => {
  const [service, connection] = await connected(startWebPush());
  const to = service.tokenFor("a");
  const send = (length: number): Promise<unknown> =>
    connection.sendOne(sampleMessage("push", 1, { to, content: { title: "", body: "x".repeat(length) } }));
  await send(0);
  const room = 4096 - service.received[0]!.raw.length;
  expect([await send(room), await send(room + 1)]).toMatchObject([
    { kind: "accepted" },
    { kind: "rejected" },
  ]);
  expect(service.requests).toHaveLength(2);
});

it("follows no redirect", async () => {
  const service = await started(startWebPush());
  const subscription = JSON.parse(service.tokenFor("a"));
  const redirector = createServer((_, response) =>
    response.writeHead(307, { location: subscription.endpoint }).end(),
  );
  const endpoint = `http://127.0.0.1:${await listenInTest(redirector)}/`;
  const connection = await connectTo(service.providerBody());
  const to = JSON.stringify({ ...subscription, endpoint });
  expect(await connection.sendOne(sampleMessage("push", 1, { to }))).toEqual({
    kind: "rejected",
    detail: "307",
  });
});

it("takes only a whole subscription", async () => {
  const { keys } = JSON.parse((await started(startWebPush())).tokenFor("a"));
  const endpoint = "https://push.example/a";
  const padded = { ...keys, auth: Buffer.from(keys.auth, "base64url").toString("base64") };
  expect(toToken({ endpoint, keys: padded })).toBe(`${endpoint} ${keys.auth} ${keys.p256dh}`);
  const faulty = [
    endpoint,
    { endpoint },
    { endpoint: "http://push.example/a", keys },
    { endpoint: "https://user:password@push.example/a", keys },
    { endpoint, keys: { ...keys, auth: "short" } },
    { endpoint, keys: { ...keys, p256dh: `BA${"A".repeat(85)}` } },
  ];
  expect(faulty.map(toToken)).toEqual(faulty.map(() => undefined));
});

it("registers a browser once, never shows its endpoint, and reaches no private network unless allowed", async () => {
  const shop = await openShop();
  const service = await started(startWebPush());
  const token = service.tokenFor("a");
  const register = (given: unknown): ReturnType<typeof shop.request> =>
    shop.request("POST", "/api/v1/recipients/ada/devices", { platform: "webpush", token: given });
  await shop.api("PUT", "/recipients/ada", {});
  const first = await register(token);
  expect((await register(JSON.parse(token))).body).toEqual(first.body);
  await shop.sendNow("ada", { channels: ["push"] });
  const kept = await shop.api("GET", "/sandbox/messages");
  expect(kept.data).toHaveLength(1);

  await shop.api("PUT", "/providers/web", service.providerBody());
  shop.ctx.config.allowedNetworks?.splice(0);
  const refused = await register(token);
  expect(refused.body.error.message).toContain("private network");
  const id = await shop.sendNow("ada", { channels: ["push"] });
  const delivery = await shop.delivery(id, "push");
  expect([delivery.state, service.requests]).toEqual(["failed", []]);
  const reads = ["/recipients/ada", "/recipients/ada/export", "/deliveries", `/notifications/${id}`];
  const shown = [
    first.body,
    refused.body,
    kept,
    delivery,
    await shop.ctx.db.query(sql`select * from belfry.audit_log`),
  ];
  for (const path of reads) shown.push(await shop.api("GET", path));
  for (const secret of [endpointSecret, ...Object.values<string>(JSON.parse(token).keys)])
    expect(JSON.stringify(shown)).not.toContain(secret);
});

it.each([
  ["mailto: ops@shop.example", subject],
  ["mailto:<ops@shop.example>", subject],
  ["<mailto:ops@shop.example>", subject],
  ["MAILTO: <ops@shop.example>", subject],
  ["HTTPS://shop.example/contact", "https://shop.example/contact"],
])("saves the contact %s in the form that Apple takes", (given, saved) => {
  expect(parseConfig(adapter, { subject: given }).subject).toBe(saved);
});

it.each([
  "mailto:x@localhost",
  "x@LOCALHOST.",
  "mailto:x@nas",
  "mailto:x@belfry.local",
  "mailto:x@shop.invalid",
  "mailto:x@127.0.0.1",
  "mailto:x@[::1]",
  "mailto:@shop.example",
  "mailto:a@shop.example,b@localhost",
  "https://localhost",
  "https://app.localhost:3000/",
  "https://192.168.1.20",
  "https://[fd00::1]",
  "https://shop.example@localhost",
  "http://shop.example",
])("refuses the contact %s", (given) => {
  expect(() => parseConfig(adapter, { subject: given })).toThrow("config.subject");
});
