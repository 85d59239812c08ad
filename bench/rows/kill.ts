import { basename } from "node:path";
import { until } from "#e2e/belfry.ts";
import { allDeliveries } from "#e2e/ledger.ts";
import { campaignFinished } from "#e2e/workspace.ts";
import { startCampaign } from "../campaign.ts";
import { millisecondsOf } from "../measure.ts";
import { addressOf } from "../message.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, startSending } from "../workspace.ts";

/** `kill -9` of every Belfry process, a third of the way through a campaign. A loss in any run fails the row. */
export const run: Row = async (bench) => {
  const size = bench.quick ? 6000 : 30_000;
  const sending = await startSending(bench, "smtp");
  const { belfry, sink } = sending;
  await addGroup(belfry, "reader", size);

  const campaign = await startCampaign(sending, "reader");
  await until("a third has arrived", async () => (await sink.count("reader")) > size / 3, { everyMs: 10 });
  await belfry.main.kill();
  const before = await sink.count("reader");
  if (before === size) throw new Error("The campaign ended before the kill.");
  const downMs = await millisecondsOf(async () => {
    await belfry.startAgain();
    await until("it goes on", async () => (await sink.count("reader")) > before, { everyMs: 10 });
  });

  const resumed = await sink.count("reader");
  const usageFor = watchUsage(belfry);
  const { counts } = await campaignFinished(belfry, campaign, 300_000);
  const afterwards = (await sink.count("reader")) - resumed;
  const usage = usageFor(afterwards);

  const arrivals = await sink.check("reader");
  const unknown = await allDeliveries(belfry, `campaign=${basename(campaign)}&state=unknown`);
  const traced = new Set(unknown.map(({ address }) => address));
  const missing = Array.from({ length: size }, (_, index) => index).filter((index) => !arrivals[index]);
  const lost = missing.filter((index) => !traced.has(addressOf("reader", index))).length;
  if (lost > 0) throw new Error(`${lost} messages were lost without trace: ${JSON.stringify(counts)}.`);
  return [
    {
      label: `lost without trace after kill -9, of ${counted(size)}`,
      value: lost,
      unit: "",
      targets: targets.lost,
    },
    { label: "recorded as unknown", value: unknown.length, unit: "" },
    { label: "recorded as unknown, and never arrived", value: missing.length, unit: "" },
    { label: "from the restart to the next message", value: downMs / 1000, unit: "s" },
    { label: "messages sent from then on", value: afterwards, unit: "", usage },
  ];
};
