import { createPrivateKey } from "node:crypto";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import { testApi } from "#server/testing.ts";
import { parseConfig } from "#server/channels/adapter/config.ts";
import { findProvider, getProvider, putProvider, removeProvider, sandboxChannels } from "./providers.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { activeProviders, openConfig } from "../accounts/store.ts";
import { sendTestMessage } from "./test-send.ts";
import { started } from "#server/channels/testing.ts";

const smtp = { host: "127.0.0.1", port: 4299, from: "hello@shop.example", user: "shop" };
const resend = { apiKey: "re_secret", from: "hello@shop.example", baseUrl: "http://127.0.0.1:4299" };
const twilio = { accountSid: "AC1", authToken: "t", baseUrl: "http://127.0.0.1:4299" };

const activeKeys = async (ctx: Ctx): Promise<string[]> =>
  (await activeProviders(ctx.db)).map(({ key }) => key);

it("starts with the sandbox, retires it with the first real provider, and never brings it back by itself", async () => {
  const ctx = await testContext();
  expect(await sandboxChannels(ctx, {})).toEqual(["email", "sms", "push"]);
  await putProvider(ctx, { key: "main", type: "resend", config: resend });
  expect(await activeKeys(ctx)).toEqual(["inbox", "main"]);

  await putProvider(ctx, { key: "texts", type: "sandbox", config: { channel: "sms" } });
  await putProvider(ctx, { key: "spare", type: "resend", config: resend, priority: -1 });
  expect(await activeKeys(ctx)).toEqual(["spare", "inbox", "main", "texts"]);
  await expect(
    putProvider(ctx, { key: "mail", type: "sandbox", config: { channel: "email" } }),
  ).rejects.toMatchObject({
    code: "conflict",
  });

  await putProvider(ctx, { key: "twilio", type: "twilio", config: { ...twilio, from: "Shop" } });
  for (const key of ["main", "spare", "twilio"]) await removeProvider(ctx, { key });
  expect(await activeKeys(ctx)).toEqual(["inbox"]);
  expect(await ctx.prisma.provider.count({ where: { sealedConfig: { not: null } } })).toBe(0);
});

it("serves providers over REST without their secrets, which it stores encrypted", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const put = await api("PUT", "/api/v1/providers/main", { type: "resend", config: resend, dailyQuota: 100 });
  expect(put.body).toMatchObject({
    key: "main",
    channel: "email",
    config: { from: resend.from },
    secrets: ["apiKey"],
    dailyQuota: 100,
    ratePerSecond: null,
    webhookUrl: "https://belfry.test/hooks/main",
  });
  await api("PUT", "/api/v1/providers/relay", {
    type: "smtp",
    config: { ...smtp, password: "hunter2" },
    priority: 1,
  });

  const first = await api("GET", "/api/v1/providers?limit=1");
  const second = await api("GET", `/api/v1/providers?limit=1&cursor=${first.body.nextCursor}`);
  expect([first.body.data, second.body]).toMatchObject([
    [put.body],
    { data: [{ key: "relay" }], nextCursor: null },
  ]);
  const rows = await ctx.db.query(
    sql`select encode(sealed_config, 'escape') as config from belfry.providers`,
  );
  expect(JSON.stringify([first.body, second.body, rows])).not.toMatch(/re_secret|hunter2/);

  expect((await api("DELETE", "/api/v1/providers/main")).status).toBe(204);
  expect((await api("GET", "/api/v1/providers/main")).status).toBe(404);
  expect((await api("DELETE", "/api/v1/providers/inbox")).status).toBe(404);
  expect((await api("PUT", "/api/v1/providers/inbox", { type: "resend", config: resend })).status).toBe(422);
});

it("keeps a secret that an update leaves out, and its row unless the type changes", async () => {
  const ctx = await testContext();
  await putProvider(ctx, { key: "main", type: "resend", config: resend });
  const before = await findProvider(ctx.db, "main");
  await putProvider(ctx, {
    key: "main",
    type: "resend",
    config: { ...resend, apiKey: undefined, from: "b@shop.example" },
  });
  const after = await findProvider(ctx.db, "main");
  expect(openConfig(ctx, after)).toMatchObject({ apiKey: "re_secret", from: "b@shop.example" });
  expect(after.id).toBe(before.id);
  expect(after.updatedAt).not.toEqual(before.updatedAt);

  await putProvider(ctx, { key: "main", type: "smtp", config: { ...smtp, password: "p" } });
  expect((await findProvider(ctx.db, "main")).id).not.toBe(before.id);
});

it("lets a provider be set up again after BELFRY_SECRET was lost", async () => {
  const ctx = await testContext();
  await putProvider(ctx, { key: "main", type: "resend", config: resend });
  const later = { ...ctx, secrets: createSecrets("another secret altogether") };
  expect(await getProvider(later, { key: "main" })).toMatchObject({ readable: false, secrets: [] });
  await expect(sendTestMessage(later, { key: "main", to: "ada@example.com" })).rejects.toThrow(
    "Set it up again",
  );
  expect(await putProvider(later, { key: "main", type: "resend", config: resend })).toMatchObject({
    readable: true,
  });
});

it("sends a stored secret to no new place", () => {
  const [relay, api] = [adapterFor("smtp"), adapterFor("resend")];
  const stored = parseConfig(relay, { ...smtp, password: "p" });
  expect(parseConfig(relay, { ...smtp, tls: "required", connections: 5 }, stored).password).toBe("p");
  for (const change of [{ host: "localhost" }, { port: 4298 }, { tls: "none" }, { user: "other" }]) {
    expect(() => parseConfig(relay, { ...smtp, ...change }, stored)).toThrow(
      "config.password: Give it again",
    );
  }
  expect(parseConfig(relay, { ...smtp, user: undefined }, stored).password).toBeUndefined();

  const keys = parseConfig(api, { ...resend, webhookSecret: "whsec_c2VjcmV0" });
  expect(() => parseConfig(api, { from: resend.from, baseUrl: "http://127.0.0.1:4298" }, keys)).toThrow(
    "config.apiKey",
  );
  expect(() => parseConfig(api, { ...resend, baseUrl: "http://127.0.0.1:4298" }, keys)).toThrow(
    "config.webhookSecret: Give it again",
  );
  const cleared = parseConfig(
    api,
    { from: resend.from, baseUrl: `${resend.baseUrl}/`, webhookSecret: null },
    keys,
  );
  expect([cleared.apiKey, cleared.webhookSecret]).toEqual(["re_secret", undefined]);
});

it.each([
  ["smtp", { ...smtp, password: "p", host: "smtp://example.com:25" }, "config.host"],
  ["smtp", { ...smtp, password: "p", port: "many" }, "config.port"],
  ["smtp", { ...smtp, password: "p", from: "Shop" }, "config.from"],
  ["smtp", { ...smtp, pass: "p" }, "config.pass"],
  ["resend", { ...resend, apiKey: "re_a\nb" }, "config.apiKey"],
  ["resend", { ...resend, baseUrl: "ftp://127.0.0.1" }, "config.baseUrl"],
  ["resend", { ...resend, baseUrl: "http://user:password@127.0.0.1" }, "config.baseUrl"],
  ["twilio", twilio, "config.from"],
  ["twilio", { ...twilio, from: "07700 900123" }, "config.from"],
  [
    "fcm",
    { serviceAccount: '{"project_id": "a", "client_email": "b", "private_key": "c"}' },
    "config.serviceAccount",
  ],
])("names the field at fault in a config for %s: %j", (type, config, field) => {
  expect(() => parseConfig(adapterFor(type), config)).toThrow(`${field}:`);
});

it("sends a test and reports the provider's own answer", async () => {
  const ctx = await testContext();
  const relay = await started(startSmtp());
  await putProvider(ctx, { key: "relay", ...relay.providerBody() });
  const test = (to: string): ReturnType<typeof sendTestMessage> => sendTestMessage(ctx, { key: "relay", to });

  const accepted = await test(" Ada@Example.com");
  expect(relay.received).toMatchObject([{ to: "ada@example.com", id: accepted.providerMessageId }]);
  relay.behave({ action: "refuseRecipient" });
  expect(await test("ada@example.com")).toMatchObject({
    outcome: "misconfigured",
    detail: "554 5.7.1 Relay access denied",
  });
  await expect(test("ada")).rejects.toMatchObject({ details: [{ field: "to" }] });
  await suppress(ctx, ctx.db, [{ channel: "email", address: "ada@example.com", reason: "manual" }], "api");
  await expect(test("ada@example.com")).rejects.toMatchObject({ code: "conflict" });
  expect(relay.requests).toHaveLength(2);
});

it("discards only the secrets that a change would send elsewhere, and keeps a DKIM key through any", () => {
  const relay = adapterFor("smtp");
  const mailbox = { imapHost: "imap.example.com", imapUser: "bounces" };
  const given = { ...smtp, ...mailbox, dkimSelector: " Belfry._domainkey.shop.example" };
  const stored = parseConfig(relay, { ...given, password: "p", imapPassword: "i" });
  expect(relay.dkimRecord?.(stored)?.name).toBe("belfry._domainkey.shop.example");
  expect(parseConfig(relay, { ...given, port: 25, password: "q" }, stored)).toEqual({
    ...stored,
    port: 25,
    password: "q",
  });
  expect(() => parseConfig(relay, { ...given, imapHost: "evil.example" }, stored)).toThrow(
    /imapHost has changed/,
  );

  const pkcs1 = createPrivateKey(stored.dkimPrivateKey as string).export({ type: "pkcs1", format: "pem" });
  const pasted = parseConfig(relay, { ...given, dkimPrivateKey: JSON.stringify(pkcs1) }, stored);
  expect(relay.dkimRecord?.(pasted)).toEqual(relay.dkimRecord?.(stored));
  expect(() => parseConfig(relay, { ...given, dkimPrivateKey: "not a key" }, stored)).toThrow(
    /RSA private key/,
  );
});
