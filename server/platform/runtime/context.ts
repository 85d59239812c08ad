import { type Clock, systemClock } from "../time/clock.ts";
import type { Config } from "../base/config.ts";
import { PrismaClient } from "../generated/client.ts";
import { createLog, type Log } from "../base/log.ts";
import { prismaAdapter } from "../db/joined-prisma.ts";
import { keepAliveSettings } from "../db/postgres/open.ts";
import { Pool } from "../db/postgres/pool.ts";
import { createSecrets, type Secrets } from "../base/secrets.ts";
import { createDatabase, type Database } from "../db/sql.ts";

export interface Ctx {
  config: Config;
  clock: Clock;
  log: Log;
  /** A process that serves anything has them from `withDataKey`. */
  secrets: Secrets;
  /** For ordinary reads and writes. */
  prisma: PrismaClient;
  /** For set-based SQL. */
  db: Database;
  /** The connections under both of them. */
  pool: Pool;
  /** Set by `inOneCommit`, where `prisma` and `db` are one transaction: the context outside it, and what waits for its end. */
  enclosing?: { outer: Ctx; afterCommit: (() => void)[] };
}

export function createContext(config: Config, clock: Clock = systemClock): Ctx {
  const log = createLog(config.logLevel);
  const settings = {
    ...keepAliveSettings,
    // A frozen process must not keep its locks for longer than its lease.
    idle_in_transaction_session_timeout: "8s",
    // Compiling a batch statement costs far more than running it.
    jit: "off",
    // Prisma reads and writes every time as if the session's zone were UTC.
    timezone: "UTC",
  };
  const pool = new Pool(config.databaseUrl, { max: 16, settings, log });

  return {
    config,
    clock,
    log,
    pool,
    secrets: createSecrets(config.secret),
    prisma: new PrismaClient({ adapter: prismaAdapter(pool) }),
    db: createDatabase(pool),
  };
}

export async function closeContext(ctx: Ctx): Promise<void> {
  await ctx.prisma.$disconnect();
  await ctx.pool.end();
}

/** Gives each context its own lazily made value, such as a cache. Copies of a context share it. */
export function perContext<Value>(create: (ctx: Ctx) => Value): (ctx: Ctx) => Value {
  const values = new WeakMap<Pool, Value>();
  return (ctx) => {
    if (!values.has(ctx.pool)) values.set(ctx.pool, create(ctx.enclosing?.outer ?? ctx));
    return values.get(ctx.pool) as Value;
  };
}
