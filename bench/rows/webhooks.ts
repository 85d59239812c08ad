import { campaignFinished } from "#e2e/workspace.ts";
import { startCampaign } from "../campaign.ts";
import { confirmCampaign } from "../confirm.ts";
import { preciseNow, rateOf } from "../measure.ts";
import type { Bench, Figure, Row } from "../row.ts";
import { targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, openConsole, startSending } from "../workspace.ts";

const reporters = [
  { type: "resend", label: "Resend's webhooks, one event each", eventsAtOnce: 1, connections: 64 },
  { type: "sendgrid", label: "SendGrid's webhooks, 1,000 events each", eventsAtOnce: 1000, connections: 4 },
] as const;

async function measure(bench: Bench, { label, ...reporter }: (typeof reporters)[number]): Promise<Figure[]> {
  const size = bench.quick ? 2000 : 20_000;
  const sending = await startSending(bench, reporter.type);
  const { belfry, sink } = sending;
  await openConsole(belfry);
  const reportAll = (group: string): Promise<void> =>
    sink.reportDelivered({ ...reporter, url: belfry.url, group, size });

  async function duringCampaign(group: string): Promise<Figure[]> {
    const campaign = await startCampaign(sending, group, "envelopes");
    const usageFor = watchUsage(belfry);
    const startedAt = preciseNow();
    await reportAll(group);
    const reportedAt = preciseNow();
    const usage = usageFor(size);
    const lastAt = Math.max(...(await confirmCampaign(sending, campaign, { group, size }, "delivered")));
    return [
      {
        label: `${label}: lag behind their campaign`,
        value: (reportedAt - lastAt) / 1000,
        unit: "s",
        targets: targets.webhookLagSeconds,
      },
      { label: "that campaign, meanwhile", value: (size * 1000) / (lastAt - startedAt), unit: "/s", usage },
    ];
  }

  async function afterCampaign(group: string): Promise<Figure> {
    const campaign = await startCampaign(sending, group, "envelopes");
    await campaignFinished(belfry, campaign);
    const rate = await rateOf(belfry, size, () => reportAll(group));
    await confirmCampaign(sending, campaign, { group, size }, "delivered");
    return { label: `the webhooks alone, ${reporter.connections} connections`, ...rate };
  }

  for (const group of ["during", "after"]) await addGroup(belfry, group, size);
  const figures = [...(await duringCampaign("during")), await afterCampaign("after")];
  await belfry.stop();
  return figures;
}

/** A "delivered" event for each message of a campaign, during it and after it. Each is answered after its commit. */
export const run: Row = async function* (bench) {
  for (const reporter of reporters) yield* await measure(bench, reporter);
};
