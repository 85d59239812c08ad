import { type Environment, readEnvironment } from "./environment.ts";
import { cannotStart, type Config } from "#server/platform/base/config.ts";
import { closeContext, createContext, type Ctx } from "#server/platform/runtime/context.ts";
import { prepareDataKey, withDataKey } from "#server/workspace/access/data-key.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { readAddress } from "#server/platform/db/postgres/address.ts";
import { startTracing } from "#server/platform/base/trace.ts";
import { explainAllowList, notYetInForce } from "#server/providers/staging/allow-list.ts";
import { storeAllowList, storedAllowList } from "#server/providers/staging/store.ts";
import { checkDatabase } from "../postgres/check.ts";
import { isDiskFull } from "../postgres/cluster.ts";
import { holdOwnPostgres } from "../postgres/own-postgres.ts";
import { keptSecret } from "./data-folder.ts";
import type { Lifetime } from "./lifetime.ts";
import { say } from "./output.ts";

interface Options {
  /** Refuse a data folder that another `belfry start` is using. */
  exclusive?: boolean;
}

/** A context on `DATABASE_URL` or on Belfry's own Postgres, for as long as the command runs. */
export async function openContext(
  environment: Environment,
  { defer }: Lifetime,
  options?: Options,
): Promise<Ctx> {
  const { dataDir, host: _host, port: _port, ...settings } = environment;
  let { databaseUrl } = settings;
  // A fault in one of these addresses is explained now, and not at every look into its outbox.
  for (const url of settings.outboxUrls) readAddress(url);
  if (databaseUrl) {
    await checkDatabase(databaseUrl);
  } else {
    const postgres = await holdOwnPostgres(dataDir, options);
    defer(() => postgres.release());
    databaseUrl = postgres.url;
  }
  const config: Config = {
    ...settings,
    databaseUrl,
    secret: settings.secret ?? keptSecret(dataDir, "secret"),
  };
  if (process.env.OTEL_EXPORTER_OTLP_ENDPOINT) defer(await startTracing());
  const ctx = createContext(config);
  if (!settings.databaseUrl) ctx.pool.isDiskFull = () => isDiskFull(dataDir);
  defer(() => closeContext(ctx));
  return ctx;
}

async function keepAllowList(ctx: Ctx): Promise<void> {
  if (ctx.config.allowTo) await storeAllowList(ctx, ctx.config.allowTo);
  const allowTo = await storedAllowList(ctx.db);
  if (allowTo) say(explainAllowList(allowTo), "warn");
}

/** Migrates, makes the ledger's coming partitions, and returns the names of the migrations it ran. */
export async function prepareDatabase(ctx: Ctx): Promise<string[]> {
  const { migrate } = await import("#server/platform/runtime/migrate.ts");
  const { ensurePartitions } = await import("#server/ledger/deliveries/partitions.ts");
  const applied = await migrate(ctx).catch((error: unknown) => {
    if (!(error instanceof Error) || error instanceof BelfryError) throw error;
    throw cannotStart(`Belfry could not bring its tables up to date: ${error.message}.`);
  });
  await ensurePartitions(ctx);
  return applied;
}

/** A context on a database that is up to date, and that has stored the environment's BELFRY_ALLOW_TO. */
export async function openBelfry(
  environment: Environment,
  lifetime: Lifetime,
  options?: Options,
): Promise<Ctx> {
  const ctx = await openContext(environment, lifetime, options);
  await prepareDatabase(ctx);
  await keepAllowList(ctx);
  await prepareDataKey(ctx);
  return withDataKey(ctx);
}

/** For a command that calls operations and ends. A BELFRY_ALLOW_TO left in its shell must not divert production's mail. */
export async function openAsOperator(lifetime: Lifetime): Promise<ActorCtx> {
  const { allowTo, ...environment } = readEnvironment(process.env);
  const ctx = await openBelfry(environment, lifetime);
  if (allowTo && !(await storedAllowList(ctx.db))) say(notYetInForce, "warn");
  return { ...ctx, actor: operator };
}
