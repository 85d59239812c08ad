import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type BuildOptions } from "esbuild";
import type { Document } from "#server/platform/text/openapi.ts";

/** One step of the build. It is skipped while the files that it last read are unchanged. */
interface Step {
  /** The folder it writes. The record of its inputs is kept there, and so goes when the output goes. */
  output: string;
  /** The inputs that are known beforehand. */
  sources: () => string[];
  /** The inputs that those import. */
  imports?: () => Promise<string[]>;
  run: () => Promise<unknown> | void;
}

function filesIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => pattern.test(name) && !/\.test\.tsx?$/.test(name))
    .map((name) => join(folder, name));
}

function digest(paths: string[]): string {
  const hash = createHash("sha256");
  for (const path of [...new Set([...paths, "package-lock.json", "bin/checkout/steps.ts"])].toSorted()) {
    if (existsSync(path)) hash.update(`${path}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}

async function take(step: Step): Promise<void> {
  const recordFile = join(step.output, "inputs.json");
  if (existsSync(recordFile)) {
    const last = JSON.parse(readFileSync(recordFile, "utf8")) as { imports: string[]; digest: string };
    if (last.digest === digest([...step.sources(), ...last.imports])) return;
    rmSync(recordFile);
  }
  const imports = (await step.imports?.()) ?? [];
  const record = { imports, digest: digest([...step.sources(), ...imports]) };
  await step.run();
  writeFileSync(recordFile, JSON.stringify(record));
}

/** Runs a package's command, and shows what it printed only if it fails. */
function runTool(script: string, ...args: string[]): void {
  const quiet = { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" };
  const { status, stdout, stderr } = spawnSync(process.execPath, [join("node_modules", script), ...args], {
    encoding: "utf8",
    env: { ...process.env, ...quiet, NODE_ENV: "production" },
  });
  if (status !== 0) throw new Error(`${stdout}${stderr}`);
}

const bundling = {
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  external: ["#schema-types"],
  outdir: "dist",
} satisfies BuildOptions;

async function importsOf(entryPoints: string[]): Promise<string[]> {
  const { metafile } = await build({
    ...bundling,
    entryPoints,
    external: [...bundling.external, "*.css", "*.svg", "*.png"],
    splitting: true,
    metafile: true,
    write: false,
    logLevel: "silent",
  });
  return Object.keys(metafile.inputs).map((path) => path.replace(/ with \{.*/, ""));
}

const serverEntries = ["bin/belfry.ts", "bin/worker-process.ts", "bin/render-process.ts"];

export const serverBundle: BuildOptions = {
  ...bundling,
  entryPoints: serverEntries,
  splitting: true,
  target: "node20.19",
  sourcemap: true,
  sourcesContent: false,
};

export function prismaFiles(): string[] {
  return filesIn("prisma", /\.(prisma|sql)$/);
}

export function generateClient(): Promise<void> {
  return take({
    output: "server/platform/generated",
    sources: () => filesIn("prisma", /\.prisma$/),
    run: () => runTool("prisma/build/index.js", "generate"),
  });
}

export function buildServer(): Promise<void> {
  return take({
    output: "dist",
    sources: () => ["tsconfig.json"],
    imports: () => importsOf(serverEntries),
    run: () => {
      rmSync("dist", { recursive: true, force: true });
      return build({ ...serverBundle, logLevel: "silent" });
    },
  });
}

const schemaTypes = "bin/schema-types/index.ts";

/** For `belfry types`. It takes its packages along, which are CommonJS in part. */
function buildSchemaTypes(): Promise<void> {
  return take({
    output: "dist/schema-types",
    sources: () => [schemaTypes],
    run: () =>
      build({
        entryPoints: [schemaTypes],
        bundle: true,
        platform: "node",
        minify: true,
        outfile: "dist/schema-types/index.cjs",
        logLevel: "silent",
      }),
  });
}

function generateClientTypes(): Promise<void> {
  return take({
    output: "client/generated",
    sources: () => ["dist/inputs.json", "bin/checkout/client-types.ts", schemaTypes],
    run: async () => {
      // It loads a compiler, which a build that has nothing to do should not wait for.
      const { clientTypes } = await import("./client-types.ts");
      const printed = execFileSync(process.execPath, ["dist/belfry.js", "openapi"], {
        encoding: "utf8",
        maxBuffer: Infinity,
      });
      mkdirSync("client/generated", { recursive: true });
      writeFileSync("client/generated/api.ts", await clientTypes(JSON.parse(printed) as Document));
    },
  });
}

/** `belfry/client` and `belfry/react`, as JavaScript and declarations. Their types come from the built server. */
export async function buildLibrary(): Promise<void> {
  await Promise.all([buildSchemaTypes(), generateClientTypes()]);
  await take({
    output: "dist/client",
    sources: () => filesIn("client", /\.(tsx?|json)$/),
    run: () => {
      rmSync("dist/client", { recursive: true, force: true });
      runTool("typescript/bin/tsc", "--project", "client/tsconfig.build.json");
    },
  });
}

export function pageImports(): Promise<string[]> {
  return importsOf(filesIn("app", /\.tsx?$/));
}

export function buildPages(): Promise<void> {
  return take({
    output: ".next",
    sources: () => [
      ...filesIn("app", /\.\w+$/),
      ...readdirSync(".").filter((name) => /^(next|postcss)\.config\./.test(name)),
    ],
    imports: pageImports,
    run: () => {
      console.error("Building the console…");
      runTool("next/dist/bin/next", "build");
    },
  });
}
