import type { WebServer } from "#server/api/http/server.ts";
import { startChores } from "#server/platform/runtime/chores.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { lanes } from "#server/channels/registry.ts";
import type { Lifetime } from "../runtime/lifetime.ts";
import { openBelfry } from "../runtime/open.ts";
import { serveWeb, takePort } from "../runtime/web.ts";
import { runWorkerHere } from "../runtime/workers.ts";
import { createAgenda } from "./agenda.ts";
import { planCampaigns } from "./campaigns.ts";
import { throwAwayDatabase } from "./database.ts";
import { entranceLink, withEntrance } from "./entrance.ts";
import { playHistory } from "./history.ts";
import { confineTo, demoEnvironment } from "./isolation.ts";
import { writeEverydayLedger } from "./ledger.ts";
import { planOutages } from "./outages.ts";
import { openShop, type Shop } from "./shop.ts";
import { planStories, stories } from "./stories.ts";
import { planLiveTrade, planPastTrade } from "./trade.ts";

function welcome({ ctx, apiKey }: Shop): string {
  return [
    "",
    `Open the demo: ${entranceLink(ctx)}`,
    "",
    "Then paste one of these into Look-up:",
    ...stories.map(({ find, complaint }) => `  ${find.padEnd(30)}"${complaint}"`),
    "",
    `Its API key is ${apiKey}`,
    "Nothing is really sent. Ctrl-C ends the demo and deletes its data.",
  ].join("\n");
}

/** All of it runs in this one process, which is what lets `confineTo` answer for every connection. */
export async function startDemo(lifetime: Lifetime): Promise<void> {
  const environment = await demoEnvironment();
  const server = await takePort(environment, lifetime);
  console.log("Making up a shop and a month of its history…");
  const database = await throwAwayDatabase(lifetime);
  const allowPort = confineTo(database.port);
  const agenda = createAgenda();
  const { dataDir, url: databaseUrl } = database;
  const opened = await openBelfry({ ...environment, dataDir, databaseUrl }, lifetime);
  const ctx: Ctx = { ...opened, clock: agenda.clock };

  const shop = await openShop(ctx, agenda, allowPort, lifetime);
  for (const plan of [planPastTrade, planCampaigns, planOutages, planStories]) plan(shop);
  await playHistory(shop, writeEverydayLedger(shop), lifetime.stopping);
  if (lifetime.stopping.aborted) return;

  await runWorkerHere(ctx, [...lanes], lifetime);
  const entered: WebServer = { ...server, serve: (pages) => server.serve(withEntrance(ctx, pages)) };
  await serveWeb(ctx, entered, lifetime);
  await planLiveTrade(shop);
  const world = startChores(ctx, [["demo", { everyMs: 250, run: () => agenda.runDue() }]]);
  lifetime.defer(() => world.stop());
  console.log(welcome(shop));
}
