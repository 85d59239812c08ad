import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { cannotStart } from "#server/platform/base/config.ts";
import { keptSecret } from "../runtime/data-folder.ts";
import { freePort } from "../runtime/free-port.ts";
import { as } from "./account.ts";
import { clusterFolder, prepareCluster, superuser } from "./cluster.ts";

/** Tried first, so that the address is usually the same from one start to the next. */
const usualPort = 5439;
const pollMs = 20;
/** A server that loses a race for the folder or the port ends at once, and so does a broken one. */
const maxLaunches = 4;

function lockFile(dataDir: string): string {
  return join(clusterFolder(dataDir), "postmaster.pid");
}

/** What the server says of itself. It writes the status last, once it is listening. */
export function readLockFile(dataDir: string): { pid: number; port: number } | undefined {
  try {
    const [pid, , , port, , , , status] = readFileSync(lockFile(dataDir), "utf8").split("\n");
    return status ? { pid: Number(pid), port: Number(port) } : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}

function password(dataDir: string): string {
  return keptSecret(dataDir, "postgres-password");
}

export function runningUrl(dataDir: string, port = readLockFile(dataDir)?.port): string {
  return `postgres://${superuser}:${password(dataDir)}@127.0.0.1:${port}/postgres`;
}

function logFile(dataDir: string): string {
  return join(dataDir, "postgres.log");
}

async function launch(dataDir: string, wantedPort: number): Promise<ChildProcess> {
  const { binaries, account } = prepareCluster(dataDir, password(dataDir));
  const port = await freePort(wantedPort);
  const log = openSync(logFile(dataDir), "a", 0o600);
  const server = spawn(
    join(binaries, "postgres"),
    ["-D", clusterFolder(dataDir), "-h", "127.0.0.1", "-p", String(port), "-k", ""],
    // In its own process group, Ctrl-C does not reach it while the workers still have outcomes to record.
    { ...as(account), detached: true, stdio: ["ignore", log, log] },
  );
  closeSync(log);
  server.unref();
  return server;
}

export interface Connection {
  url: string;
  client: pg.Client;
}

/** Connects to the data folder's Postgres. One left over is adopted; if there is none, it is started. */
export async function connectOrStart(dataDir: string, wantedPort = usualPort): Promise<Connection> {
  // First, because it explains a folder that this user cannot read.
  password(dataDir);
  let server: ChildProcess | undefined;
  let launches = 0;

  for (; ; await sleep(pollMs)) {
    const listed = readLockFile(dataDir);
    let failure = "";
    if (listed) {
      const url = runningUrl(dataDir, listed.port);
      const client = new pg.Client({ connectionString: url, ssl: false, connectionTimeoutMillis: 5000 });
      client.on("error", () => {});
      const error = await client.connect().then(
        () => undefined,
        (reason: NodeJS.ErrnoException) => reason,
      );
      if (!error) return { url, client };
      const startingOrStopping = error.code === "57P03" || error.code === "ECONNRESET";
      if (startingOrStopping) continue;
      // Postgres would take whatever process has the dead server's id, or its zombie, for a rival.
      if (error.code === "ECONNREFUSED" && readLockFile(dataDir)?.pid === listed.pid) {
        rmSync(lockFile(dataDir), { force: true });
      }
      failure = ` (${error.message})`;
    }
    if (server?.exitCode === null && server.signalCode === null && listed?.pid !== server.pid) continue;
    if (launches === maxLaunches) {
      throw cannotStart(`Belfry's own Postgres did not start${failure}: ${logFile(dataDir)} says why.`);
    }
    // The processes of a killed server take a moment to let go of its memory.
    await sleep((launches++) ** 2 * 250);
    server = await launch(dataDir, wantedPort);
  }
}

/** SIGINT is a clean shutdown that waits for no client. */
export async function stopServer(dataDir: string, signal: NodeJS.Signals = "SIGINT"): Promise<void> {
  const pid = readLockFile(dataDir)?.pid;
  if (!pid) return;
  process.kill(pid, signal);
  while (readLockFile(dataDir)?.pid === pid) await sleep(pollMs);
}
