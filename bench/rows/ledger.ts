import { type Audience, runCampaign } from "../campaign.ts";
import { largeLedger } from "../installations.ts";
import { medians } from "../measure.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";
import { addGroup, startSending } from "../workspace.ts";

/** The same campaign on an empty ledger and on the large one, in turns. */
export const run: Row = async (bench) => {
  const audience: Audience = { group: "reader", size: bench.quick ? 5000 : 30_000, type: "smtp" };
  const { size, ...full } = await bench.shared(largeLedger);
  const empty = await startSending(bench, "smtp");
  for (const sending of [empty, full]) {
    // Earlier rows may have warmed the large one, so both first send a campaign that is not timed.
    await addGroup(sending.belfry, "early", audience.size / 5);
    await runCampaign(sending, { ...audience, group: "early", size: audience.size / 5 }, "SMTP");
    await addGroup(sending.belfry, audience.group, audience.size);
  }

  return medians(bench, async () => {
    const onEmpty = await runCampaign(empty, audience, "SMTP");
    const onFull = await runCampaign(full, audience, "SMTP");
    return [
      { ...onEmpty, label: `${onEmpty.label}, on an empty ledger` },
      { ...onFull, label: `the same on a ledger of ${counted(size * 10)}` },
      {
        label: "slower by",
        value: 100 * (1 - onFull.value / onEmpty.value),
        unit: "%",
        targets: targets.slowerOnLargeLedgerPercent,
      },
    ];
  }).finally(() => empty.belfry.stop());
};
