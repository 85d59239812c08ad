import { Command, InvalidArgumentError } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { type Lane, lanes } from "#server/channels/registry.ts";
import { runService } from "../runtime/lifetime.ts";
import { openBelfry } from "../runtime/open.ts";
import { say } from "../runtime/output.ts";
import {
  pauseAllSending,
  pausedOption,
  runWorkerHere,
  superviseWorkers,
  splitLanes,
} from "../runtime/workers.ts";

function parseLanes(text: string): Lane[] {
  const names = new Set(
    text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  );
  const chosen = lanes.filter((lane) => names.has(lane));
  if (chosen.length > 0 && chosen.length === names.size) return chosen;
  throw new InvalidArgumentError(`The lanes are ${lanes.join(", ")}.`);
}

export const workerCommand = new Command("worker")
  .description("run workers alone")
  .option("--lanes <lanes>", "the lanes to serve, separated by commas", parseLanes, [...lanes])
  .addOption(pausedOption)
  .action((options: { lanes: Lane[]; paused?: true }) =>
    runService(async (lifetime) => {
      const ctx = await openBelfry(readEnvironment(process.env), lifetime);
      if (options.paused) await pauseAllSending(ctx);
      // The other lanes need a process that was started with their flags and priority.
      const bulk = splitLanes(options.lanes.filter((lane) => lane !== "critical"));
      const started = superviseWorkers(ctx, bulk, lifetime);
      if (options.lanes.includes("critical")) await runWorkerHere(ctx, ["critical"], lifetime);
      await started;
      say(`Belfry is ready to send: ${options.lanes.join(", ")}`);
    }),
  );
