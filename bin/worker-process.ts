// The entry point of the workers that `belfry start` and `belfry worker` keep, as processes or threads. Its arguments are lanes.
import { parentPort } from "node:worker_threads";
import { readEnvironment } from "./runtime/environment.ts";
import { withDataKey } from "#server/workspace/access/data-key.ts";
import type { Lane } from "#server/channels/registry.ts";
import { runService } from "./runtime/lifetime.ts";
import { openContext } from "./runtime/open.ts";
import { tuneV8 } from "./runtime/tune-v8.ts";
import { runWorkerHere } from "./runtime/workers.ts";

tuneV8();
await runService(async (lifetime) => {
  const ctx = await withDataKey(await openContext(readEnvironment(process.env), lifetime));
  await runWorkerHere(ctx, process.argv.slice(2) as Lane[], lifetime);
  // The callback takes the error of a parent that has gone meanwhile.
  process.send?.("ready", () => {});
  parentPort?.postMessage("ready", []);
});
