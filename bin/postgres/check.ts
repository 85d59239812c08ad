import { setTimeout as sleep } from "node:timers/promises";
import { cannotStart } from "#server/platform/base/config.ts";
import { type Address, nameOf } from "#server/platform/db/postgres/address.ts";
import {
  type Connection,
  dial,
  type Dialling,
  RouteFailure,
} from "#server/platform/db/postgres/connection.ts";
import { diallingFor } from "#server/platform/db/postgres/open.ts";
import { oldestMajor } from "./binaries.ts";

const secondSessionMs = 3000;

function adviceOn({ cause }: RouteFailure, { tls }: Address): string {
  const { code = "", syscall } = cause as NodeJS.ErrnoException;
  if (syscall === "open") return "check the files that DATABASE_URL names";
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return "connect by a name that its certificate has, or use sslmode=verify-ca with sslrootcert";
  if (tls.rootcert && /CERT|UNABLE_TO_VERIFY/.test(code))
    return "give DATABASE_URL the certificate of the authority that signed the server's, as sslrootcert=/path/to/ca.pem";
  return "check DATABASE_URL, and that Postgres is running";
}

async function backendOf(connection: Connection): Promise<number | undefined> {
  return (await connection.query<{ pid: number }>("select pg_backend_pid() as pid")).rows[0]?.pid;
}

/** A transaction pooler gives itself away: one client meets several of the server's processes, or two meet the same. */
async function sharesSessions(first: Connection, dialling: Dialling): Promise<boolean> {
  const opening = dial(dialling).catch(() => undefined);
  try {
    // A session pooler that has no connection to spare makes the second wait.
    const second = await Promise.race([opening, sleep(secondSessionMs, undefined, { ref: false })]);
    const [ours, theirs] = [new Set<unknown>(), new Set<unknown>()];
    for (let round = 0; round < 3; round++) {
      ours.add(await backendOf(first)).add(await backendOf(first));
      if (second) theirs.add(await backendOf(second));
    }
    await second?.end();
    return ours.size > 1 || theirs.size > 1 || [...ours].some((pid) => theirs.has(pid));
  } finally {
    void opening.then((second) => second?.end());
  }
}

async function examine(connection: Connection, dialling: Dialling, name: string): Promise<number> {
  const { rows } = await connection.query<{ major: number; encoding: string }>(
    "select current_setting('server_version_num')::int / 10000 as major, getdatabaseencoding() as encoding",
  );
  const { major = 0, encoding } = rows[0] ?? {};
  if (major < oldestMajor) {
    throw cannotStart(`Belfry needs Postgres ${oldestMajor} or later, but ${name} is on Postgres ${major}.`);
  }
  if (encoding !== "UTF8") throw cannotStart(`Belfry needs the UTF8 encoding, but ${name} has ${encoding}.`);
  if (connection.pooled && (await sharesSessions(connection, dialling))) {
    throw cannotStart(
      `Belfry needs sessions of its own, for LISTEN and locks, but ${name} is behind a pooler in transaction mode: ` +
        "set DATABASE_URL to the direct address, or to a pooler in session mode.",
    );
  }
  return major;
}

function protectionOf({ route }: Connection, { tls }: Address): string {
  if (!route.tls) return "without TLS";
  return tls.rootcert ? "over TLS with a verified certificate" : "over TLS with an unverified certificate";
}

/** Connects once, so that a wrong address is explained before anything depends on it. Returns what it reached. */
export async function checkDatabase(url: string): Promise<string> {
  const dialling = diallingFor(url);
  const { address } = dialling;
  const describe = (route = dialling.routes.current()): string =>
    `the database "${address.database}" at ${nameOf(route.server)}`;
  const connection = await dial(dialling).catch((error: unknown) => {
    if (!(error instanceof RouteFailure)) throw error;
    throw cannotStart(
      `Belfry cannot connect to ${describe(error.route)} (${error.message}): ${adviceOn(error, address)}.`,
    );
  });
  const name = describe(connection.route);
  const major = await examine(connection, dialling, name).finally(() => connection.end());
  const pooler = connection.pooled ? ", through a pooler" : "";
  return `${name}, on Postgres ${major}${pooler}, ${protectionOf(connection, address)}`;
}
