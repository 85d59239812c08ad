import { setTimeout as sleep } from "node:timers/promises";
import { cannotStart } from "#server/platform/base/config.ts";
import { say } from "../runtime/output.ts";
import { type Connection, connectOrStart, stopServer } from "./server.ts";

// Advisory locks end with their connection, so even a killed process lets go of them.
const inUse = "hashtext('belfry.own-postgres'), 1";
const started = "hashtext('belfry.own-postgres'), 2";

export interface OwnPostgres {
  url: string;
  /** Stops the server too, unless another of Belfry's processes is using it. */
  release(): Promise<void>;
}

interface Options {
  /** Refuse to share the data folder with another process that asked for the same. */
  exclusive?: boolean;
}

async function hold(dataDir: string, port?: number): Promise<Connection> {
  const connection = await connectOrStart(dataDir, port);
  try {
    await connection.client.query(`select pg_advisory_lock_shared(${inUse})`);
    return connection;
  } catch {
    // Its last user was just stopping it.
    await connection.client.end();
    return hold(dataDir, port);
  }
}

/** Waits a little, because the last holder may be stopping just now. */
function claim({ client }: Connection): Promise<boolean> {
  return client.query(`set lock_timeout = '3s'; select pg_advisory_lock(${started})`).then(
    () => true,
    () => false,
  );
}

/** Keeps the data folder's Postgres running until `release`: it is started if need be, and again if it dies. */
export async function holdOwnPostgres(dataDir: string, { exclusive }: Options = {}): Promise<OwnPostgres> {
  let connection = await hold(dataDir);
  const { url } = connection;
  let released = false;

  async function restart(): Promise<void> {
    while (!released) {
      try {
        connection = await hold(dataDir, Number(new URL(url).port));
        if (connection.url !== url) {
          say("Belfry's own Postgres died, and its port has been taken: start Belfry again.", "error");
          process.exit(1);
        }
        if (exclusive) await claim(connection);
        connection.client.once("end", () => void restart());
        return;
      } catch (error) {
        say((error as Error).message, "error");
        await sleep(5000);
      }
    }
  }

  async function release(): Promise<void> {
    released = true;
    const { client } = connection;
    const isLast = await client
      .query("select pg_advisory_unlock_all()")
      .then(() => client.query<{ last: boolean }>(`select pg_try_advisory_lock(${inUse}) as last`))
      .then(
        ({ rows }) => rows[0]?.last,
        () => false,
      );
    if (isLast) await stopServer(dataDir);
    await client.end();
  }

  if (exclusive && !(await claim(connection))) {
    await release();
    throw cannotStart(
      `Another Belfry is running on the data in ${dataDir}: stop it, or give this one its own BELFRY_DATA_DIR.`,
    );
  }
  connection.client.once("end", () => void restart());
  return { url, release };
}
