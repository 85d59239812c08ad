import { spawnSync } from "node:child_process";
import { cannotStart } from "#server/platform/base/config.ts";
import { say } from "../runtime/output.ts";
import { type Account, isRoot } from "./account.ts";
import { condaClientPrefix, condaPrefix, findBinaries, findClientPrograms, oldestMajor } from "./binaries.ts";

type CommandLine = [program: string, ...args: string[]];

/** What a new installation gets from the package managers that need a version named. */
const preferredMajor = 17;

function isInstalled(program: string): boolean {
  return spawnSync(program, ["--version"]).status === 0;
}

function succeeds(what: string, [program, ...args]: CommandLine): boolean {
  say(`Belfry needs ${what}, and is installing it: ${program} ${args.join(" ")}`, "warn");
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(program, args, { stdio: ["ignore", process.stderr, process.stderr], env }).status === 0;
}

/** What each package manager calls the same programs. */
interface Packages {
  apt: string;
  conda: string;
  condaPrefix: string;
  formula: string;
}

/** Tries each package manager at hand, until `find` finds the programs' folder. */
function install(what: string, packages: Packages, find: () => string | undefined): string | undefined {
  const apt: CommandLine[] = [
    ["apt-get", "update", "-qq"],
    ["apt-get", "install", "-y", "-qq", "--no-install-recommends", packages.apt],
  ];
  const conda = (program: string): CommandLine[] => [
    [
      program,
      "create",
      "--yes",
      "--override-channels",
      "--channel=conda-forge",
      `--prefix=${packages.condaPrefix}`,
      packages.conda,
    ],
  ];
  const ways: CommandLine[][] = [
    ...(isRoot ? [apt] : []),
    ...["micromamba", "mamba", "conda"].map(conda),
    [["brew", "install", packages.formula]],
  ];
  for (const steps of ways) {
    if (!steps.every(([program]) => isInstalled(program))) continue;
    const folder = steps.every((step) => succeeds(what, step)) && find();
    if (folder) return folder;
  }
  return undefined;
}

/** Installs the server's programs with the package manager at hand, and returns their folder. */
export function installBinaries(dataDir: string, account: Account, major?: number): string {
  const aptPackage = major ? `postgresql-${major}` : "postgresql";
  const formula = `postgresql@${major ?? preferredMajor}`;
  const conda = major ? `postgresql=${major}` : `postgresql>=${oldestMajor}`;
  const packages = { apt: aptPackage, conda, condaPrefix: condaPrefix(dataDir), formula };
  const folder = install("Postgres", packages, () => findBinaries(dataDir, account, major));
  if (folder) return folder;
  const command =
    process.platform === "darwin"
      ? `brew install ${formula}`
      : isInstalled("dnf")
        ? "sudo dnf install postgresql-server postgresql-contrib"
        : `sudo apt-get install ${aptPackage}`;
  const wanted = major
    ? `Postgres ${major}, which wrote the data in ${dataDir}`
    : `Postgres ${oldestMajor} or later`;
  throw cannotStart(`Belfry needs ${wanted}: run \`${command}\`, or set DATABASE_URL to an existing one.`);
}

/** The folder of client programs that are new enough for Postgres `major`. They are installed if need be. */
export function provideClientPrograms(dataDir: string, major: number): string {
  const find = (): string | undefined => findClientPrograms(dataDir, major);
  const packages = {
    apt: `postgresql-client-${major}`,
    conda: `postgresql=${major}`,
    condaPrefix: condaClientPrefix(dataDir, major),
    formula: `postgresql@${major}`,
  };
  const folder = find() ?? install(`pg_dump ${major}`, packages, find);
  if (folder) return folder;
  const repository = "If there is no such package, first add Postgres's own repository";
  const how =
    process.platform === "darwin"
      ? `\`brew install ${packages.formula}\`.`
      : isInstalled("dnf")
        ? `\`sudo dnf install postgresql${major}\`. ${repository}: https://www.postgresql.org/download/linux/redhat/`
        : `\`sudo apt-get install ${packages.apt}\`. ${repository}: \`sudo apt-get install postgresql-common && sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh\`.`;
  throw cannotStart(`This needs pg_dump, pg_restore and psql of Postgres ${major} or later: run ${how}`);
}
