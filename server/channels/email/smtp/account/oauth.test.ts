import { symbols } from "pino";
import { describe, expect, it } from "vitest";
import { startImap } from "#e2e/emulators/imap.ts";
import { type OauthEmulator, startOauth } from "#e2e/emulators/oauth.ts";
import { type SmtpEmulator, startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { testWorker } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { parseConfig } from "../../../adapter/config.ts";
import { started } from "../../../testing.ts";
import { adapter } from "../adapter.ts";
import { readReportMailboxes } from "#server/providers/reports/mailboxes.ts";
import { tokenUrlOf } from "./oauth-fields.ts";
import { statusReport } from "../testing.ts";

interface World {
  shop: Shop;
  oauth: OauthEmulator;
  smtp: SmtpEmulator;
  configure(changes?: object): Promise<unknown>;
  test(): Promise<{ outcome: string; detail: string }>;
  /** Fails if a secret or a token is in this, or in the log. */
  expectNoSecret(shown: unknown): void;
}

async function setUp(
  vendor: OauthEmulator["vendor"],
  grant: Parameters<OauthEmulator["configFor"]>[0],
  allowedNetworks = ["127.0.0.1"],
): Promise<World> {
  const logged: string[] = [];
  const shop = await openShop({ config: { allowedNetworks, logLevel: "trace" } });
  Reflect.set(shop.ctx.log, symbols.streamSym, { write: (line: string) => logged.push(line) });
  const oauth = await started(startOauth(vendor, () => shop.ctx.clock.now()));
  const smtp = await started(startSmtp({ oauth }));
  const configure: World["configure"] = (changes) =>
    shop.api("PUT", "/providers/main", smtp.providerBody({ ...oauth.configFor(grant), ...changes }));
  await configure();
  return {
    shop,
    oauth,
    smtp,
    configure,
    test: () => shop.api("POST", "/providers/main/test", { to: "ada@example.com" }),
    expectNoSecret(shown) {
      const text = JSON.stringify([shown, logged]);
      const decoded = text.match(/[\w+/]{40,}/g)?.map((word) => Buffer.from(word, "base64").toString());
      const tokens = [...oauth.issued.access, ...oauth.issued.refresh].map((token) => token.slice(3, 25));
      const secrets = ["secret/0123", "secret%2F0123", ...tokens];
      expect(secrets.filter((secret) => `${text} ${decoded?.join()}`.includes(secret))).toEqual([]);
    },
  };
}

describe.each([
  ["microsoft", "client_credentials"],
  ["microsoft", "refresh_token"],
  ["google", "refresh_token"],
] as const)("%s, with %s", (vendor, grant) => {
  it("keeps one token for all mail, and renews it before it ends and when it is refused", async () => {
    const { shop, oauth, smtp, test, expectNoSecret } = await setUp(vendor, grant);
    const worker = await testWorker(shop.ctx);
    const send = async (count: number): Promise<void> => {
      for (const n of range(count)) await shop.send(person(n));
      await worker.drain();
    };
    await send(10);
    expect(await test()).toMatchObject({ outcome: "accepted" });
    expect(oauth.issued.access).toHaveLength(1);

    shop.ctx.clock.advance({ minutes: 56 });
    await test();
    expect(oauth.issued.access).toHaveLength(2);
    // The worker's connections are still open, under a token that no longer works.
    oauth.revokeAccessTokens();
    await send(10);
    expect(oauth.issued.access).toHaveLength(3);
    expect(await shop.totals()).toEqual({ sent: 20 });
    expect(smtp.received).toHaveLength(22);
    expectNoSecret([
      await shop.api("GET", "/providers"),
      await shop.ctx.db.query(sql`select * from belfry.audit_log`),
    ]);
  });

  it("reads the bounce mailbox with the same token", async () => {
    const { shop, oauth, smtp, configure, expectNoSecret } = await setUp(vendor, grant);
    const imap = await started(startImap(oauth));
    const mailbox = { ...imap.config, imapPassword: undefined, imapUser: oauth.mailbox };
    await configure(mailbox);
    const id = await shop.send(person(1));
    await (await testWorker(shop.ctx)).drain();
    await readReportMailboxes(shop.ctx);
    expect(oauth.issued.access).toHaveLength(1);

    oauth.revokeAccessTokens();
    imap.add(
      statusReport({ returned: smtp.received[0]?.raw }, { recipient: person(1).email, status: "5.1.1" }),
    );
    shop.ctx.clock.advance({ minutes: 1 });
    await readReportMailboxes(shop.ctx);
    await (await testWorker(shop.ctx)).drain();
    expect(await shop.delivery(id)).toMatchObject({ state: "bounced" });

    await configure({ ...mailbox, imapUser: "other@shop.example" });
    await readReportMailboxes(shop.ctx);
    const provider = await shop.api("GET", "/providers/main");
    expect(provider.mailbox.error).toMatch(/token was issued, but the server refused it.*IMAP is turned on/);
    expectNoSecret(provider);
  });

  it("says in the test whether the secret or the mailbox was refused", async () => {
    const { configure, test, expectNoSecret } = await setUp(vendor, grant);
    await configure({ oauthClientSecret: "wrong+secret/0123" });
    const secret = await test();
    expect(secret).toMatchObject({
      outcome: "misconfigured",
      detail: expect.stringMatching(/401 invalid_client/),
    });
    await configure({ user: "other@shop.example" });
    const mailbox = await test();
    expect(mailbox).toMatchObject({
      outcome: "misconfigured",
      detail: expect.stringMatching(/token was issued, but the server refused it.* 535/),
    });
    expectNoSecret([secret, mailbox]);
  });
});

it("outlives the 90 days of Microsoft's first refresh token, through a change of settings", async () => {
  const { shop, configure, test } = await setUp("microsoft", "refresh_token");
  for (const connections of [1, 2, 3]) {
    expect(await test()).toMatchObject({ outcome: "accepted" });
    shop.ctx.clock.advance({ days: 40 });
    expect(await test()).toMatchObject({ outcome: "accepted" });
    await configure({ connections, oauthRefreshToken: undefined });
  }
  shop.ctx.clock.advance({ days: 91 });
  expect(await test()).toMatchObject({
    outcome: "misconfigured",
    detail: expect.stringMatching(/invalid_grant/),
  });
});

it("uses a token to its end while the token service is down, and then waits", async () => {
  const { shop, oauth, test } = await setUp("microsoft", "client_credentials");
  await test();
  await oauth.goOffline();
  shop.ctx.clock.advance({ minutes: 57 });
  expect(await test()).toMatchObject({ outcome: "accepted" });
  shop.ctx.clock.advance({ minutes: 3 });
  expect(await test()).toMatchObject({ outcome: "transient" });
});

it("asks no token address on a private network unless the operator allows it", async () => {
  const { oauth, test } = await setUp("microsoft", "client_credentials", []);
  expect(await test()).toMatchObject({
    outcome: "misconfigured",
    detail: expect.stringContaining("BELFRY_ALLOW_NETWORKS"),
  });
  expect(oauth.issued.access).toEqual([]);
});

describe("the settings", () => {
  const open = {
    host: "smtp.office365.com",
    port: 587,
    from: "hello@shop.example",
    user: "hello@shop.example",
    oauthClientId: "id",
    oauthTenant: "contoso.onmicrosoft.com",
  };
  const whole = { ...open, oauthClientSecret: "secret" };

  it("know both vendors' token addresses", () => {
    expect(tokenUrlOf(open)).toBe(
      "https://login.microsoftonline.com/contoso.onmicrosoft.com/oauth2/v2.0/token",
    );
    expect(tokenUrlOf({ host: "smtp.gmail.com" })).toBe("https://oauth2.googleapis.com/token");
  });

  it.each([
    [{ user: null }, /user: Required with OAuth/],
    [{ password: "old" }, /password: Remove the password/],
    [{ oauthTenant: null }, /oauthTenant: Required for Microsoft 365/],
    [{ oauthTenant: "../evil" }, /oauthTenant: Use the tenant's ID/],
    [{ oauthTenant: null, host: "smtp.gmail.com" }, /oauthRefreshToken: Required for Gmail/],
    [{ oauthClientSecret: null }, /oauthClientSecret: Required without a refresh token/],
    [{ oauthClientId: null }, /oauthClientId: Required/],
    [{ oauthTokenUrl: "http://login.example.com/token" }, /oauthTokenUrl: Use an https address/],
  ])("refuse %j", (changes, message) => {
    expect(() => parseConfig(adapter, { ...whole, ...changes })).toThrow(message);
  });

  it.each([
    { host: "smtp.other.example" },
    { tls: "none" },
    { user: "boss@shop.example" },
    { imapHost: "imap.other.example", imapUser: "hello@shop.example" },
    { oauthTokenUrl: "https://login.other.example/token" },
  ])("want the secret again after %j, which would send it or its tokens elsewhere", (changes) => {
    const stored = parseConfig(adapter, whole);
    expect(parseConfig(adapter, open, stored)).toEqual(stored);
    expect(() => parseConfig(adapter, { ...open, ...changes }, stored)).toThrow(/Give it again/);
  });
});
