import { availableParallelism, totalmem } from "node:os";
import { Argument, Option, program } from "commander";
import { buildPages, buildServer, generateClient } from "#bin/checkout/steps.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { type Build, buildOf } from "./builds.ts";
import { middleOf } from "./measure.ts";
import { plan } from "./plan.ts";
import { formatFigure, headerFor } from "./table.ts";
import { reference } from "./targets.ts";
import { stopAll, takeTurns } from "./turns.ts";

const rowNames = plan.flatMap((stage) => stage.map(({ name }) => name));

program
  .name("npm run bench --")
  .description("Measures the built product from outside. CPU is for each message, row or request.")
  .addArgument(new Argument("[rows...]", "the rows to run, or else all but chaos and soak").choices(rowNames))
  .option(
    "--against <commit>",
    "take turns with this commit, or with a built checkout's folder, and give the ratios",
  )
  .option("--quick", "use one run and small inputs, and unless rows are named, only the main ones")
  .addOption(
    new Option("--runs <n>", "give the median of so many (default: 3)").choices(["1", "3", "5", "7", "9"]),
  )
  .parse();
const {
  against,
  quick = false,
  runs = quick ? "1" : "3",
} = program.opts<{ against?: string; quick?: boolean; runs?: string }>();

function otherBuild(): Build | undefined {
  try {
    return against === undefined ? undefined : buildOf(against);
  } catch (error) {
    return program.error((error as Error).message);
  }
}

for (const signal of ["SIGINT", "SIGTERM"])
  process.on(signal, () => void stopAll().finally(() => process.exit(1)));
const other = otherBuild();
await generateClient();
await buildServer();

const stages = plan.map((stage) =>
  stage.filter(({ name, when }) =>
    program.args.length > 0 ? program.args.includes(name) : when === "always" || (when === "full" && !quick),
  ),
);
if (stages.flat().some(({ needsPages }) => needsPages)) await buildPages();

const machine = `${availableParallelism()} ${process.arch} cores, ${Math.round(totalmem() / 2 ** 30)} GB`;
const method = runs === "1" ? "one run" : `the median of ${runs} runs`;
console.log(`${machine}, Node.js ${process.versions.node}, ${method}${quick ? ", small inputs" : ""}`);
console.log(
  `R is the commit ${reference}.${other?.name === reference ? "" : ` Only --against ${reference} grades a multiple of it.`}\n`,
);
console.log(headerFor(other?.name));

const own: Build = { name: "this checkout", folder: packageRoot };
for (const stage of stages) {
  const builds = other && !stage.some(({ alone }) => alone) ? [own, other] : [own];
  const [ours = [], theirs = []] = await takeTurns(stage, builds, { quick, runs: Number(runs) });
  for (const [index, { name }] of stage.entries()) {
    const compared = middleOf(theirs[index] ?? []);
    for (const [place, figure] of middleOf(ours[index] ?? []).entries())
      console.log(formatFigure(name, figure, other && { name: other.name, value: compared[place]?.value }));
  }
}
