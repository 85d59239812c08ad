import { setTimeout as sleep } from "node:timers/promises";
import type { Belfry } from "#e2e/belfry.ts";
import { campaignFinished, draftCampaign } from "#e2e/workspace.ts";
import { connectBrowsers, watchers } from "../browsers.ts";
import { rateOf } from "../measure.ts";
import type { Figure, Row } from "../row.ts";
import { counted } from "../table.ts";
import { watchUsage } from "../usage.ts";
import { addGroup } from "../workspace.ts";

const idleSeconds = 2;

/** Its CPU is for each second. */
async function idle(belfry: Belfry, label: string): Promise<Figure> {
  const usageFor = watchUsage(belfry);
  await sleep(idleSeconds * 1000);
  return { label, value: idleSeconds, unit: "s", usage: usageFor(idleSeconds) };
}

/** What 2,000 live inboxes cost while idle, and an in-app campaign that reaches them among many others. */
export const run: Row = async function* (bench) {
  const [watching, size] = [2000, bench.quick ? 20_000 : 50_000];
  const belfry = await bench.startBelfry();
  await addGroup(belfry, "away", size - watching);
  yield await idle(belfry, "idle, CPU a second");
  const browsers = await connectBrowsers(belfry, watching);
  yield await idle(belfry, "the same with 2,000 live inboxes");

  const audience = { include: [{ list: "away" }, { list: watchers }] };
  try {
    const campaign = await draftCampaign(belfry, "ping", "away", { audience });
    const rate = await rateOf(belfry, size, async () => {
      await belfry.api("POST", `${campaign}/start`);
      const { counts } = await campaignFinished(belfry, campaign, 600_000);
      if (counts.sent !== size) throw new Error(`Not all were sent: ${JSON.stringify(counts)}.`);
      await browsers.expectPing();
    });
    yield { label: `in-app campaign of ${counted(size)}`, ...rate };
  } finally {
    await browsers.close();
  }
};
