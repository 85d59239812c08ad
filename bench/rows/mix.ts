import { runCampaigns } from "../campaign.ts";
import { addMix, mixedTypes } from "../mix.ts";
import type { Row } from "../row.ts";
import { memoryOf } from "../scaling.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";
import { startSending } from "../workspace.ts";

/** Three campaigns at once, flat out. */
export const run: Row = async (bench) => {
  const total = bench.quick ? 10_000 : 200_000;
  const sending = await startSending(bench, ...mixedTypes);
  const rate = await runCampaigns(sending, await addMix(sending, "reader", total));
  const figure = {
    label: `70% FCM, 20% SMTP, 10% Twilio, ${counted(total)} in all`,
    ...rate,
    targets: targets.mix,
  };
  return [figure, ...memoryOf(figure)];
};
