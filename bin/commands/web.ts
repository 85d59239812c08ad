import { Command } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { runService } from "../runtime/lifetime.ts";
import { openBelfry } from "../runtime/open.ts";
import { serveWeb, takePort } from "../runtime/web.ts";

export const webCommand = new Command("web").description("run the API and the console alone").action(() =>
  runService(async (lifetime) => {
    const environment = readEnvironment(process.env);
    const server = await takePort(environment, lifetime);
    await serveWeb(await openBelfry(environment, lifetime), server, lifetime);
  }),
);
