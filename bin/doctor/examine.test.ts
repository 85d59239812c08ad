import { Resolver } from "node:dns/promises";
import { expect, it, onTestFinished } from "vitest";
import { startDns, type Zone } from "#e2e/emulators/dns.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { getProvider, putProvider } from "#server/providers/setup/providers.ts";
import { started } from "#server/channels/testing.ts";
import { generateKeys } from "#server/channels/push/webpush/vapid.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";
import { examinePublicAddress } from "./dns.ts";
import { examine } from "./examine.ts";

async function resolverFor(zone: Zone): Promise<Resolver> {
  const dns = await startDns(zone);
  onTestFinished(() => dns.close());
  const resolver = new Resolver({ tries: 1, timeout: 20_000 });
  resolver.setServers([dns.address]);
  return resolver;
}

async function resendConfig(domains?: Record<string, boolean>): Promise<Record<string, unknown>> {
  const resend = await started(startResend({ domains }));
  return resend.providerBody({ from: "hi@shop.example", webhookSecret: null }).config;
}

async function linesAbout(ctx: Ctx, topic: RegExp): Promise<string[]> {
  const lines: string[] = [];
  for await (const finding of examine(ctx, await resolverFor({}))) lines.push(finding.join(" "));
  return lines.filter((line) => topic.test(line));
}

it.each<[Record<string, boolean> | undefined, RegExp[]]>([
  [{ "shop.example": false }, [/^ok .* is off for shop\.example/]],
  [{ "shop.example": true }, [/^problem .* is on for shop\.example.*turn it off/]],
  [
    { "a.example": false, "b.example": true, "shop.example": true },
    [/^problem .* is on for shop\.example/, /^warning .* is on for b\.example/],
  ],
  [{ "a.example": false }, [/^warning .*could not check.*not one of this account's domains/]],
  [undefined, [/^warning .*could not check.*this key may only send/]],
])("asks Resend about click tracking, with the domains %j", async (domains, expected) => {
  const ctx = await testContext();
  await putProvider(ctx, { key: "api", type: "resend", config: await resendConfig(domains) });
  expect(await linesAbout(ctx, /click tracking/)).toEqual(
    expected.map((line) => expect.stringMatching(line)),
  );
});

it("reports a saved Web Push contact that Apple refuses, and keeps the keys when it is put right", async () => {
  const ctx = await testContext();
  const save = (): ReturnType<typeof putProvider> =>
    putProvider(ctx, { key: "web", type: "webpush", config: { subject: "ops@example.com" } });
  await save();
  const stored = { subject: "mailto:x@localhost", timeoutSeconds: 15, ...generateKeys() };
  await ctx.db.query(
    sql`update belfry.providers set sealed_config = ${ctx.secrets.seal(stored)} where key = 'web'`,
  );

  expect(await linesAbout(ctx, /"web"/)).toEqual([
    expect.stringMatching(/^problem .*Contact: .*Apple refuses/),
  ]);
  expect(await getProvider(ctx, { key: "web" })).toMatchObject({
    readable: true,
    problems: [expect.stringContaining("Apple refuses")],
  });
  expect(await save()).toMatchObject({ problems: [], config: { publicKey: stored.publicKey } });
});

it("names the messages that routing leaves without a provider", async () => {
  const ctx = await testContext();
  const config = await resendConfig();
  await putProvider(ctx, { key: "api", type: "resend", config, categories: ["marketing", "transactional"] });
  const lines: string[] = [];
  for await (const finding of examine(ctx, await resolverFor({}))) lines.push(finding.join(" "));
  expect(lines.filter((line) => line.includes("provider takes"))).toEqual([
    "warning No email provider takes Security, so such messages wait.",
  ]);
});

it("tells of a stored BELFRY_ALLOW_TO, and how to lift it", async () => {
  const ctx = await testContext();
  await storeAllowList(ctx, ["@team.example"]);
  const lines: string[] = [];
  for await (const finding of examine(ctx, await resolverFor({}))) lines.push(finding.join(" "));
  expect(lines).toContainEqual(expect.stringMatching(/^warning .*only to @team\.example.*allow-everyone/));
});

it("warns of a provider that cannot report its bounces", async () => {
  const ctx = await testContext();
  const config = await resendConfig();
  await putProvider(ctx, { key: "deaf", type: "resend", config });
  await putProvider(ctx, {
    key: "heard",
    type: "resend",
    config: { ...config, webhookSecret: "whsec_ZmFrZWZha2U=" },
  });
  const levels = [];
  for await (const [level, line] of examine(ctx, await resolverFor({}))) {
    if (line.includes("(resend)")) levels.push(`${line.split('"')[1]} ${level}`);
  }
  expect(levels.toSorted()).toEqual(["deaf warning", "heard ok"]);
});

it("checks each sender's SPF, DKIM and DMARC", async () => {
  const ctx = await testContext();
  const zone: Zone = {};
  const resolver = await resolverFor(zone);
  const relay = {
    host: "127.0.0.1",
    port: 2525,
    from: "hi@news.shop.example",
    returnPath: "b@bounces.shop.example",
  };
  const { dkimRecord } = await putProvider(ctx, {
    key: "relay",
    type: "smtp",
    config: { ...relay, dkimSelector: "k1" },
  });
  await putProvider(ctx, {
    key: "api",
    type: "resend",
    config: await resendConfig(),
  });
  const findings = async (): Promise<string[]> => {
    const lines: string[] = [];
    for await (const finding of examine(ctx, resolver)) lines.push(finding.join(" "));
    return lines.filter((line) => /SPF|DKIM|DMARC/.test(line)).map((line) => line.split(/[:,]/)[0] ?? "");
  };

  zone["k1._domainkey.news.shop.example"] = { txt: ["v=DKIM1; p=b2xk"] };
  zone["shop.example"] = { txt: ["v=spf1 -all", "v=spf1 mx -all"] };
  zone["resend._domainkey.shop.example"] = "fails";
  expect(await findings()).toEqual([
    "warning bounces.shop.example has no SPF record",
    "problem The DKIM record at k1._domainkey.news.shop.example holds another key than Belfry signs with",
    "warning news.shop.example has no DMARC record",
    "problem shop.example has several SPF records",
    "warning DKIM for shop.example could not be looked up (ESERVFAIL)",
    "warning shop.example has no DMARC record",
  ]);

  zone[dkimRecord!.name] = { txt: [dkimRecord!.value] };
  zone["shop.example"] = zone["bounces.shop.example"] = { txt: ["site=1", "v=spf1 mx ~all"] };
  zone["resend._domainkey.shop.example"] = { txt: ["p=a2V5"] };
  zone["_dmarc.shop.example"] = { txt: ["v=DMARC1; p=none"] };
  expect((await findings()).map((line) => line.split(" ")[0])).toEqual(Array(6).fill("ok"));
});

it.each([
  ["https://open.example", /^ok/],
  ["http://open.example", /not https/],
  ["https://inside.example", /private address 10\.0\.0\.7/],
  ["https://192.168.1.4", /private address/],
  ["https://nowhere.example", /no address in DNS/],
  ["http://localhost:3000", /only this machine/],
])("judges whether %s is public", async (url, verdict) => {
  const resolver = await resolverFor({
    "open.example": { a: "93.184.215.14" },
    "inside.example": { a: "10.0.0.7" },
  });
  expect((await examinePublicAddress(resolver, url)).join(" ")).toMatch(verdict);
});
