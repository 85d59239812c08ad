import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cannotStart } from "#server/platform/base/config.ts";

/** Linking fails if the name is taken, so processes that start together all read the same, whole, file. */
function createOnce(path: string, content: string): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, content, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
}

/** A random secret, made on first use and kept in the data folder. */
export function keptSecret(dataDir: string, name: string): string {
  const path = join(dataDir, name);
  try {
    mkdirSync(dataDir, { recursive: true });
    if (!existsSync(path)) createOnce(path, randomBytes(32).toString("base64url"));
    return readFileSync(path, "utf8").trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw cannotStart(
      `Belfry cannot keep its data in ${dataDir} (${code}): set BELFRY_DATA_DIR to a folder that this user can write to.`,
    );
  }
}
