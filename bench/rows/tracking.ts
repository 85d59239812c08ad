import { setTimeout as sleep } from "node:timers/promises";
import { until } from "#e2e/belfry.ts";
import { quickestPersonMs } from "#server/content/tracking/machines.ts";
import { startCampaign } from "../campaign.ts";
import { createClient } from "../client.ts";
import { confirmCampaign } from "../confirm.ts";
import { rateOf } from "../measure.ts";
import { inParallel } from "../parallel.ts";
import type { Figure, Row } from "../row.ts";
import { addGroup, startSending } from "../workspace.ts";

const connections = 64;
const headers = { "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0" };
const hits = [
  { kind: "opened", label: "opens", link: /\/t\/o\/[^"\\]+/, status: 200 },
  { kind: "clicked", label: "clicks on tracked links", link: /\/t\/c\/[^"\\]+/, status: 302 },
];

/** Every reader of a campaign opens it, and then follows a link. Each hit is answered after its commit. */
export const run: Row = async (bench) => {
  const size = bench.quick ? 4000 : 10_000;
  const sending = await startSending(bench, "resend");
  const { belfry, sink } = sending;
  await addGroup(belfry, "reader", size);
  const client = createClient(belfry.url, connections);

  try {
    const campaign = await startCampaign(sending, "reader", "everything");
    await confirmCampaign(sending, campaign, { group: "reader", size });
    await sleep(quickestPersonMs);

    const figures: Figure[] = [];
    for (const { kind, label, link, status } of hits) {
      const paths = await sink.find("reader", link);
      const rate = await rateOf(belfry, size, () =>
        inParallel(size, connections, (index) =>
          client.call({ method: "GET", path: paths[index] ?? "", headers }, status),
        ),
      );
      await until(`all ${label} are counted`, async () => {
        const { engagement } = await belfry.api<{ engagement: Record<string, number> }>("GET", campaign);
        return engagement[kind] === size;
      });
      figures.push({ label: `${label}, ${connections} connections`, ...rate });
    }
    return figures;
  } finally {
    await client.close();
  }
};
