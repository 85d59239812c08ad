import { isIP, type Socket } from "node:net";
import { callbackify } from "node:util";
import pg from "pg";
import { ConnectionFailure } from "../outage.ts";
import { type Address, passwordFor } from "./address.ts";
import { type Route, type Routes, rulesOut, weightOf } from "./routes.ts";
import { tlsOptions } from "./tls.ts";

/** What the connections to one database share. */
export interface Dialling {
  address: Address;
  routes: Routes;
  /**
   * Given to each session by a statement, since poolers refuse them as start-up parameters. Without them the
   * session is not assumed to be Belfry's alone: a transaction pooler would pass them on to its other clients.
   */
  settings?: Record<string, string>;
  onConnect(connection: Connection): void;
}

/** The server's process at the other end. Its id alone may be used again, or mean another server's. */
export interface Backend {
  pid: number;
  /** By the server's clock, in seconds. */
  knownAt: number;
  serverStartedAt: number;
  pooled: boolean;
}

/** A connection could not be made by this route. */
export class RouteFailure extends ConnectionFailure {
  readonly route: Route;

  constructor(route: Route, cause: unknown) {
    const { code, message, syscall } = cause as NodeJS.ErrnoException;
    super((syscall && syscall !== "open") || !message ? code : message, { cause });
    this.route = route;
  }
}

const inFailedTransaction = "25P02";

const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

function configOf(address: Address, { server, tls }: Route): pg.ClientConfig {
  const { database, user, options } = address;
  const servername = isIP(server.host) ? undefined : server.host;
  return {
    host: server.hostaddr ?? server.host,
    port: server.port,
    database,
    user,
    password() {
      const password = passwordFor(address, server);
      if (password === undefined) throw failure("28P01", "it asks for a password, and none was given");
      return password;
    },
    options,
    application_name: address.applicationName,
    ssl: tls && { servername, ...tlsOptions(address.tls, server.host) },
    sslnegotiation: tls && address.tls.direct ? "direct" : "postgres",
    enableChannelBinding: tls && address.tls.needsChannelBinding,
    pipeline: true,
    keepAlive: true,
    keepAliveInitialDelayMillis: 5000,
  };
}

/** A client that knows whether it is waiting for an answer, and which of the server's processes owes it. */
export class Connection extends pg.Client {
  readonly route: Route;
  /** Undefined until connected, and for a session that a pooler may share. */
  backend: Backend | undefined;
  pooled = false;
  /** As it was when it connected. */
  readOnly = false;
  waiting = false;
  closing = false;
  readonly #dialling: Dialling;
  readonly #configError: Error | undefined;
  #writtenBefore = 0;

  constructor(dialling: Dialling) {
    const route = dialling.routes.current();
    let config: pg.ClientConfig = {};
    let configError: Error | undefined;
    try {
      config = configOf(dialling.address, route);
    } catch (error) {
      // The pool makes clients where nothing can catch, so a missing certificate is reported by `connect`.
      configError = error as Error;
    }
    super(config);
    this.route = route;
    this.#dialling = dialling;
    this.#configError = configError;
    // A lost connection fails the statement that was using it. Without a listener it would end the process too.
    this.on("error", () => {});
    this.on("drain", () => void (this.waiting = false));
    this.#linkErrors();
  }

  get socket(): Socket {
    return this.connection.stream as Socket;
  }

  /** The size of the statements that it is waiting on. */
  get bytesSent(): number {
    return this.socket.bytesWritten - this.#writtenBefore;
  }

  // The casts keep the driver's many signatures, all of which are passed through.
  override query = ((...args: [string]): unknown => {
    if (!this.waiting) this.#writtenBefore = this.socket.bytesWritten;
    this.waiting = true;
    return super.query(...args);
  }) as pg.Client["query"];

  override connect = ((callback?: (error?: unknown) => void): unknown => {
    const connected = this.#connect().catch((error: unknown) => {
      this.socket.destroy();
      this.#dialling.routes.failed(this.route, error);
      throw new RouteFailure(this.route, error);
    });
    return callback ? callbackify(() => connected)(callback) : connected;
  }) as pg.Client["connect"];

  override end = ((...args: []): unknown => {
    this.closing = true;
    return super.end(...args);
  }) as pg.Client["end"];

  /** Statements that were sent behind a failed one fail too, and any of them may be reported first. */
  #linkErrors(): void {
    let first: pg.DatabaseError | undefined;
    this.connection.prependListener("errorMessage", (error: pg.DatabaseError) => {
      if (error.code === inFailedTransaction) error.cause = first;
      else first = error;
    });
  }

  /** The driver uses channel binding if it is offered, but would send the password without it too. */
  #insistOnChannelBinding(): void {
    let bound = false;
    const refuse = (): void =>
      void this.socket.destroy(new Error("channel_binding=require, but the server does not offer it"));
    this.connection.prependListener("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      if (!this.route.tls || !mechanisms.includes("SCRAM-SHA-256-PLUS")) refuse();
    });
    this.connection.prependListener("authenticationSASLFinal", () => void (bound = true));
    for (const event of ["authenticationCleartextPassword", "authenticationMD5Password", "authenticationOk"])
      this.connection.prependListener(event, () => bound || refuse());
  }

  async #connect(): Promise<this> {
    if (this.#configError) throw this.#configError;
    const { address } = this.#dialling;
    if (address.tls.needsChannelBinding) this.#insistOnChannelBinding();
    let announcedPid: number | undefined;
    this.connection.once("backendKeyData", (key: { processID: number }) => (announcedPid = key.processID));
    let late = failure("ETIMEDOUT", "it did not answer in time");
    const timer = setTimeout(() => this.socket.destroy(late), address.connectTimeoutMs);
    try {
      await super.connect();
      late = failure(
        "53300",
        "it answers no statement, as a pooler does when all its connections are in use",
      );
      await this.#setUp(announcedPid);
    } finally {
      clearTimeout(timer);
    }
    this.#dialling.onConnect(this);
    return this;
  }

  async #setUp(announcedPid: number | undefined): Promise<void> {
    const { address, settings } = this.#dialling;
    const { rows } = await super.query<Omit<Backend, "pooled"> & { readOnly: boolean }>(
      `select pg_backend_pid() as pid, date_part('epoch', now()) as "knownAt",
        date_part('epoch', pg_postmaster_start_time()) as "serverStartedAt",
        current_setting('transaction_read_only')::boolean as "readOnly",
        (select count(set_config(key, value, false)) from json_each_text($1))`,
      [settings ? { ...settings, ...address.settings } : {}],
    );
    const [session] = rows as [(typeof rows)[number]];
    // A pooler announces a made-up process id.
    this.pooled = session.pid !== announcedPid;
    this.readOnly = session.readOnly;
    if (settings || !this.pooled) this.backend = { ...session, pooled: this.pooled };
    if (this.readOnly && address.needsPrimary) throw failure("25006", "it is read-only");
  }
}

/** Carries on from a first failure through the other routes. If all fail, throws the failure that says most. */
export async function tryOtherRoutes<Result>(
  routes: Routes,
  firstError: unknown,
  attempt: () => Promise<Result>,
): Promise<Result> {
  const failures: RouteFailure[] = [];
  for (let error = firstError; ;) {
    // The pool wraps the failure of a connection that it has timed out.
    const failed = [error, (error as Error).cause].find((one) => one instanceof RouteFailure);
    if (!failed) throw error;
    failures.push(failed);
    if (failures.some(({ route, cause }) => rulesOut(route, cause, routes.current())))
      throw failures.reduce((best, one) => (weightOf(one.cause) > weightOf(best.cause) ? one : best));
    try {
      return await attempt();
    } catch (next) {
      error = next;
    }
  }
}

export function dial(dialling: Dialling): Promise<Connection> {
  async function attempt(): Promise<Connection> {
    const connection = new Connection(dialling);
    await connection.connect();
    return connection;
  }
  return attempt().catch((error: unknown) => tryOtherRoutes(dialling.routes, error, attempt));
}
