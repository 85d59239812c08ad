import { createPrivateKey } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { passwordFor } from "#server/platform/db/postgres/address.ts";
import { dial } from "#server/platform/db/postgres/connection.ts";
import { diallingFor } from "#server/platform/db/postgres/open.ts";
import { readAuthorities, type Tls } from "#server/platform/db/postgres/tls.ts";

/** How to make one of Postgres's client programs connect. */
export interface Invocation {
  argument: string;
  env: NodeJS.ProcessEnv;
}

/** Each file is named even if there is none, since libpq would otherwise look in the home folder. */
function tlsParameters(tls: Tls, folder: string): Record<string, string | undefined> {
  const { rootcert, identity } = tls;
  function file(name: string, content: string | Buffer | undefined): string {
    if (content) writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  }
  // A copy needs no passphrase on the command line, and has the permissions that libpq insists on.
  const key =
    identity && createPrivateKey({ key: readFileSync(identity.key), passphrase: identity.passphrase });
  return {
    sslmode: tls.mode === "verify-full" ? tls.mode : rootcert ? "verify-ca" : "require",
    sslrootcert: file("root.crt", rootcert && readAuthorities(rootcert)),
    sslcrl: tls.crl ?? file("root.crl", undefined),
    sslcert: identity?.cert ?? file("client.crt", undefined),
    sslkey: file("client.key", key?.export({ type: "pkcs8", format: "pem" })),
    ssl_min_protocol_version: tls.minVersion,
    ssl_max_protocol_version: tls.maxVersion,
    channel_binding: tls.needsChannelBinding ? "require" : "disable",
  };
}

/**
 * Has a client program reach the same server as Belfry does, as safely, in words that every version knows.
 * `folder` must be private, and outlast the program.
 */
export async function invocationFor(url: string, folder: string): Promise<Invocation> {
  const dialling = diallingFor(url);
  const { address } = dialling;
  const connection = await dial(dialling);
  await connection.end();
  const { server, tls } = connection.route;
  const parameters = {
    ...server,
    dbname: address.database,
    user: address.user,
    options: address.options,
    connect_timeout: Math.ceil(address.connectTimeoutMs / 1000),
    keepalives_idle: 15,
    keepalives_interval: 5,
    keepalives_count: 3,
    ...(tls ? tlsParameters(address.tls, folder) : { sslmode: "disable" }),
  };
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}='${String(value).replaceAll(/['\\]/g, String.raw`\$&`)}'`,
  );
  const env = { ...process.env };
  for (const name of Object.keys(env)) if (name.startsWith("PG")) env[name] = undefined;
  return {
    argument: `--dbname=${pairs.join(" ")}`,
    // Anyone on the machine can read a command line, so the password travels in the environment.
    env: { ...env, PGPASSWORD: passwordFor(address, server) },
  };
}
