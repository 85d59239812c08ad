import { join } from "node:path";
import { startBelfry } from "#e2e/belfry.ts";
import type { Build } from "./builds.ts";
import { preciseNow } from "./measure.ts";
import type { PlannedRow } from "./plan.ts";
import type { Bench, Figure } from "./row.ts";
import { startSink } from "./sink/sink.ts";
import { amount } from "./table.ts";

type Options = Pick<Bench, "quick" | "runs">;

const running: { stop(): unknown }[] = [];

export async function stopAll(): Promise<void> {
  for (const started of running.splice(0)) await started.stop();
}

async function kept<Started extends { stop(): unknown }>(starting: Promise<Started>): Promise<Started> {
  const started = await starting;
  running.push(started);
  return started;
}

function benchFor({ folder }: Build, options: Options): Bench {
  const installations = new Map<unknown, Promise<unknown>>();
  const program = join(folder, "dist", "belfry.js");
  const bench: Bench = {
    ...options,
    folder,
    startBelfry: (more) => kept(startBelfry({ database: "own", unchecked: true, program, ...more })),
    startSink: () => kept(startSink()),
    shared<Installation>(setUp: (bench: Bench) => Promise<Installation>) {
      if (!installations.has(setUp)) installations.set(setUp, setUp(bench));
      return installations.get(setUp) as Promise<Installation>;
    },
  };
  return bench;
}

/** Gives nothing if the row fails. It reports on standard error, so that standard output is the table alone. */
async function attempt(row: PlannedRow, build: Build, bench: Bench): Promise<Figure[] | undefined> {
  const startedAt = preciseNow();
  const figures: Figure[] = [];
  try {
    for await (const figure of await row.run(bench)) figures.push(figure);
  } catch (error) {
    console.error(`The row "${row.name}" failed on ${build.name}:`, error, figures);
    process.exitCode = 1;
    return undefined;
  }
  const graded = figures.filter(({ targets }) => targets).slice(0, 4);
  const values = graded.map(({ value, unit }) => `, ${amount(value, unit)}`).join("");
  console.error(
    `(${row.name} on ${build.name} took ${Math.round((preciseNow() - startedAt) / 1000)} s${values})`,
  );
  return figures;
}

/**
 * Runs a stage's rows on each build in turn. Each turn has new installations and the machine to itself.
 * Gives the figures by build, row and run. A row that has failed on a build has none there, and is not tried again.
 */
export async function takeTurns(
  stage: PlannedRow[],
  builds: Build[],
  options: Options,
): Promise<Figure[][][][]> {
  const [turns, runs] = stage.some(({ once }) => once) ? [1, options.runs] : [options.runs, 1];
  const sides = builds.map((build) => ({
    build,
    rows: stage.map((row) => ({ row, results: [] as Figure[][] })),
  }));
  for (let turn = 0; turn < turns; turn++) {
    for (const { build, rows } of sides) {
      const bench = benchFor(build, { ...options, runs });
      for (const { row, results } of rows.filter((one) => one.results.length === turn)) {
        const figures = await attempt(row, build, bench);
        if (figures) results.push(figures);
        else results.length = 0;
      }
      await stopAll();
    }
  }
  return sides.map(({ rows }) => rows.map(({ results }) => results));
}
