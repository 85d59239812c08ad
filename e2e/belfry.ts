import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { QueryResultRow } from "pg";
import { runningUrl, stopServer } from "#bin/postgres/server.ts";
import { Breach, type Contract, contractOf, exchangeOf } from "#server/api/openapi/testing.ts";
import type { Document } from "#server/platform/text/openapi.ts";
import type { Lane } from "#server/channels/registry.ts";
import { putPostgresOnPath, query, scratchDatabase, scratchFolder } from "./postgres.ts";
import { type BelfryProcess, runBelfry, type Variables } from "./process.ts";
import { reservePort } from "./reserve-port.ts";

export const apiKey = "a-key-that-only-tests-use-ever";
export const owner = { email: "owner@example.com", password: "a password that only tests use" };

export interface BelfryOptions {
  /** The default is `["start"]`. With `["web"]` nothing is sent until `startWorker`. */
  args?: string[];
  /** Added to the harness's own. `undefined` unsets one, such as BELFRY_ADMIN_EMAIL. */
  env?: Variables;
  /** A database's address, or "own" for Belfry's own Postgres. The default is a fresh one on the test server. */
  database?: string;
  /** An installed `belfry` to run instead of the checkout's. */
  program?: string;
  /** For the benchmark: answers are not checked against the OpenAPI document. */
  unchecked?: boolean;
}

/** The built product, seen from outside. */
export interface Belfry {
  url: string;
  dataDir: string;
  env: Variables;
  /** The process that serves `url`. */
  main: BelfryProcess;
  /** Throws if a REST response is not as the OpenAPI document says. `request` asks it about each. */
  check: Contract;
  /** Calls `/api/v1` + `path` with the key. A string body is sent as it is, and any other as JSON. */
  request(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<Response>;
  /** Like `request`, but gives the JSON answer, and throws unless the status is 2xx. */
  api<Answer = unknown>(
    method: string,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Answer>;
  /** Runs SQL on a connection of its own, as an application would. */
  sql<Row extends QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Runs any `belfry` command with the same settings. */
  run(args: string[], env?: Variables): BelfryProcess;
  startWorker(lanes?: Lane[]): Promise<BelfryProcess>;
  /** Starts `main` again, once it has been stopped or killed. */
  startAgain(args?: string[]): Promise<void>;
  /** Ends every process at once, and removes the data. */
  stop(): Promise<void>;
}

let contract: Contract | undefined;

async function whenReady(started: BelfryProcess): Promise<BelfryProcess> {
  await started.printed(/Belfry is ready/);
  return started;
}

export async function startBelfry({ args = ["start"], ...options }: BelfryOptions = {}): Promise<Belfry> {
  const own = options.database === "own";
  if (own) putPostgresOnPath();
  const scratch = options.database ? undefined : await scratchDatabase();
  const dataDir = scratchFolder();
  const port = options.env?.PORT ?? String(await reservePort());
  const url = `http://127.0.0.1:${port}`;
  const env: Variables = {
    PORT: port,
    BELFRY_URL: url,
    BELFRY_DATA_DIR: dataDir,
    DATABASE_URL: own ? undefined : (options.database ?? scratch?.url),
    BELFRY_API_KEY: apiKey,
    BELFRY_ALLOW_NETWORKS: "127.0.0.1",
    BELFRY_ADMIN_EMAIL: owner.email,
    BELFRY_ADMIN_PASSWORD: owner.password,
    ...options.env,
  };
  const processes: BelfryProcess[] = [];
  const breaches: unknown[] = [];

  function run(commandLine: string[], more?: Variables): BelfryProcess {
    const started = runBelfry(commandLine, { ...env, ...more }, options.program);
    processes.push(started);
    return started;
  }

  const belfry: Belfry = {
    url,
    dataDir,
    env,
    run,
    main: run(args),
    async check(exchange) {
      if (options.unchecked || !exchange.url.startsWith(`${url}/api/v1/`)) return;
      contract ??= await contractOf((await (await fetch(`${url}/api/v1/openapi.json`)).json()) as Document);
      await contract(exchange).catch((error: unknown) => {
        if (error instanceof Breach) breaches.push(error);
        throw error;
      });
    },
    async request(method, path, body, headers) {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json", ...headers },
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
      await belfry.check(exchangeOf(method, response.url, response));
      return response;
    },
    async api<Answer>(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
      const response = await belfry.request(method, path, body, headers);
      if (!response.ok)
        throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
      return (response.status === 204 ? undefined : await response.json()) as Answer;
    },
    sql: (text, values) => query(env.DATABASE_URL ?? runningUrl(dataDir), text, values),
    startWorker: (lanes) => whenReady(run(lanes ? ["worker", "--lanes", lanes.join(",")] : ["worker"])),
    async startAgain(again = args) {
      belfry.main = await whenReady(run(again));
    },
    async stop() {
      await Promise.all(processes.map((started) => started.kill()));
      await stopServer(dataDir, "SIGQUIT");
      await scratch?.remove();
      rmSync(dataDir, { recursive: true, force: true });
      // A test of failures may have caught it, and taken it for an outage.
      if (breaches.length > 0) throw breaches[0];
    },
  };
  await whenReady(belfry.main).catch(async (error: unknown) => {
    await belfry.stop();
    throw error;
  });
  return belfry;
}

/** Asks until `check` gives something truthy, and returns that. */
export async function until<Value>(
  what: string,
  check: () => Value | Promise<Value>,
  { timeoutMs = 60_000, everyMs = 100 } = {},
): Promise<Exclude<NonNullable<Value>, false>> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(everyMs)) {
    const value = await check();
    if (value) return value as Exclude<NonNullable<Value>, false>;
  }
  throw new Error(`Gave up waiting until ${what}.`);
}
