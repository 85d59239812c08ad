// Next reloads pages by itself. For any other change, the server is bundled and started again.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { context, type Plugin } from "esbuild";
import { readEnvironment } from "../runtime/environment.ts";
import { holdOwnPostgres } from "../postgres/own-postgres.ts";
import { runCommand, untilStopped } from "../runtime/lifetime.ts";
import { generateClient, prismaFiles, serverBundle } from "./steps.ts";

let belfry: ChildProcess | undefined;

async function stop(): Promise<void> {
  if (belfry?.kill("SIGTERM")) await once(belfry, "exit");
}

const restartOnChange: Plugin = {
  name: "restart-on-change",
  setup(build) {
    build.onStart(generateClient);
    build.onLoad({ filter: /belfry\.ts$/ }, () => ({
      watchFiles: prismaFiles().map((path) => resolve(path)),
    }));
    build.onEnd(async ({ errors }) => {
      if (errors.length > 0) return;
      await stop();
      belfry = fork("dist/belfry.js", ["start", "--dev", ...process.argv.slice(2)], {
        execArgv: ["--enable-source-maps"],
      });
    });
  },
};

await runCommand(async (lifetime) => {
  const { databaseUrl, dataDir } = readEnvironment(process.env);
  if (!databaseUrl) {
    // Held here, it stays up from one restart to the next.
    const postgres = await holdOwnPostgres(dataDir);
    lifetime.defer(() => postgres.release());
  }
  rmSync("dist", { recursive: true, force: true });
  const bundler = await context({ ...serverBundle, plugins: [restartOnChange] });
  lifetime.defer(stop);
  lifetime.defer(() => bundler.dispose());
  await bundler.watch();
  await untilStopped(lifetime);
});
