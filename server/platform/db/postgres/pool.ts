import { setTimeout as sleep } from "node:timers/promises";
import { callbackify } from "node:util";
import pg from "pg";
import type { Log } from "../../base/log.ts";
import { ConnectionFailure, type Outage, outageOf } from "../outage.ts";
import { Connection, type Dialling, tryOtherRoutes } from "./connection.ts";
import { diallingFor } from "./open.ts";
import { Silence } from "./watch.ts";

interface Options extends Pick<pg.PoolConfig, "allowExitOnIdle">, Pick<Dialling, "settings"> {
  max: number;
  log?: Log;
}

type Connected = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

const idleMs = 10_000;
/** These stay open, so that a code which comes after a quiet hour waits for no new connection. One may be listening. */
const keptOpen = 3;
const longestWaitMs = 10_000;
/** What a process keeps where connections are scarce. Three such processes fit in PgBouncer's default of 20. */
const sparingSize = 5;
const sparingIdleMs = 1000;
/** How long a refusal for too many connections is remembered. */
const sparingForMs = 600_000;
/** Work that holds one connection may need a second, so a sparing pool in which nothing moves opens another. */
const stalledMs = 200;
/** A session stays read-only after its database has stopped being so, or after its name has moved to the new primary. */
const readOnlyLifeMs = 2000;

/** Once the database has gone silent, each step of a request would otherwise wait out a time-out of its own. */
const whileAwayMs = 2000;

function answer(client: Promise<pg.PoolClient>, callback: Connected): void {
  callbackify(() => client)((error, result) =>
    error ? callback(error, undefined, () => {}) : callback(undefined, result, result.release.bind(result)),
  );
}

/** The attempt goes on when the caller has given up, so that a database that is only slow is found again. */
async function soonOrNever(client: Promise<pg.PoolClient>): Promise<pg.PoolClient> {
  const soon = await Promise.race([client, sleep(whileAwayMs, undefined, { ref: false })]);
  if (soon) return soon;
  client.then((late) => late.release()).catch(() => {});
  throw new ConnectionFailure("The database does not answer.");
}

/** A pool whose connections are watched for silence, and that makes do with few where the database has few. */
export class Pool extends pg.Pool {
  /** When a statement last failed for each state of the database, by `performance.now`. */
  readonly failedAt = new Map<Outage, number>();
  /** A server that cannot write its log stops, and cannot say why. This tells, where its disk can be seen. */
  isDiskFull: () => boolean = () => false;
  readonly #dialling: Dialling;
  readonly #max: number;
  readonly #connections = new Map<Connection, { idle: boolean; retiring: boolean }>();
  #sparingUntil = 0;
  /** When a connection last went silent, unless one has been made since. */
  #silentAt: number | undefined;
  #acquired = 0;
  #stallTimer: NodeJS.Timeout | undefined;

  constructor(url: string, { max, log, settings, allowExitOnIdle }: Options) {
    const dialling = diallingFor(url, settings, log);
    super({
      allowExitOnIdle,
      // A little longer than a connection's own limit, whose error says more.
      connectionTimeoutMillis: Math.max(dialling.address.connectTimeoutMs, longestWaitMs) + 100,
      Client: class extends Connection {
        constructor() {
          super(dialling);
        }
      },
    });
    this.#dialling = dialling;
    this.#max = max;
    this.#resize();
    this.on("error", (err) => log?.debug({ err }, "An idle database connection was closed"));
    this.on("connect", (client) => this.#adopt(client as unknown as Connection));
    this.on("acquire", (client) => this.#mark(client as unknown as Connection, false));
    this.on("release", (_error, client) => this.#mark(client as unknown as Connection, true));
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.PoolClient> | undefined {
    const isAway = this.#isAway();
    if (callback && !isAway) {
      // Every statement comes this way, so it makes no promise unless it fails.
      super.connect((error, client, release) =>
        error ? answer(this.#tryAgain(error), callback) : callback(undefined, client, release),
      );
      this.#watchForStall();
      return undefined;
    }
    const client = this.#checkOut().catch((error: unknown) => this.#tryAgain(error));
    const result = isAway ? soonOrNever(client) : client;
    if (!callback) return result;
    answer(result, callback);
    return undefined;
  }

  /** Connections that were cut together are given up within a moment of each other. */
  #isAway(): boolean {
    if (this.#silentAt === undefined) return false;
    return this.#connections.size === 0 || performance.now() - this.#silentAt < whileAwayMs;
  }

  #checkOut(): Promise<pg.PoolClient> {
    const client = super.connect();
    this.#watchForStall();
    return client;
  }

  #tryAgain(firstError: unknown): Promise<pg.PoolClient> {
    const attempt = (): Promise<pg.PoolClient> => this.#checkOut();
    return tryOtherRoutes(this.#dialling.routes, firstError, attempt).catch((error: unknown) => {
      const outage = outageOf(error);
      if (outage === "unreachable" && this.isDiskFull())
        throw new ConnectionFailure("It has stopped, and its disk is full.", { cause: { code: "53100" } });
      if (outage !== "too_many_connections" || this.#connections.size === 0) throw error;
      // The request waits for a connection that is open, and for a moment no other is asked for.
      this.#sparingUntil = Math.max(this.#sparingUntil, performance.now() + sparingForMs);
      this.#resize();
      this.options.max = Math.min(this.options.max, this.#connections.size);
      for (const delayMs of [sparingIdleMs, sparingForMs + 1000])
        setTimeout(() => this.#resize(), delayMs).unref();
      return attempt();
    });
  }

  #resize(): void {
    const { connectionLimit } = this.#dialling.address;
    const scarce = performance.now() < this.#sparingUntil;
    const wanted = connectionLimit ?? (scarce ? sparingSize : this.#max);
    const size = Math.min(Math.max(wanted, sparingSize), this.#max);
    const sparing = size < this.#max;
    Object.assign(this.options, {
      max: size,
      min: sparing ? size : keptOpen,
      idleTimeoutMillis: sparing ? sparingIdleMs : idleMs,
    });
  }

  #watchForStall(): void {
    if (this.#stallTimer || this.options.max === this.#max || this.waitingCount === 0) return;
    const acquired = this.#acquired;
    this.#stallTimer = setTimeout(() => {
      this.#stallTimer = undefined;
      if (this.ending || this.waitingCount === 0) return;
      if (acquired === this.#acquired && this.totalCount < this.#max) {
        const { max } = this.options;
        this.options.max = this.totalCount + 1;
        // Released at once, it goes to whoever has waited longest.
        super.connect((_error, _client, release) => release());
        this.options.max = max;
      }
      this.#watchForStall();
    }, stalledMs).unref();
  }

  #adopt(connection: Connection): void {
    this.#connections.set(connection, { idle: false, retiring: false });
    this.#silentAt = undefined;
    connection.once("end", () => this.#connections.delete(connection));
    connection.on("error", (error) => {
      this.#connections.delete(connection);
      if (error instanceof Silence) this.#silentAt = performance.now();
    });
    if (connection.pooled) {
      this.#sparingUntil = Infinity;
      this.#resize();
    }
    if (connection.readOnly) setTimeout(() => this.#retire(connection), readOnlyLifeMs).unref();
    connection.connection.on("errorMessage", (error: unknown) => {
      const outage = outageOf(error);
      if (outage) this.failedAt.set(outage, performance.now());
      if (outage !== "read_only") return;
      for (const other of this.#connections.keys()) if (!other.readOnly) this.#retire(other);
    });
  }

  #mark(connection: Connection, idle: boolean): void {
    const state = this.#connections.get(connection);
    if (!idle) this.#acquired += 1;
    if (state) state.idle = idle;
    // The pool drops a client that is ending as it is released.
    if (idle && state?.retiring) void connection.end();
  }

  #retire(connection: Connection): void {
    const state = this.#connections.get(connection);
    if (!state || state.retiring) return;
    state.retiring = true;
    // An error is how the pool learns that an idle client is to go.
    if (state.idle) connection.emit("error", new ConnectionFailure("The session is read-only."));
  }
}
