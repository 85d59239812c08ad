import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Command } from "commander";
import pg from "pg";
import { type Environment, readEnvironment } from "../runtime/environment.ts";
import { record } from "#server/workspace/access/audit-log.ts";
import { cannotStart } from "#server/platform/base/config.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { outageOf, outageSentences } from "#server/platform/db/outage.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { only, sql } from "#server/platform/db/sql.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";
import { storedAllowList } from "#server/providers/staging/store.ts";
import { dump, load, type Target } from "../postgres/dump.ts";
import { type Lifetime, runCommand } from "../runtime/lifetime.ts";
import { openBelfry, openContext } from "../runtime/open.ts";
import { say } from "../runtime/output.ts";

interface Survey extends Target {
  isInstalled: boolean;
  isInUse: boolean;
}

const secretFileOf = (path: string): string => `${path}.secret`;

async function survey(ctx: Ctx, { dataDir }: Environment): Promise<Survey> {
  const found = await ctx.db.query<Omit<Survey, "url" | "dataDir">>(sql`
    select current_setting('server_version_num')::int / 10000 as major,
      to_regnamespace('belfry') is not null as is_installed,
      exists (
        select from pg_stat_activity
        where datname = current_database() and pid <> pg_backend_pid()
          and application_name in ('belfry', current_setting('application_name'))
      ) as is_in_use`);
  return { ...only(found), url: ctx.config.databaseUrl, dataDir };
}

async function backUp(path: string, lifetime: Lifetime): Promise<void> {
  if (!existsSync(dirname(path))) throw cannotStart(`There is no folder ${dirname(path)}.`);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw cannotStart(`${path} is a folder: name a file, such as ${join(path, "belfry.dump")}.`);
  const environment = readEnvironment(process.env);
  const ctx = await openContext(environment, lifetime);
  const database = await survey(ctx, environment);
  if (!database.isInstalled)
    throw cannotStart("This database holds no Belfry: check DATABASE_URL and BELFRY_DATA_DIR.");
  // A database that is full or read-only is one that people most want a backup of.
  await record({ ...ctx, actor: operator }, ctx.db, { action: "backup.taken" }).catch((error: unknown) => {
    const outage = outageOf(error);
    if (outage !== "full" && outage !== "read_only") throw error;
    say(`${outageSentences[outage]} The audit log will not show this backup.`, "warn");
  });

  // An earlier backup of the same name stays until this one is whole.
  const draft = `${path}.${process.pid}.partial`;
  lifetime.defer(async () => rmSync(draft, { force: true }));
  await dump(database, draft);
  // Someone who never chose a secret does not know that they need it.
  if (!environment.secret) writeFileSync(secretFileOf(path), ctx.config.secret, { mode: 0o600, flush: true });
  renameSync(draft, path);
  const secret = environment.secret ? "BELFRY_SECRET" : secretFileOf(path);
  console.log(`Saved ${path}. To restore it you will also need ${secret}, which unlocks its credentials.`);
}

/** Committed with the backup itself, so that no process can find the one without the other. */
function safeguards(allowTo: AllowList | undefined): string {
  // What was waiting when the backup was taken may have been sent since.
  const pause = "insert into belfry.pauses values ('all', 'a restore', now()) on conflict do nothing";
  const entries = allowTo?.map((entry) => pg.escapeLiteral(entry)).join();
  return entries ? `${pause}; update belfry.installation set allow_to = array[${entries}]` : pause;
}

async function restore(path: string, replace: boolean, lifetime: Lifetime): Promise<void> {
  if (!existsSync(path)) throw cannotStart(`There is no file ${path}.`);
  const environment = readEnvironment(process.env);
  const before = await openContext(environment, lifetime);
  const database = await survey(before, environment);
  if (database.isInUse)
    throw cannotStart("Belfry is running on this database: stop all its processes first.");
  if (database.isInstalled && !replace)
    throw cannotStart("This database already holds a Belfry. To discard it for the backup, add --replace.");

  // Staging stays staging when it is given production's backup.
  const allowTo =
    environment.allowTo ?? (database.isInstalled ? await storedAllowList(before.db) : undefined);
  await load(database, path, safeguards(allowTo));
  console.log(
    "Restored, with all sending paused. Start Belfry, look at what is waiting, and resume on the Operations page.",
  );

  const previousSecret = existsSync(secretFileOf(path))
    ? readFileSync(secretFileOf(path), "utf8").trim()
    : environment.previousSecret;
  const ctx = await openBelfry({ ...environment, databaseUrl: database.url, previousSecret }, lifetime);
  await record({ ...ctx, actor: operator }, ctx.db, { action: "backup.restored" });
  await ctx.db.query(sql`analyze (skip_locked)`);
}

export const backupCommand = new Command("backup")
  .description("save everything that Belfry has stored; it may be running meanwhile")
  .argument("<file>")
  .action((file: string) => runCommand((lifetime) => backUp(resolve(file), lifetime)));

export const restoreCommand = new Command("restore")
  .description("load a backup, with all sending paused")
  .argument("<file>")
  .option("--replace", "discard what Belfry has stored in this database")
  .action((file: string, { replace }: { replace?: true }) =>
    runCommand((lifetime) => restore(resolve(file), Boolean(replace), lifetime)),
  );
