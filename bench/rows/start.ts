import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { environmentWith } from "#e2e/process.ts";
import { millisecondsOf, preciseNow } from "../measure.ts";
import type { Figure, Row } from "../row.ts";
import { targets } from "../targets.ts";
import { usageSinceStart } from "../usage.ts";
import { workersStarted } from "../workspace.ts";

/** A second `npm start`, with Postgres stopped and nothing to build, until it says that it is ready. Then the CLI. */
export const run: Row = async (bench) => {
  const belfry = await bench.startBelfry();
  await belfry.main.stop();

  async function timeStart(): Promise<Figure> {
    const startedAt = preciseNow();
    const npm = spawn("npm", ["start"], {
      cwd: bench.folder,
      env: environmentWith(belfry.env),
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(npm, "exit");
    try {
      for await (const line of createInterface(npm.stdout)) {
        if (!line.includes("Belfry is ready")) continue;
        const value = (preciseNow() - startedAt) / 1000;
        // The workers may still be loading, and their memory counts too.
        await workersStarted(belfry, startedAt);
        const usage = usageSinceStart(npm.pid, belfry.dataDir);
        return {
          label: "second npm start, to ready",
          value,
          unit: "s",
          targets: targets.startSeconds,
          usage,
        };
      }
      throw new Error("npm start ended before it was ready.");
    } finally {
      npm.kill("SIGTERM");
      await exited;
    }
  }

  async function runCli(): Promise<void> {
    if ((await belfry.run(["--help"]).ended) !== 0) throw new Error("belfry --help failed.");
  }

  // The first may have something to build.
  await timeStart();
  return [await timeStart(), { label: "belfry --help", value: await millisecondsOf(runCli), unit: "ms" }];
};
