import { runCampaign } from "../campaign.ts";
import type { Figure, Row } from "../row.ts";
import { growth } from "../scaling.ts";
import { addGroup, startSending } from "../workspace.ts";

/** By the name of the group. Each is ten times the last. */
const sizes = { one: 1, ten: 10, hundred: 100, thousand: 1000, myriad: 10_000 };

/** Small campaigns, from the start call to the last arrival. The row "million" has the large ones. */
export const run: Row = async function* (bench) {
  const sending = await startSending(bench, "smtp");
  let smaller: Figure | undefined;
  for (const [group, size] of Object.entries(sizes)) {
    await addGroup(sending.belfry, group, size);
    const rate = await runCampaign(sending, { group, size, type: "smtp" }, "SMTP");
    const duration: Figure = { ...rate, value: (size * 1000) / rate.value, unit: "ms" };
    yield duration;
    if (smaller) yield* growth(smaller, duration);
    smaller = duration;
  }
};
