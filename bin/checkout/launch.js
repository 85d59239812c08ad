// What the npm scripts of a checkout run: `launch.js ENTRY ARGS…` installs and builds whatever is missing or
// out of date, then runs ENTRY in this process. It is JavaScript because at first nothing is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

/**
 * @param {string} lockFile
 * @returns {Record<string, { version: string, optional?: boolean }>}
 */
function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};
}

/**
 * @param {string} folder A package that npm's own list does not have.
 * @returns {string | undefined}
 */
function versionIn(folder) {
  const file = `${folder}/package.json`;
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).version : undefined;
}

/** @returns {boolean} */
function isInstalled() {
  // npm writes this file last, so an interrupted installation has none.
  if (!existsSync("node_modules/.package-lock.json")) return false;
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, wanted]) =>
      path === "" || wanted.optional || (installed[path]?.version ?? versionIn(path)) === wanted.version,
  );
}

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {void}
 */
function run(program, args) {
  const { status } = spawnSync(program, args, { stdio: ["ignore", process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Belfry needs Node.js 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

// npm passes on every signal but the one of `kill -9`, after which this process would keep the port.
const npm = process.ppid;
const orphanWatch = setInterval(() => {
  if (process.ppid === npm) return;
  clearInterval(orphanWatch);
  process.kill(process.pid, "SIGTERM");
}, 200).unref();

if (!isInstalled()) {
  console.error("Installing packages…");
  run("npm", ["ci", "--include=dev", "--ignore-scripts", "--loglevel=error"]);
}

const [entry = ""] = process.argv.splice(2, 1);
const { href } = pathToFileURL(entry);
if (entry.endsWith(".ts")) {
  (await import("tsx/esm/api")).register();
} else {
  // In a process of its own, so that the compilers do not stay in the server's memory.
  run(process.execPath, ["--import=tsx", "bin/checkout/build.ts"]);
  // npm runs a script in the package's folder. The paths that a person gives Belfry start from where they were.
  process.chdir(process.env.INIT_CWD ?? ".");
}
await import(href);
