import { until } from "#e2e/belfry.ts";
import { startCampaign } from "../campaign.ts";
import { confirmLoad } from "../confirm.ts";
import { percentile, preciseNow } from "../measure.ts";
import type { Row } from "../row.ts";
import { sendSteadily, wait } from "../steady.ts";
import { targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, restart, startSending } from "../workspace.ts";

const perSecond = 50;
/** The campaign lasts long enough unless it is faster than this. */
const fastestCampaign = 16_000;

/**
 * Request sent → provider called, in each lane in turn, while a campaign runs flat out on the same provider.
 * Belfry has just started and has sent nothing but that campaign, and every send is to a person that it does not know.
 */
export const run: Row = async (bench) => {
  const [codeSeconds, receiptSeconds] = bench.quick ? [3, 2] : [10, 5];
  const audience = fastestCampaign * (codeSeconds + receiptSeconds + 1);
  const sending = await startSending(bench, "smtp");
  const { belfry, sink } = sending;
  await addGroup(belfry, "reader", audience);
  await restart(belfry);

  const campaign = await startCampaign(sending, "reader");
  const before = await until("the campaign is under way", () => sink.count("reader"));
  const usageFor = watchUsage(belfry);
  const startedAt = preciseNow();
  const send = (lane: "critical" | "standard", seconds: number): Promise<number[]> =>
    sendSteadily(sending, { lane, group: lane, count: seconds * perSecond, perSecond });
  const codes = await send("critical", codeSeconds);
  const receipts = await send("standard", receiptSeconds);
  const during = await sink.count("reader");
  if (during === audience) throw new Error("The campaign ended too soon, which would flatter the figures.");
  const campaignRate = (during - before) / ((preciseNow() - startedAt) / 1000);
  const usage = usageFor(during - before + codes.length + receipts.length);
  await confirmLoad(sending, campaign, "reader");
  return [
    wait("critical lane during a campaign, from cold: the first code", codes[0], targets.criticalMs),
    wait("critical lane during a campaign, from cold, p50", percentile(codes, 0.5)),
    wait("critical lane during a campaign, from cold, p99", percentile(codes, 0.99), targets.criticalMs),
    wait("standard lane during a campaign, p50", percentile(receipts, 0.5)),
    wait("standard lane during a campaign, p99", percentile(receipts, 0.99), targets.standardMs),
    { label: "that campaign, meanwhile", value: campaignRate, unit: "/s", usage },
  ];
};
