import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import pg from "pg";
import { describe, expect, inject, it, onTestFinished } from "vitest";
import { startSilentProxy } from "#e2e/silent-proxy.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { administer, testContext, withDatabase } from "#server/platform/runtime/testing.ts";
import { drainOutbox } from "./take.ts";
import { relayOutboxes, unreadableOutboxes } from "./relay.ts";

const notify = `select belfry.notify(template => 'order', recipient => 'u_1', data => $1, idempotency_key => $2,
  options => '{"channels": ["email"]}')`;

const relayTable = readFileSync(new URL("../../../prisma/relay-outbox.sql", import.meta.url), "utf8");

function uniqueName(): string {
  return `app_${randomUUID().replaceAll("-", "")}`;
}

async function applicationDatabase(): Promise<string> {
  const server = inject("templateDatabaseUrl");
  const name = uniqueName();
  await administer(server, `create database ${name}`);
  onTestFinished(() => administer(server, `drop database ${name} with (force)`));
  return withDatabase(server, name);
}

async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

it("sends what commits, however late, and nothing that rolls back, for a role that may do nothing else", async () => {
  const role = uniqueName();
  onTestFinished(() => administer(inject("templateDatabaseUrl"), `drop role ${role}`));
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.ctx.pool.query(`create role ${role}; grant usage on schema belfry to ${role}`);
  const [early, late] = [
    await connect(shop.ctx.config.databaseUrl),
    await connect(shop.ctx.config.databaseUrl),
  ];
  for (const client of [early, late]) await client.query(`set role ${role}`);
  await expect(early.query(notify, [{}, null])).rejects.toThrow("permission denied");
  await shop.ctx.pool.query(`grant execute on function belfry.notify to ${role}`);
  for (const statement of [
    "select from belfry.outbox",
    "select from belfry.recipients",
    "select belfry.wake('critical', 'sms', null)",
  ]) {
    await expect(early.query(statement)).rejects.toThrow("permission denied");
  }

  await late.query("begin");
  await late.query(notify, [{ n: "late" }, null]);
  await early.query("begin");
  await early.query(notify, [{ n: "undone" }, null]);
  await early.query("rollback");
  for (const n of ["once", "once"]) await early.query(notify, [{ n }, "shipped-1"]);
  await runUntilIdle(shop.ctx);
  await late.query("commit");
  await Promise.all(range(3).map(() => drainOutbox(shop.ctx)));
  await runUntilIdle(shop.ctx);

  const { data } = await shop.api("GET", "/notifications");
  expect(data).toMatchObject([{ data: { n: "late" } }, { data: { n: "once" }, source: "outbox" }]);
  expect(await shop.totals()).toEqual({ sent: 2 });
});

it("turns each mistake into a visible failed notification, and never into an error", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", person(1));
  const mistakes = [
    [`'odrer', 'u_1', '{"code": "s3cr3t"}'`, 'no published template "odrer"'],
    [`'order', 'nobody'`, 'no recipient "nobody"'],
    [`null, null, null, null, null`, "template: Required"],
    [`'otp', 'u_1'`, "needs data.code"],
    [`'order', 'u_1', '[1]'`, "data:"],
    [`'order', 'u_1', options => '"soon"'`, "options: Must be"],
    [`'order', 'u_1', options => '{"sendAt": "tomorrow"}'`, "sendAt:"],
    [`'order', 'u_1', options => '{"expiresAt": "0000-01-01T00:00:00Z"}'`, "expiresAt:"],
    [`'order', 'u_1', idempotency_key => repeat('k', 9000)`, "idempotency_key:"],
  ];
  const calls = [
    ...mistakes.map(([given]) => given),
    `'order', options => '{"to": {"email": "guest@example.com"}}'`,
  ];
  await shop.ctx.pool.query(calls.map((given) => `select belfry.notify(${given})`).join(";"));
  await drainOutbox(shop.ctx);
  await runUntilIdle(shop.ctx);

  const failed = (await shop.api("GET", "/notifications?state=failed")).data.toReversed();
  expect(failed).toMatchObject(mistakes.map(([, error]) => ({ error: expect.stringContaining(error!) })));
  expect(failed[0]).toMatchObject({ template: "odrer", recipientId: "u_1", data: { code: "••••••" } });
  expect(await shop.deliveries("state=sent")).toMatchObject([{ address: "guest@example.com" }]);
  expect((await shop.api("GET", "/alerts")).data).toMatchObject([{ kind: "failed_notifications" }]);
  expect(await shop.api("POST", "/notifications/dismiss", { upTo: failed[1].id })).toEqual({ dismissed: 2 });
  expect(await shop.api("POST", "/notifications/dismiss")).toEqual({ dismissed: mistakes.length - 2 });
});

it("lets a code expire that waited in the outbox while Belfry was down", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.ctx.pool
    .query(`select belfry.notify('otp', 'u_1', '{"code": "1"}', options => '{"channels": ["sms"]}');
    update belfry.outbox set created_at = now() - interval '11 minutes'`);
  await runUntilIdle(shop.ctx);
  expect(await shop.deliveries()).toMatchObject([{ state: "failed", reason: "expired" }]);
});

it("takes a code ahead of a backlog, and the rest in order", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", person(1));
  await shop.ctx.pool.query(`
    select belfry.notify('news', 'u_1', jsonb_build_object('n', n)) from generate_series(0, 699) n;
    select belfry.notify('order', options => '{"to": {"id": "u_2", "email": "new@example.com"}}');
    select belfry.notify('otp', 'u_2', '{"code": "1"}');
    select belfry.notify('order', options => '{"lane": "critical", "to": {"email": "guest@example.com"}}')`);
  await drainOutbox(shop.ctx);
  const { rows } = await shop.ctx.pool.query("select lane, data from belfry.notifications order by id");
  expect(rows.splice(300, 3).map((row) => row.lane)).toEqual(["standard", "critical", "critical"]);
  expect(rows.map((row) => row.data.n)).toEqual(range(700));
});

it("alerts on an application's outbox that it may read but not empty", async () => {
  const url = await applicationDatabase();
  await administer(url, relayTable);
  const readOnly = `${url}?options=-c+default_transaction_read_only%3Don`;
  const shop = await openShop({ config: { outboxUrls: [readOnly], logLevel: "silent" } });
  await runUntilIdle(shop.ctx);
  expect((await shop.api("GET", "/alerts")).data).toMatchObject([{ kind: "outbox_unreadable" }]);
});

it("relays each row once through a connection that goes silent at its commit", async () => {
  const url = await applicationDatabase();
  const app = await connect(url);
  await app.query(relayTable);
  const proxy = await startSilentProxy(url);
  onTestFinished(() => proxy.close());
  const shop = await openShop({
    config: { outboxUrls: [`${proxy.url}?sslmode=disable`], logLevel: "silent" },
  });
  await shop.api("PUT", "/recipients/u_1", person(1));
  await app.query(notify, [{ n: 1 }, null]);
  await Promise.all([proxy.silenceAt(/commit/), relayOutboxes(shop.ctx)]);

  shop.ctx.clock.advance({ seconds: 10 });
  await relayOutboxes(shop.ctx);
  expect((await app.query("select from belfry.relay_outbox")).rowCount).toBe(0);
  expect((await shop.ctx.pool.query("select from belfry.notifications")).rowCount).toBe(1);
});

it("takes an application's database that is named by its socket's folder", async () => {
  const outboxUrls = ["postgres://shop:hunter2@/shop?host=/no/such/folder&port=5432"];
  expect(await unreadableOutboxes(await testContext({ config: { outboxUrls } }))).toMatchObject([
    { name: "/no/such/folder:5432/shop" },
  ]);
});

it("relays each row of an application's own database exactly once", async () => {
  const url = await applicationDatabase();
  const shop = await openShop({ config: { outboxUrls: [url], logLevel: "silent" } });
  await shop.api("PUT", "/recipients/u_1", person(1));
  await runUntilIdle(shop.ctx);
  expect((await shop.api("GET", "/alerts")).data).toMatchObject([{ kind: "outbox_unreadable" }]);

  const [app, late] = [await connect(url), await connect(url)];
  await app.query(relayTable);
  // The application's database refuses the first commit of the deletion, as if it had crashed just then.
  await app.query(`create function refuse() returns trigger language plpgsql as $$ begin raise 'crash'; end $$;
    create constraint trigger refuse after delete on belfry.relay_outbox initially deferred for each row execute function refuse()`);
  await late.query("begin");
  await late.query(notify, [{ n: "late" }, null]);
  for (const n of range(5)) await app.query(notify, [{ n }, null]);

  shop.ctx.clock.advance({ seconds: 10 });
  await relayOutboxes(shop.ctx);
  expect((await app.query("select from belfry.relay_outbox")).rowCount).toBe(5);
  expect((await shop.api("GET", "/notifications")).data).toHaveLength(5);

  await late.query("commit");
  await app.query("drop trigger refuse on belfry.relay_outbox");
  shop.ctx.clock.advance({ seconds: 10 });
  await relayOutboxes(shop.ctx);
  expect((await app.query("select from belfry.relay_outbox")).rowCount).toBe(0);
  expect((await shop.api("GET", "/notifications")).data).toHaveLength(6);

  await app.query(`select belfry.notify('news', 'u_1') from generate_series(1, 400);
    select belfry.notify('otp', null, '{"code": "1"}', options => '{"to": {"email": "guest@example.com"}}')`);
  await relayOutboxes(shop.ctx);
  const { data } = await shop.api("GET", "/notifications?limit=1000");
  expect([data.length, data[100].template]).toEqual([407, "otp"]);
});

describe.each([
  ["Belfry's own outbox", drainOutbox],
  ["a relayed outbox", relayOutboxes],
])("large rows in %s", (_, move) => {
  const attached = (content: string): object => ({
    email: { attachments: [{ filename: "scan.pdf", content }] },
  });
  const medium = attached(randomBytes(300_000).toString("base64"));
  const large = attached(randomBytes(1_800_000).toString("base64"));

  async function open(): Promise<{
    shop: Shop;
    write: (name: string, to: unknown, more?: object) => Promise<unknown>;
    /** The names of the rows that have become notifications, in order. */
    moved: () => Promise<string[]>;
  }> {
    const outboxUrls = move === relayOutboxes ? [await applicationDatabase()] : [];
    const shop = await openShop({ config: { outboxUrls } });
    const app = await connect(outboxUrls[0] ?? shop.ctx.config.databaseUrl);
    if (outboxUrls.length > 0) await app.query(relayTable);
    await shop.api("PUT", "/recipients/u_1", person(1));
    return {
      shop,
      write: (name, to, more) =>
        app.query("select belfry.notify('order', null, '{}', $1, $2)", [
          name,
          { to, channels: ["email"], ...more },
        ]),
      async moved() {
        const { data } = await shop.api("GET", "/notifications");
        return (data as { idempotencyKey: string; error: string | null }[])
          .map(({ idempotencyKey, error }) => (error ? `${idempotencyKey}: ${error}` : idempotencyKey))
          .toReversed();
      },
    };
  }

  it("let smaller ones pass, and go a few to a commit", async () => {
    const { shop, write, moved } = await open();
    for (const name of ["a", "b", "c"]) await write(name, person(1), large);
    await write("zeros", "u_1", attached("A".repeat(3_000_000)));
    await write("receipt", person(1), medium);
    await write("code", "u_1");
    await move(shop.ctx, "small");
    expect(await moved()).toEqual(["code"]);
    await move(shop.ctx, "medium");
    await move(shop.ctx, "large", AbortSignal.abort());
    expect(await moved()).toEqual(["code", "receipt", "a", "b"]);
    await move(shop.ctx, "large");
    expect(await moved()).toEqual(["code", "receipt", "a", "b", "c", "zeros"]);
  });

  it("keep their order with rows whose recipient they create or change, or that create theirs", async () => {
    const { shop, write, moved } = await open();
    await write("creates u_2", person(2));
    await write("needs u_2", "u_2", large);
    await write("creates u_3", person(3), large);
    await write("older address", { id: "u_1", email: "older@example.com" }, large);
    await write("needs u_3", "u_3");
    await write("newer address", { id: "u_1", email: "newer@example.com" });
    await write("a guest", { email: "guest@example.com" });
    await move(shop.ctx, "large");
    expect(await moved()).toEqual([]);
    await move(shop.ctx, "small");
    expect(await moved()).toEqual(["creates u_2", "a guest"]);
    await move(shop.ctx, "large");
    await move(shop.ctx, "small");
    expect((await moved()).slice(2)).toEqual([
      "needs u_2",
      "creates u_3",
      "older address",
      "needs u_3",
      "newer address",
    ]);
    expect(await shop.api("GET", "/recipients/u_1")).toMatchObject({ email: "newer@example.com" });
  });

  it("fail unread when they are over the limit, and stop no other", async () => {
    const { shop, write, moved } = await open();
    await write("huge", "u_1", attached("A".repeat(17 * 2 ** 20)));
    await write("next", "u_1", large);
    await runUntilIdle(shop.ctx);
    expect(await moved()).toEqual(["huge: It is larger than 16 MB.", "next"]);
  });
});
