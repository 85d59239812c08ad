import { expect, it, onTestFinished } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { alertsOf, openShop, person, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { readOutage } from "#server/platform/runtime/readiness.ts";
import { administer, anotherProcess } from "#server/platform/runtime/testing.ts";
import type { TestResponse } from "#server/testing.ts";
import { updateAlerts } from "./alerts.ts";
import { announceAlerts } from "./announce.ts";
import { databaseWatch } from "./database-alert.ts";

const [web, worker] = [databaseWatch("web"), databaseWatch("worker")];

/** Runs each process's watch before the trouble, and returns what runs them again. */
async function watching(shop: Shop): Promise<() => Promise<unknown>> {
  const other = anotherProcess(shop.ctx);
  const watch = (): Promise<unknown> => Promise.allSettled([web.run(shop.ctx), worker.run(other)]);
  onTestFinished(() => Promise.all([web.stop?.(shop.ctx), worker.stop?.(other)]).then(() => {}));
  await watch();
  return watch;
}

const order = { template: "order", to: person(1), channels: ["email"] };
const send = (shop: Shop): Promise<TestResponse> => shop.request("POST", "/api/v1/notifications", order);

/** Changes the database for new sessions, and ends the present ones. */
async function alter({ ctx }: Shop, change: string): Promise<void> {
  const url = ctx.config.databaseUrl;
  const name = new URL(url).pathname.slice(1);
  await administer(url, `alter database ${name} ${change}`);
  await administer(
    url,
    `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`,
  );
}

const ofDatabase = <Alert extends { kind: string }>(alerts: Alert[]): Alert[] =>
  alerts.filter(({ kind }) => kind === "database_unavailable");

it("names a full disk, alerts without writing, and carries on when there is room", async () => {
  const shop = await openShop({ config: { logLevel: "silent" } });
  const { ctx } = shop;
  const smtp = await shop.provider("mail", startSmtp);
  const told = await alertsOf(shop);
  await shop.api("PATCH", "/settings", { alerts: { email: "ops@example.com" } });
  const watch = await watching(shop);
  await ctx.pool.query(`
    create function fail() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger fail before insert on belfry.notifications execute function fail();
    create trigger fail before insert or update on belfry.alerts execute function fail();
    create function fail_to_create() returns event_trigger language plpgsql as $$ begin raise disk_full; end $$;
    create event trigger fail on ddl_command_start when tag in ('CREATE TABLE AS') execute function fail_to_create()`);

  const refused = await send(shop);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "5"]);
  expect(refused.body.error.message).toContain("disk is full");
  await watch();
  await watch();
  expect(told).toMatchObject([{ type: "alert.opened", text: expect.stringContaining("disk is full") }]);
  expect(smtp.received.map(({ to }) => to)).toEqual(["ops@example.com"]);
  expect((await shop.api("GET", "/alerts?state=open")).data).toEqual([told[0].alert]);
  // Long after the last refused send, it still finds no room.
  ctx.pool.failedAt.set("full", -Infinity);
  expect(await readOutage(ctx)).toBe("full");

  await ctx.pool.query("drop function fail, fail_to_create cascade");
  ctx.pool.failedAt.set("full", -Infinity);
  expect(await readOutage(ctx)).toBeUndefined();
  expect((await send(shop)).status).toBe(202);
  await watch();
  await runUntilIdle(ctx);
  expect(smtp.received.at(-1)?.to).toBe(person(1).email);
  expect(ofDatabase((await shop.api("GET", "/alerts?state=resolved")).data)).toHaveLength(1);

  ctx.clock.advance({ minutes: 6 });
  await updateAlerts(ctx);
  await announceAlerts(ctx);
  const { id } = told[0].alert;
  expect(told.filter(({ alert }) => alert.id === id).map(({ type }) => type)).toEqual([
    "alert.opened",
    "alert.resolved",
  ]);
});

it("alerts once from several processes about a read-only database, and leaves its sessions when it is writable", async () => {
  const shop = await openShop({ config: { logLevel: "silent" } });
  const { ctx } = shop;
  const told = await alertsOf(shop);
  const watch = await watching(shop);
  await alter(shop, "set default_transaction_read_only = on");
  await expect.poll(() => readOutage(ctx)).toBe("read_only");
  expect((await send(shop)).body.error.message).toContain("read-only");
  await watch();
  expect(told).toEqual([]);
  ctx.clock.advance({ seconds: 6 });
  await watch();
  await watch();
  expect(told).toMatchObject([
    { alert: { kind: "database_unavailable", message: expect.stringContaining("read-only") } },
  ]);

  const url = ctx.config.databaseUrl;
  await administer(
    url,
    `alter database ${new URL(url).pathname.slice(1)} reset default_transaction_read_only`,
  );
  await expect.poll(async () => (await send(shop)).status).toBe(202);
});

it("alerts about a database that stays away, but not about one that restarts or comes and goes", async () => {
  const shop = await openShop({ config: { logLevel: "silent" } });
  const told = await alertsOf(shop);
  const watch = await watching(shop);
  async function beAway(seconds: number): Promise<void> {
    await alter(shop, "allow_connections false");
    await watch();
    shop.ctx.clock.advance({ seconds });
    await watch();
    await alter(shop, "allow_connections true");
    await watch();
  }
  await beAway(20);
  expect(told).toEqual([]);
  await beAway(40);
  await beAway(40);
  expect(told).toMatchObject([{ text: expect.stringContaining("cannot be reached") }]);
  expect((await shop.api("GET", "/alerts")).data).toMatchObject([
    { id: told[0].alert.id, resolvedAt: expect.any(String) },
  ]);
});
