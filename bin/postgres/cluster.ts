import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import { cannotStart } from "#server/platform/base/config.ts";
import { type Account, accountFor, as, canEnter, giveTo } from "./account.ts";
import { findBinaries } from "./binaries.ts";
import { installBinaries } from "./install.ts";

export const superuser = "belfry";

export function clusterFolder(dataDir: string): string {
  return join(dataDir, "postgres");
}

/** Postgres needs room for one more file of its write-ahead log. */
const walFileBytes = 16 * 2 ** 20;

export function isDiskFull(dataDir: string): boolean {
  if (!existsSync(clusterFolder(dataDir))) return false;
  const { bavail, bsize } = statfsSync(clusterFolder(dataDir));
  return bavail * bsize < walFileBytes;
}

/** None of these trades away durability: `fsync`, `synchronous_commit` and `full_page_writes` stay on. */
function tuning(): string {
  const memoryMb = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20;
  return `
# Belfry's settings. Yours may follow.
max_connections = 200
shared_buffers = ${Math.round(Math.min(Math.max(memoryMb / 8, 128), 2048))}MB
work_mem = 16MB
maintenance_work_mem = 128MB
random_page_cost = 1.1
# A campaign writes in bursts. Rare checkpoints mean fewer whole pages in the write-ahead log.
max_wal_size = 2GB
checkpoint_timeout = 15min
# The queue's tables are small, and change with every batch.
autovacuum_naptime = 10s
timezone = 'UTC'
# The role and Belfry's schema have one name, so an application's tables would otherwise be made among Belfry's.
search_path = 'public'
# Statements and the details of errors hold people's addresses.
log_error_verbosity = terse
log_min_error_statement = panic
log_checkpoints = off
`;
}

/** Works in a folder of its own, so that an interrupted first start leaves no half-made database. */
function initialise(dataDir: string, binaries: string, account: Account, password: string): void {
  const draft = mkdtempSync(join(dataDir, "new-"));
  try {
    const passwordFile = join(draft, "password");
    const data = join(draft, "data");
    writeFileSync(passwordFile, password);
    for (const path of [draft, passwordFile]) giveTo(account, path);
    const initdb = spawnSync(
      join(binaries, "initdb"),
      [
        `--pgdata=${data}`,
        `--username=${superuser}`,
        `--pwfile=${passwordFile}`,
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        // Sorting by bytes is quick and survives upgrades of the system. Letter case still follows Unicode.
        "--locale=C",
        `--lc-ctype=${process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8"}`,
      ],
      { ...as(account), encoding: "utf8" },
    );
    if (initdb.status !== 0) {
      throw cannotStart(`Postgres could not create a database in ${dataDir}: ${initdb.stderr.trim()}`);
    }
    appendFileSync(join(data, "postgresql.conf"), tuning());
    renameSync(data, clusterFolder(dataDir));
  } catch (error) {
    const anotherProcessWon = existsSync(clusterFolder(dataDir));
    if (!anotherProcessWon) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Finds or installs the programs and creates the database, as far as that is not done already. */
export function prepareCluster(dataDir: string, password: string): { binaries: string; account: Account } {
  const cluster = clusterFolder(dataDir);
  const major = existsSync(cluster) ? Number(readFileSync(join(cluster, "PG_VERSION"), "utf8")) : undefined;
  const account = accountFor(cluster);
  if (!canEnter(account, dataDir)) {
    const { mode } = statSync(dataDir);
    const passable = 0o011;
    chmodSync(dataDir, mode | passable);
    if (!canEnter(account, dataDir)) {
      chmodSync(dataDir, mode);
      throw cannotStart(
        `Postgres does not run as root, and no other user can reach ${dataDir}: set BELFRY_DATA_DIR to a folder such as /var/lib/belfry.`,
      );
    }
  }
  const binaries = findBinaries(dataDir, account, major) ?? installBinaries(dataDir, account, major);
  if (!major) initialise(dataDir, binaries, account, password);
  return { binaries, account: accountFor(cluster) };
}
