import { existsSync, readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { unescape } from "node:querystring";
import { cannotStart } from "../../base/config.ts";
import { type Parameters, readTls, type Tls } from "./tls.ts";

export interface Server {
  /** A name, an IP address, or the folder of a Unix socket. */
  host: string;
  /** Where to connect, if not to `host`, which the certificate must still name. */
  hostaddr?: string;
  port: number;
}

/** What a database's address means. It is read as psql reads it, so that Belfry and `pg_dump` agree. */
export interface Address {
  /** Tried in this order. */
  servers: [Server, ...Server[]];
  database: string;
  user: string;
  password?: string;
  passfile: string;
  tls: Tls;
  /** Passes over a server that is read-only. */
  needsPrimary: boolean;
  applicationName: string;
  options?: string;
  connectTimeoutMs: number;
  connectionLimit?: number;
  /** Time-outs that node-postgres takes from an address, as settings of the session. */
  settings: Record<string, string>;
  /** Parameters that mean nothing to psql, node-postgres or Prisma, and so may be slips. */
  unknown: string[];
}

type Variables = Record<string, string | undefined>;

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The variable that supplies each parameter when the address does not. */
const variableOf: Record<string, string> = {
  dbname: "PGDATABASE",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  ...Object.fromEntries(
    words(`host hostaddr port user password passfile options target_session_attrs channel_binding sslmode
      sslnegotiation sslrootcert sslcert sslkey sslcrl ssl_min_protocol_version ssl_max_protocol_version`).map(
      (name) => [name, `PG${name.replaceAll("_", "").toUpperCase()}`],
    ),
  ),
};
const sessionSettings = words("statement_timeout lock_timeout idle_in_transaction_session_timeout");
/** Ignoring one of these would connect to another database, or less safely, than was asked. */
const unsupported = words("service require_auth requirepeer sslcrldir sslidentity");
const known = new Set([
  ...Object.keys(variableOf),
  ...sessionSettings,
  ...words("ssl requiressl sslaccept sslpassword connection_limit fallback_application_name"),
  // These change nothing that matters to Belfry, or belong to other clients.
  ...words(`client_encoding keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout
    gssencmode gsslib gssdelegation krbsrvname sslcompression sslsni sslcertmode load_balance_hosts uselibpqcompat
    query_timeout schema pgbouncer pool_timeout socket_timeout statement_cache_size supa workaround`),
]);

const shape = /^postgres(?:ql)?:\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#@]*)(?:\/([^?#]*))?(?:\?([^#]*))?$/i;
const hostAndPort = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/;

export function isPostgresUrl(text: string): boolean {
  const hosts = shape.exec(text)?.[3];
  return hosts?.split(",").every((host) => hostAndPort.test(host)) ?? false;
}

function parametersOf(url: string): Parameters {
  if (!isPostgresUrl(url)) throw cannotStart("A database's address must start with postgres://.");
  const [, user, password, hosts = "", dbname, query = ""] = shape.exec(url) ?? [];
  const servers = hosts.split(",").map((host) => hostAndPort.exec(host) ?? []);
  const host = servers.map(([, ipv6, name]) => ipv6 ?? name).join();
  const port = servers.map((parts) => parts[3]).join();
  const pairs = query.split("&").map((pair): [string, string] => {
    const [name = "", ...rest] = pair.split("=");
    // Programs that build addresses write the space of `-c name=value` as a plus.
    return [
      name,
      name === "options" ? rest.join("=").replaceAll(/(?<=^-c)\+|\+(?=-)|(?<=\+-c)\+/g, " ") : rest.join("="),
    ];
  });
  return Object.fromEntries(
    [...Object.entries({ user, password, host, port, dbname }), ...pairs].flatMap(([name, value]) =>
      value ? [[unescape(name), unescape(value)]] : [],
    ),
  );
}

function serversOf({ host = "", hostaddr = "", port = "" }: Parameters): Address["servers"] {
  const ports = port.split(",").map((one) => Number(one || 5432));
  if (!ports.every((one) => Number.isInteger(one) && one > 0 && one < 65_536))
    throw cannotStart("A database's port must be a whole number from 1 to 65535.");
  const addresses = hostaddr.split(",");
  const sockets = (): string[] =>
    ["/var/run/postgresql", "/tmp"].filter((folder) => existsSync(join(folder, `.s.PGSQL.${ports[0]}`)));
  const hosts = host || hostaddr ? (host || hostaddr).split(",") : [...sockets(), "localhost"];
  return hosts.map((name, index) => ({
    host: name || "localhost",
    hostaddr: addresses[index] || undefined,
    port: ports[index] ?? ports[0],
  })) as Address["servers"];
}

function positive(text: string | undefined): number | undefined {
  return Number(text) > 0 ? Number(text) : undefined;
}

/** Throws a sentence for an address that Belfry cannot honour. None repeats the password. */
export function readAddress(url: string, env: Variables = process.env): Address {
  const own = parametersOf(url);
  const fallbacks = Object.entries(variableOf).map(([name, variable]) => [name, env[variable] || undefined]);
  const inherited = Object.fromEntries(fallbacks) as Parameters;
  if (own.ssl || own.requiressl) inherited.sslmode = undefined;
  const given = { ...inherited, ...own };

  const refused = unsupported.find((name) => own[name]) ?? (own.gssencmode === "require" && "gssencmode");
  if (refused) throw cannotStart(`Belfry does not support ${refused} in a database's address: leave it out.`);
  const { target_session_attrs: target = "any" } = given;
  if (!["any", "read-write", "primary"].includes(target))
    throw cannotStart(
      "Belfry writes to its databases, so target_session_attrs must be any, read-write or primary.",
    );

  const home = env.HOME ?? homedir();
  const user = given.user ?? env.USER ?? userInfo().username;
  return {
    servers: serversOf(given),
    database: given.dbname ?? user,
    user,
    password: given.password,
    passfile: given.passfile ?? join(home, ".pgpass"),
    tls: readTls(given, home),
    needsPrimary: target !== "any",
    applicationName: given.application_name ?? "belfry",
    options: given.options,
    connectTimeoutMs: Math.min(Math.max(positive(given.connect_timeout) ?? 10, 2), 30) * 1000,
    connectionLimit: positive(given.connection_limit),
    settings: Object.fromEntries(sessionSettings.flatMap((name) => (own[name] ? [[name, own[name]]] : []))),
    unknown: Object.keys(own).filter((name) => !known.has(name)),
  };
}

/** From the address, or else from the first line of the password file that fits this server. */
export function passwordFor(
  { password, passfile, database, user }: Address,
  server: Server,
): string | undefined {
  if (password !== undefined || !existsSync(passfile)) return password;
  const host = server.host.startsWith("/") ? [server.host, "localhost"] : [server.host];
  const wanted = [host, [String(server.port)], [database], [user]];
  return readFileSync(passfile, "utf8")
    .split(/\r?\n/)
    .map((line) =>
      [...line.matchAll(/((?:\\.|[^:\\])*)(?::|$)/g)].map(([, field = ""]) =>
        field.replaceAll(/\\(.)/g, "$1"),
      ),
    )
    .find((fields) => wanted.every((names, index) => ["*", ...names].includes(fields[index] ?? "")))?.[4];
}

export function nameOf({ host, port }: Server): string {
  return `${host}:${port}`;
}
