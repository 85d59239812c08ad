import { Command } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { lanes } from "#server/channels/registry.ts";
import { runService } from "../runtime/lifetime.ts";
import { openBelfry } from "../runtime/open.ts";
import { devOption, serveWeb, takePort } from "../runtime/web.ts";
import { pauseAllSending, pausedOption, superviseWorkers, splitLanes } from "../runtime/workers.ts";

export const startCommand: Command = new Command("start")
  .description("run the API, the console and the workers (the default)")
  .addOption(pausedOption)
  .addOption(devOption)
  .allowExcessArguments()
  .action((options: { paused?: true; dev?: true }) =>
    runService(async (lifetime) => {
      // As the default command, this one is also handed a mistyped name.
      const [unknown] = startCommand.args;
      if (unknown) startCommand.error(`There is no command "${unknown}": \`belfry --help\` lists them.`);

      const environment = readEnvironment(process.env);
      const server = await takePort(environment, lifetime);
      const ctx = await openBelfry(environment, lifetime, { exclusive: true });
      if (options.paused) await pauseAllSending(ctx);
      void superviseWorkers(ctx, splitLanes(lanes), lifetime);
      await serveWeb(ctx, server, lifetime, options.dev);
    }),
  );
