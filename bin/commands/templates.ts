import { Command } from "commander";
import type { Outcome, PushOptions } from "#bin/templates/sync.ts";
import { type Lifetime, runCommand } from "../runtime/lifetime.ts";
import { openInstallation, type Target, urlOption } from "./installation.ts";

async function report(outcomes: AsyncIterable<Outcome>, { stopping }: Lifetime): Promise<void> {
  let count = 0;
  for await (const { key, ok, message } of outcomes) {
    count++;
    (ok ? console.log : console.error)(`${key}: ${message}`);
    if (!ok) process.exitCode = 1;
    if (stopping.aborted) return;
  }
  if (count === 0) console.log("There are no templates yet.");
}

export const templatesCommand = new Command("templates").description("keep templates as files");

templatesCommand
  .command("pull")
  .description("write each published template to a folder of its own")
  .argument("[folder]", "where the templates go", "templates")
  .option(...urlOption)
  .action((folder: string, options: Target) =>
    runCommand(async (lifetime) => {
      const { pullTemplates } = await import("#bin/templates/sync.ts");
      await report(pullTemplates(await openInstallation(options, lifetime), folder), lifetime);
    }),
  );

templatesCommand
  .command("push")
  .description("publish templates from files")
  .argument("[path]", "a folder of templates, one template's folder, or a react-email component", "templates")
  .option(...urlOption)
  .option("--force", "overwrite what was changed in the console since the last pull")
  .option("--confirm", "the application is ready for new variables and channels")
  .option("--subject <text>", "for a component on its own")
  .option("--category <key>", "for a component on its own")
  .option("--locale <tag>", "for a component on its own (default: en)")
  .action((path: string, options: Target & PushOptions) =>
    runCommand(async (lifetime) => {
      const { pushTemplates } = await import("#bin/templates/sync.ts");
      await report(pushTemplates(await openInstallation(options, lifetime), path, options), lifetime);
    }),
  );
