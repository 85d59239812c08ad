import { expect, it, onTestFinished } from "vitest";
import { query, scratchDatabase } from "#e2e/postgres.ts";
import { reservePort } from "#e2e/reserve-port.ts";
import { type SilentProxy, startSilentProxy } from "#e2e/silent-proxy.ts";
import { outageOf } from "../outage.ts";
import { createDatabase, type Database, sql } from "../sql.ts";
import { openConnection } from "./open.ts";
import { Pool } from "./pool.ts";

interface Rig {
  url: string;
  proxy: SilentProxy;
  pool: Pool;
  db: Database;
}

const failureOf = (work: Promise<unknown>): Promise<unknown> => work.then(() => "none", outageOf);
const times = <Result>(count: number, work: () => Promise<Result>): Promise<Result[]> =>
  Promise.all(Array.from({ length: count }, work));

async function rig(onFinished: typeof onTestFinished, connections = 4): Promise<Rig> {
  const scratch = await scratchDatabase();
  await query(scratch.url, "create table counter as select 0 as n");
  const proxy = await startSilentProxy(scratch.url);
  const pool = new Pool(`${proxy.url}?sslmode=disable`, { max: 8, settings: {} });
  onFinished(async () => {
    await Promise.all([pool.ending || pool.end(), proxy.close()]);
    await scratch.remove();
  });
  await times(connections, () => pool.query("select pg_sleep(0.05)"));
  return { url: scratch.url, proxy, pool, db: createDatabase(pool) };
}

async function sessions(url: string): Promise<number> {
  return (
    await query(
      url,
      "select from pg_stat_activity where datname = current_database() and application_name = 'belfry'",
    )
  ).length;
}

it.concurrent(
  "fails a statement on a silent connection, and closes the idle ones that were cut with it",
  async (test) => {
    const { url, proxy, db, pool } = await rig(test.onTestFinished);
    expect(proxy.silence()).toBe(4);
    expect(await failureOf(db.query(sql`select`))).toBe("unreachable");
    await test.expect.poll(() => pool.totalCount).toBe(0);
    await test.expect.poll(() => sessions(url)).toBe(0);
    expect(await times(4, () => failureOf(db.query(sql`select`)))).toEqual(["none", "none", "none", "none"]);
  },
);

it.concurrent(
  "frees the locks of a cut transaction, and spares the statement that waits for them",
  async (test) => {
    const { proxy, db } = await rig(test.onTestFinished);
    const cut = proxy.silenceAt(/commit/);
    const lost = failureOf(db.transaction((tx) => tx.query(sql`update counter set n = n + 10`)));
    await cut;
    expect(await db.query(sql`update counter set n = n + 1 returning n`)).toEqual([{ n: 1 }]);
    expect(await lost).toBe("unreachable");
  },
);

it.concurrent(
  "gives up while new connections are silent too, and ends the far end once they work",
  async (test) => {
    const { url, proxy, db } = await rig(test.onTestFinished, 1);
    const cut = proxy.silenceAt(/commit/);
    proxy.silenceNew(true);
    const lost = failureOf(db.transaction((tx) => tx.query(sql`update counter set n = n + 10`)));
    await cut;
    expect(await Promise.all([lost, failureOf(db.query(sql`select`))])).toEqual([
      "unreachable",
      "unreachable",
    ]);
    await expect(db.query(sql`select`)).rejects.toThrow("The database does not answer.");
    proxy.silenceNew(false);
    expect(await db.query(sql`update counter set n = n + 1 returning n`)).toEqual([{ n: 1 }]);
    await test.expect.poll(() => sessions(url)).toBe(1);
  },
);

it.concurrent("notices that a connection which only listens has gone silent", async (test) => {
  const { proxy, pool } = await rig(test.onTestFinished, 1);
  const listener = await pool.connect();
  await listener.query("listen news");
  proxy.silence();
  const error = await new Promise((resolve) => listener.once("error", resolve));
  listener.release();
  expect(outageOf(error)).toBe("unreachable");
});

it.concurrent(
  "lets a statement be long, alone on its connection or where no new one can be made",
  async (test) => {
    const { url, proxy, pool } = await rig(test.onTestFinished, 2);
    proxy.silenceNew(true);
    const alone = await openConnection(url);
    const long = "select pg_sleep(11.5)";
    expect(await Promise.all([alone.query(long), pool.query(long)].map(failureOf))).toEqual(["none", "none"]);
    await alone.end();
  },
);

it.concurrent("ends, although its goodbyes are never answered", async (test) => {
  const { proxy, pool } = await rig(test.onTestFinished);
  const held = await pool.connect();
  proxy.silence();
  const ended = pool.end();
  held.release();
  await ended;
  expect(pool.ended).toBe(true);
});

it("makes do with the connections that it is allowed", async () => {
  const { url } = await rig(onTestFinished, 0);
  const name = new URL(url).pathname.slice(1);
  await query(url, `create role ${name} login password 'secret' connection limit 3`);
  const pool = new Pool(Object.assign(new URL(url), { username: name, password: "secret" }).href, {
    max: 16,
  });
  await pool.query("select");
  const failures = await times(30, () => failureOf(pool.query("select pg_sleep(0.02)")));
  await pool.end();
  await query(url, `drop role ${name}`);
  expect(new Set(failures)).toEqual(new Set(["none"]));
});

it("goes beyond its limit rather than let work that needs a second connection wait for ever", async () => {
  const { url } = await rig(onTestFinished, 0);
  const pool = new Pool(`${url}?connection_limit=5`, { max: 16 });
  const held = await times(5, () => pool.connect());
  await times(5, () => pool.query("select"));
  for (const client of held) client.release();
  await expect.poll(() => pool.totalCount).toBe(5);
  await pool.end();
});

it("blames the first failure of a transaction, whichever of its statements reports it", async () => {
  const { db } = await rig(onTestFinished, 0);
  const failures = db.transaction((tx) => {
    const statements = [sql`do $$ begin raise disk_full; end $$`, sql`select`];
    return Promise.all(statements.map((statement) => failureOf(tx.query(statement))));
  });
  expect(await failures).toEqual(["full", "full"]);
});

it("blames a full disk for a server that has stopped, where it can see that disk", async () => {
  const pool = new Pool(`postgres://belfry@127.0.0.1:${await reservePort()}/belfry`, { max: 1 });
  expect(await failureOf(pool.query("select"))).toBe("unreachable");
  pool.isDiskFull = () => true;
  expect(await failureOf(pool.query("select"))).toBe("full");
  await pool.end();
});
