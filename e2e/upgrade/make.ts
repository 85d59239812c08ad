// Has a released version make a backup for the upgrade test: tsx e2e/upgrade/make.ts CHECKOUT NAME
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { oldestMajor } from "#bin/postgres/binaries.ts";
import { dayMs, hourMs } from "#server/platform/time/durations.ts";
import { type Belfry, startBelfry } from "../belfry.ts";
import { provideTestServer, scratchDatabase } from "../postgres.ts";
import {
  backupsFolder,
  emptyTables,
  type Facts,
  hashMigrations,
  majorVersionOf,
  readTables,
  type Row,
} from "./backups.ts";
import { crashWeb, liveHistory } from "./history.ts";
import { startWorld } from "./world.ts";

const lists = [
  "/recipients?q=reader1",
  "/recipients?q=customer33",
  "/lists",
  "/segments",
  "/suppressions",
  "/templates",
  "/categories",
  "/campaigns",
  "/imports",
  "/providers",
  "/webhooks",
  "/keys",
  "/team/members",
  "/team/invitations",
  "/notifications",
  "/sandbox/messages",
  "/recipients/jo/inbox",
  "/recipients/jo/devices",
  "/recipients/leaver/consent-history",
];
const singles = [
  "/recipients/jo",
  "/settings",
  "/brand",
  "/recipients/quiet/preferences",
  "/segments/pros/count",
];

/** Sentences that a later version may word better. */
const wording = new Set(["explanation", "nextStep", "what", "where"]);

/** Keeps what must be the same after any upgrade. */
function lasting(this: Record<string, unknown>, field: string, value: unknown): unknown {
  if (field === "timeline") return (value as Row[]).map(({ at, type }) => ({ at, type }));
  const isUnsentContent = field === "content" && this.sentAt === null;
  return isUnsentContent || wording.has(field) ? undefined : value;
}

async function readAnswers({ api }: Belfry): Promise<Facts["answers"]> {
  const templates = await api<{ data: { key: string }[] }>("GET", "/templates");
  const { data } = await api<{ data: Record<string, string>[] }>("GET", "/deliveries?limit=1000");
  const oneOfEachKind = new Map(
    data.map(({ id, template, channel, state, reason }) => [[template, channel, state, reason].join(), id]),
  );
  const answers: Facts["answers"] = {};
  for (const path of [
    ...lists,
    ...singles,
    ...templates.data.map(({ key }) => `/templates/${key}`),
    ...[...oneOfEachKind.values()].map((id) => `/deliveries/${id}`),
  ])
    answers[path] = JSON.parse(JSON.stringify(await api("GET", path), lasting));
  return answers;
}

async function make(checkout: string, folder: string, applicationUrl: string): Promise<void> {
  // Newer programs read an older one's dump, and not the other way round.
  if ((await majorVersionOf(applicationUrl)) !== oldestMajor)
    throw new Error(
      `Set TEST_DATABASE_URL to a server of Postgres ${oldestMajor}, the oldest that is supported.`,
    );
  const world = await startWorld();
  const noon = new Date(Math.floor(Date.now() / dayMs) * dayMs - 12 * hourMs);
  world.setClock(new Date(noon.getTime() - 100 * dayMs));
  const belfry = await startBelfry({
    args: ["web"],
    program: join(checkout, "dist", "belfry.js"),
    env: { ...world.env(), BELFRY_OUTBOX_URLS: applicationUrl },
  });
  try {
    const history = await liveHistory({ belfry, world, checkout, applicationUrl, noon });
    const answers = await readAnswers(belfry);
    await crashWeb(belfry);
    const empty = emptyTables(await readTables(belfry.env.DATABASE_URL ?? ""));
    if (empty.length > 0) throw new Error(`Extend history.ts, so that it fills ${empty.join(", ")}.`);

    mkdirSync(folder);
    const backup = belfry.run(["backup", join(folder, "belfry.dump")]);
    if ((await backup.ended) !== 0) throw new Error(backup.output());
    const facts: Facts = {
      commit: execFileSync("git", ["rev-parse", "HEAD"], { cwd: checkout, encoding: "utf8" }).trim(),
      migrations: hashMigrations(checkout),
      takenAt: world.now().toISOString(),
      ...history,
      answers,
    };
    writeFileSync(join(folder, "facts.json"), `${JSON.stringify(facts, null, 2)}\n`);
    console.log(`Saved ${folder}.`);
  } finally {
    await belfry.stop();
    await world.close();
  }
}

const [checkout, name] = process.argv.slice(2);
if (!checkout || !name) throw new Error("Give the folder of a built release, and a name such as v2.");
const stopServer = await provideTestServer();
const application = await scratchDatabase();
await make(resolve(checkout), join(backupsFolder, name), application.url).finally(async () => {
  await application.remove();
  await stopServer();
});
