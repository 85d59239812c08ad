import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import envPaths from "env-paths";

/** A built checkout of Belfry. */
export interface Build {
  name: string;
  folder: string;
}

function commitOf(revision: string, cwd = "."): string | undefined {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  const { status, stdout } = spawnSync("git", args, { cwd, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** It is renamed last, so that a folder with a commit's name is whole. */
function unpack(commit: string, folder: string): void {
  const partial = mkdtempSync(`${folder}-`);
  const archive = join(partial, "source.tar");
  execFileSync("git", ["archive", "--output", archive, commit]);
  execFileSync("tar", ["-xf", archive, "-C", partial]);
  rmSync(archive);
  renameSync(partial, folder);
}

/** A checkout's folder is used as it is. A commit is built in the user's cache, and kept there for the next time. */
export function buildOf(commitOrFolder: string): Build {
  if (existsSync(join(commitOrFolder, "package.json"))) {
    const folder = resolve(commitOrFolder);
    if (!existsSync(join(folder, "dist", "belfry.js")))
      throw new Error(`Run npm run build in ${folder} first.`);
    return { name: commitOf("HEAD", folder)?.slice(0, 7) ?? commitOrFolder, folder };
  }
  const commit = commitOf(commitOrFolder);
  if (!commit)
    throw new Error(
      `"${commitOrFolder}" is neither a checkout nor a commit here. A shallow clone needs git fetch --unshallow.`,
    );
  const { cache } = envPaths("belfry-bench", { suffix: "" });
  const folder = join(cache, commit);
  mkdirSync(cache, { recursive: true });
  if (!existsSync(folder)) unpack(commit, folder);
  console.error(`(${commitOrFolder} is built in ${folder})`);
  // The commit's own build installs what is missing, and skips what is done.
  execFileSync("npm", ["run", "--silent", "build"], {
    cwd: folder,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  return { name: commit.slice(0, 7), folder };
}
