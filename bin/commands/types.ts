import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { Command } from "commander";
import { BelfryError } from "#server/platform/base/errors.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openInstallation, type Target, urlOption } from "./installation.ts";

export const typesCommand = new Command("types")
  .description("write the type of each template's data, for belfry/client")
  .argument("[file]", "a file that your tsconfig.json includes", "belfry-templates.ts")
  .option(...urlOption)
  .option("--check", "write nothing, and fail if the file is out of date")
  .action((file: string, options: Target & { check?: true }) =>
    runCommand(async (lifetime) => {
      const { templateTypes } = await import("#server/content/code/types.ts");
      const types = await templateTypes(await openInstallation(options, lifetime));
      if (types === (await readFile(file, "utf8").catch(() => undefined)))
        return console.log(`${file} is up to date.`);
      if (options.check)
        throw new BelfryError("conflict", `${file} is out of date. Run this without --check.`);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, types);
      console.log(`Wrote ${file}.`);
    }),
  );
