import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { runMigrations as migrateQueue } from "graphile-worker";
import type pg from "pg";
import { cannotStart } from "../base/config.ts";
import type { Ctx } from "./context.ts";
import { packageRoot } from "../base/package-root.ts";
import { keepAliveSettings, openConnection } from "../db/postgres/open.ts";
import { queueOptions } from "./queue.ts";

export const migrationsFolder = join(packageRoot, "prisma", "migrations");

const silent = (): void => {};

function knownMigrations(): string[] {
  return readdirSync(migrationsFolder).map((file) => basename(file, ".sql"));
}

async function appliedMigrations(client: pg.Client | pg.Pool): Promise<string[]> {
  const { rowCount } = await client.query("select where to_regclass('belfry.migrations') is not null");
  if (rowCount === 0) return [];
  const { rows } = await client.query<{ name: string }>("select name from belfry.migrations order by id");
  return rows.map(({ name }) => name);
}

export async function isMigrated(ctx: Ctx): Promise<boolean> {
  const applied = await appliedMigrations(ctx.pool);
  return knownMigrations().every((name) => applied.includes(name));
}

async function refuseNewerDatabase(client: pg.Client): Promise<void> {
  const known = knownMigrations();
  const unknown = (await appliedMigrations(client)).find((name) => !known.includes(name));
  if (!unknown) return;
  throw cannotStart(
    `A newer Belfry has upgraded this database (${unknown}): run that version, or restore a backup from before.`,
  );
}

/** Brings the queue's schema and Belfry's up to date, and returns the names of the migrations it ran. */
export async function migrate(ctx: Ctx): Promise<string[]> {
  const client = await openConnection(ctx.config.databaseUrl, keepAliveSettings);
  try {
    // Processes that start together take turns. The lock ends with the connection.
    await client.query("select pg_advisory_lock(hashtext('belfry.migrate'))");
    await refuseNewerDatabase(client);
    await migrateQueue(queueOptions(ctx));
    // The runner would stay in memory for as long as the process, and most starts have nothing for it to do.
    if (await isMigrated(ctx)) return [];
    const { runner } = await import("node-pg-migrate");
    const applied = await runner({
      dbClient: client,
      dir: migrationsFolder,
      direction: "up",
      migrationsSchema: "belfry",
      migrationsTable: "migrations",
      createMigrationsSchema: true,
      noLock: true,
      singleTransaction: true,
      logger: { info: silent, warn: silent, error: silent },
    });
    return applied.map((migration) => migration.name);
  } finally {
    await client.end();
  }
}
