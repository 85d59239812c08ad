import { Command } from "commander";
import { readEnvironment } from "../runtime/environment.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openContext, prepareDatabase } from "../runtime/open.ts";

export const migrateCommand = new Command("migrate")
  .description("bring the database up to date, and stop")
  .action(() =>
    runCommand(async (lifetime) => {
      const applied = await prepareDatabase(await openContext(readEnvironment(process.env), lifetime));
      for (const name of applied) console.log(`Applied ${name}`);
      console.log("The database is up to date.");
    }),
  );
