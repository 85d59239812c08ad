import { once } from "node:events";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { getPriority } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { readLockFile } from "#bin/postgres/server.ts";
import { type Belfry, until } from "./belfry.ts";
import { startDns } from "./emulators/dns.ts";
import { scratchFolder } from "./postgres.ts";
import { runBelfry, type Variables } from "./process.ts";
import { reservePort } from "./reserve-port.ts";
import { belfryForTest } from "./testing.ts";

/** Fails unless every line is JSON. */
function messagesIn(output: string): string {
  return output.replaceAll(/.+/g, (line) => JSON.parse(line).msg);
}

/** All that a start which must fail prints. */
async function refusal(args: string[], variables: Variables, read = messagesIn): Promise<string> {
  const dataDir = scratchFolder();
  const belfry = runBelfry(args, {
    PORT: String(await reservePort()),
    BELFRY_DATA_DIR: dataDir,
    ...variables,
  });
  onTestFinished(async () => {
    await belfry.kill();
    rmSync(dataDir, { recursive: true });
  });
  expect(await belfry.ended).toBe(1);
  return read(belfry.output());
}

function workerPids(belfry: Belfry, not: number[] = []): Promise<number[]> {
  return until("two workers are running", async () => {
    const rows = await belfry.sql<{ pid: number }>("select pid from belfry.workers where pid <> all($1)", [
      not,
    ]);
    return rows.length === 2 && rows.map(({ pid }) => pid);
  });
}

describe("a start that cannot work gives one sentence", () => {
  it("for a taken port", async () => {
    const squatter = createServer().listen(0, "127.0.0.1");
    await once(squatter, "listening");
    onTestFinished(() => void squatter.close());
    const { port } = squatter.address() as AddressInfo;
    expect(await refusal([], { PORT: String(port) })).toBe(
      `Port ${port} is already in use: stop what is using it, or choose another with PORT.\n`,
    );
  });

  it("for an unreachable database, without its password", async () => {
    const port = await reservePort();
    expect(await refusal([], { DATABASE_URL: `postgres://shop:hunter2@127.0.0.1:${port}/shop` })).toBe(
      `Belfry cannot connect to the database "shop" at 127.0.0.1:${port} (ECONNREFUSED): check DATABASE_URL, and that Postgres is running.\n`,
    );
  });

  it("for a bad setting, a data folder that cannot be made, or a mistyped word", async () => {
    expect(await refusal([], { PORT: "eighty" })).toBe("PORT must be a whole number from 1 to 65535.\n");
    expect(await refusal([], { BELFRY_DATA_DIR: join(import.meta.filename, "data") })).toMatch(
      /^Belfry cannot keep its data in .*BELFRY_DATA_DIR.*\n$/,
    );
    expect(await refusal(["strat"], {}, String)).toMatch(/^There is no command "strat".*\n$/);
    expect(await refusal(["worker", "--lanes", "fast"], {}, String)).toMatch(
      /^.*critical, standard, promotional\.\n$/,
    );
  });
});

describe("on its own Postgres", () => {
  it("prints its address and a set-up link, shares the database with other commands, and stops on Ctrl-C", async () => {
    const belfry = await belfryForTest({
      args: [],
      database: "own",
      env: { BELFRY_ADMIN_EMAIL: undefined, BELFRY_ADMIN_PASSWORD: undefined },
    });
    await belfry.main.printed(/token=.*\n/);
    expect((await fetch(`${belfry.url}/healthz`)).status).toBe(200);
    expect((await fetch(`${belfry.url}/readyz`)).status).toBe(200);
    expect(statSync(join(belfry.dataDir, "secret")).mode & 0o077).toBe(0);
    expect(
      await belfry.sql(`
        select current_setting('fsync') as fsync, current_setting('listen_addresses') as listens,
          (select bool_and(auth_method = 'scram-sha-256') from pg_hba_file_rules) as passwords, 'É' ilike 'é' as folds`),
    ).toEqual([{ fsync: "on", listens: "127.0.0.1", passwords: true, folds: true }]);
    await workerPids(belfry);
    const postgres = readLockFile(belfry.dataDir);

    const second = belfry.run(["start"], { PORT: String(await reservePort()) });
    expect(await second.ended).toBe(1);
    expect(messagesIn(second.output())).toMatch(/^Another Belfry is running on the data in .*\n$/);
    const dns = await startDns();
    onTestFinished(() => dns.close());
    const doctor = belfry.run(["doctor", "--resolver", dns.address]);
    expect(await doctor.ended).toBe(0);
    expect(doctor.output()).toMatch(/^ok +Every lane has a running worker/m);
    expect(readLockFile(belfry.dataDir)).toEqual(postgres);

    belfry.main.signalAll("SIGINT");
    expect(await belfry.main.ended).toBe(0);
    expect(messagesIn(belfry.main.output())).toMatch(
      new RegExp(
        `^Belfry is ready at ${belfry.url}\nOpen ${belfry.url}/setup\\?token=[\\w.-]+ to create .*\n$`,
      ),
    );
    expect(readLockFile(belfry.dataDir)).toBeUndefined();
  });

  it("replaces a worker or a Postgres that dies, and starts again after any kill -9", async () => {
    const belfry = await belfryForTest({ database: "own" });
    const config = { host: "127.0.0.1", port: await reservePort(), from: "shop@example.com" };
    await belfry.api("PUT", "/providers/mail", { type: "smtp", config });
    const expectDataKept = async (): Promise<void> =>
      expect(await belfry.api("GET", "/providers/mail")).toMatchObject({ config });

    // The critical lane's worker is a thread of the main process.
    const others = (await workerPids(belfry)).filter((pid) => pid !== belfry.main.pid);
    expect(others).toHaveLength(1);
    process.kill(others[0]!, "SIGKILL");
    await workerPids(belfry, others);

    const postgres = readLockFile(belfry.dataDir)!;
    process.kill(postgres.pid, "SIGKILL");
    await until(
      "Postgres is replaced",
      () => (readLockFile(belfry.dataDir) ?? postgres).pid !== postgres.pid,
    );
    await until("Belfry is ready", async () => (await fetch(`${belfry.url}/readyz`)).ok);
    await expectDataKept();
    // Each finds the new server in its own time, and only one that has can stop it.
    const holders = `select from pg_locks
      where locktype = 'advisory' and mode = 'ShareLock' and classid = hashtext('belfry.own-postgres')::oid`;
    await until(
      "the web server and both workers hold it",
      async () => (await belfry.sql(holders)).length === 3,
    );

    // The parent alone: its workers end, and the last of them stops Postgres.
    process.kill(belfry.main.pid, "SIGKILL");
    await belfry.main.ended;
    expect(readLockFile(belfry.dataDir)).toBeUndefined();
    await belfry.startAgain();

    // Every Belfry process: Postgres is left over, and adopted.
    const leftOver = readLockFile(belfry.dataDir)!;
    await belfry.main.kill();
    await belfry.startAgain(["web"]);
    expect(readLockFile(belfry.dataDir)).toEqual(leftOver);

    // Postgres as well, and its lock file now names a live process, as it may after a reboot.
    await belfry.main.kill();
    process.kill(leftOver.pid, "SIGKILL");
    const lockFile = join(belfry.dataDir, "postgres", "postmaster.pid");
    writeFileSync(lockFile, readFileSync(lockFile, "utf8").replace(/^\d+/, String(process.pid)));
    await belfry.startAgain(["web"]);
    await expectDataKept();
    expect(await belfry.main.stop()).toBe(0);
  });
});

it("tunes a worker for campaigns even when it serves nothing else", async () => {
  const belfry = await belfryForTest({ args: ["worker", "--lanes", "promotional"] });
  const [worker] = await belfry.sql<{ pid: number }>("select pid from belfry.workers");
  expect(worker!.pid).not.toBe(belfry.main.pid);
  expect(getPriority(worker!.pid)).toBe(Math.min(getPriority() + 10, 19));
  expect(await belfry.main.stop()).toBe(0);
});

it("gives the critical lane a process of its own, and pauses sending first when told to", async () => {
  const belfry = await belfryForTest({ args: ["worker", "--paused"] });
  await workerPids(belfry);
  expect(await belfry.sql("select lanes::text[] from belfry.workers order by lanes")).toEqual([
    { lanes: ["critical"] },
    { lanes: ["standard", "promotional"] },
  ]);
  expect(await belfry.sql("select target from belfry.pauses")).toEqual([{ target: "all" }]);
  expect(await belfry.main.stop()).toBe(0);
  expect(await belfry.sql("select from belfry.workers")).toEqual([]);
});
