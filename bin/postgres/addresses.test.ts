import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { reservePort } from "#e2e/reserve-port.ts";
import { password, startTlsPostgres, type TlsPostgres } from "#e2e/tls-postgres.ts";
import { Pool } from "#server/platform/db/postgres/pool.ts";
import { oldestMajor } from "./binaries.ts";
import { checkDatabase } from "./check.ts";
import { provideClientPrograms } from "./install.ts";
import { invocationFor } from "./libpq.ts";

type Outcome = "tls" | "plain" | "refused";

let server: TlsPostgres;
let psql: string;
beforeAll(async () => {
  server = await startTlsPostgres();
  psql = join(provideClientPrograms(server.files, oldestMajor), "psql");
});
afterAll(() => server.remove());

const how =
  "select case when ssl then 'tls' else 'plain' end as how from pg_stat_ssl where pid = pg_backend_pid()";

/** From `user@host?parameters`, in which `~` is the folder of certificates. */
function urlOf(short: string): string {
  vi.stubEnv("HOME", server.files);
  const [, user, host, parameters = ""] = /^(\w+)@([^?]+)(.*)$/.exec(short) ?? [];
  return `postgres://${user}:${encodeURIComponent(password)}@${host}:${server.port}/shop${parameters.replaceAll("~", server.files)}`;
}

async function byPool(url: string): Promise<Outcome> {
  const pool = new Pool(url, { max: 4 });
  const asked = [1, 2, 3].map(() =>
    pool.query<{ how: Outcome }>(how).then(
      ({ rows }) => rows[0]?.how,
      () => "refused",
    ),
  );
  const outcomes = new Set(await Promise.all(asked));
  await pool.end();
  return [...outcomes].join() as Outcome;
}

function byPsql(argument: string, env = process.env): Outcome {
  const { stdout } = spawnSync(psql, ["-XAtwc", how, argument], { env, encoding: "utf8" });
  return (stdout.trim() || "refused") as Outcome;
}

function byBackup(url: string): Promise<Outcome> {
  return invocationFor(url, mkdtempSync(join(server.files, "private-"))).then(
    ({ argument, env }) => byPsql(argument, env),
    () => "refused",
  );
}

it.each<[string, Outcome]>([
  // As RDS and Heroku give it, and then Supabase, DigitalOcean and Neon.
  ["shop@127.0.0.1", "tls"],
  ["shop@127.0.0.1?sslmode=require", "tls"],
  ["shop@localhost?sslmode=require&channel_binding=require&options=-c%20search_path%3Dshop", "tls"],
  ["plain@localhost?channel_binding=require", "refused"],
  ["shop@127.0.0.1?ssl=true", "tls"],
  ["shop@127.0.0.1?sslmode=disable", "refused"],
  ["shop@127.0.0.1?sslmode=allow", "tls"],
  ["either@127.0.0.1?sslmode=allow", "plain"],
  ["either@127.0.0.1?sslmode=prefer", "tls"],
  ["plain@127.0.0.1", "plain"],
  ["plain@127.0.0.1?sslmode=require", "refused"],
  ["shop@127.0.0.1?sslmode=require&sslrootcert=~/ca.crt", "tls"],
  ["either@127.0.0.1?sslmode=require&sslrootcert=~/other-ca.crt", "refused"],
  ["shop@127.0.0.1?sslmode=verify-ca&sslrootcert=~/ca.crt", "tls"],
  ["either@localhost?sslmode=verify-ca", "refused"],
  ["shop@localhost?sslmode=verify-full&sslrootcert=~/ca.crt", "tls"],
  ["either@127.0.0.1?sslmode=verify-full&sslrootcert=~/ca.crt", "refused"],
  ["either@localhost?sslmode=verify-full", "refused"],
  ["either@localhost?sslmode=verify-full&sslrootcert=~/missing.crt", "refused"],
  ["shop@localhost?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=~/ca.crt", "tls"],
  // As Cloud SQL does.
  [
    "certified@127.0.0.1?sslmode=verify-ca&sslrootcert=~/ca.crt&sslcert=~/client.crt&sslkey=~/client.key&sslpassword=sesame",
    "tls",
  ],
  ["certified@127.0.0.1?sslmode=require", "refused"],
  [
    "either@127.0.0.1?target_session_attrs=read-write&options=-c%20default_transaction_read_only%3Don",
    "refused",
  ],
])("reads %s as psql does, in the pool and in a backup", async (short, outcome) => {
  const url = urlOf(short);
  expect([byPsql(url), await byPool(url), await byBackup(url)]).toEqual([outcome, outcome, outcome]);
});

it.each<[string, Outcome]>([
  ["shop@127.0.0.1?sslmode=no-verify", "tls"],
  ["shop@127.0.0.1?ssl=no-verify", "tls"],
  ["either@127.0.0.1?ssl=false", "plain"],
  ["shop@127.0.0.1?uselibpqcompat=true&sslmode=require&statement_timeout=9000", "tls"],
  ["shop@127.0.0.1?schema=public&connection_limit=1&pool_timeout=0&pgbouncer=true&supa=base-pooler.x", "tls"],
  ["shop@127.0.0.1?sslmode=require&sslaccept=accept_invalid_certs", "tls"],
  ["shop@localhost?sslmode=require&sslaccept=strict&sslcert=~/ca.crt", "tls"],
  ["either@localhost?sslmode=require&sslaccept=strict", "refused"],
  ["either@localhost?sslrootcert=~/other-ca.crt", "refused"],
  ["either@localhost?sslrootcert=system", "refused"],
])("reads %s, which is another client's, the same in the pool and in a backup", async (short, outcome) => {
  const url = urlOf(short);
  expect([await byPool(url), await byBackup(url)]).toEqual([outcome, outcome]);
});

it.each([
  ["PGSSLMODE", "no-verify", ""],
  ["PGSSLROOTCERT", "~/ca.crt", "?sslmode=verify-full"],
  ["NODE_EXTRA_CA_CERTS", "~/ca.crt", "?sslmode=verify-full"],
  ["SSL_CERT_FILE", "~/ca.crt", "?sslrootcert=system"],
])("takes %s=%s from the environment", async (name, value, parameters) => {
  vi.stubEnv(name, value.replace("~", server.files));
  const url = urlOf(`shop@localhost${parameters}`);
  expect([await byPool(url), await byBackup(url)]).toEqual(["tls", "tls"]);
});

it("passes over a server that is down, reads the password file, and keeps passwords off the command line", async () => {
  vi.stubEnv("HOME", server.files);
  const lines = `*:*:other:*:wrong\n127.0.0.1:*:shop:shop:${password.replace(":", "\\:")}\n`;
  writeFileSync(join(server.files, ".pgpass"), lines, { mode: 0o600 });
  const url = `postgres://shop@127.0.0.1:${await reservePort()},127.0.0.1:${server.port}/shop`;
  expect([byPsql(url), await byPool(url), await byBackup(url)]).toEqual(["tls", "tls", "tls"]);

  const certified = urlOf("certified@localhost?sslcert=~/client.crt&sslkey=~/client.key&sslpassword=sesame");
  const { argument } = await invocationFor(certified, mkdtempSync(join(server.files, "private-")));
  expect(argument).not.toMatch(/sesame|w\/ord/);
});

it.each([
  ["shop@localhost?sslmode=verify-full", /authority that signed.*sslrootcert=/],
  ["shop@127.0.0.1?sslmode=verify-full&sslrootcert=~/ca.crt", /a name that its certificate has/],
  ["shop@localhost?sslrootcert=~/missing.crt", /missing\.crt.*check the files/],
  ["shop@localhost?password=wrong", /password authentication failed/],
  ["plain@localhost?password=wrong", /password authentication failed/],
  ["shop@localhost?sslmode=required", /sslmode must be one of/],
  ["shop@localhost?service=shop", /does not support service/],
])("says what is wrong with %s", async (short, sentence) => {
  await expect(checkDatabase(urlOf(short))).rejects.toThrow(sentence);
});
