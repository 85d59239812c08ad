import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { Command } from "commander";
import type { Installation } from "#bin/templates/installation.ts";
import type { Schema } from "#server/platform/text/openapi.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openInstallation, type Target, urlOption } from "./installation.ts";

/** A file that tells `belfry/client` what `data` each published template takes. It changes only if a type does. */
async function templateTypes(installation: Installation): Promise<string> {
  const templates: [string, Schema][] = [];
  let cursor: string | null = null;
  do {
    const page = await installation.dataSchemas(cursor);
    for (const { template, schema } of page.data) templates.push([template, schema]);
    cursor = page.nextCursor;
  } while (cursor);
  const { interfaceOf } = await import("#schema-types");
  const declared = await interfaceOf("Templates", Object.fromEntries(templates), { isSent: () => true });
  return `// Written by \`belfry types\`. Run it again after publishing a template.
import type {} from "belfry/client";

declare module "belfry/client" {
${declared.replaceAll(/^(?=.)/gm, "    ")}}
`;
}

export const typesCommand = new Command("types")
  .description("write the type of each template's data, for belfry/client")
  .argument("[file]", "a file that your tsconfig.json includes", "belfry-templates.ts")
  .option(...urlOption)
  .option("--check", "write nothing, and fail if the file is out of date")
  .action((file: string, options: Target & { check?: true }) =>
    runCommand(async (lifetime) => {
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
