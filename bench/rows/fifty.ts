import { type Audience, runCampaigns } from "../campaign.ts";
import { inParallel } from "../parallel.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";
import { addGroup, startSending } from "../workspace.ts";

/** A group's name has no digits. */
function groupOf(index: number): string {
  return `club${String(index).replaceAll(/\d/g, (digit) => "abcdefghij".charAt(Number(digit)))}`;
}

/** Fifty campaigns that start together, on one provider. */
export const run: Row = async (bench) => {
  const size = bench.quick ? 300 : 1000;
  const sending = await startSending(bench, "smtp");
  const audiences = Array.from({ length: 50 }, (_, index): Audience => ({
    group: groupOf(index),
    size,
    type: "smtp",
  }));
  await inParallel(audiences.length, 4, (index) => addGroup(sending.belfry, groupOf(index), size));
  const label = `fifty SMTP campaigns of ${counted(size)} at once`;
  return [{ label, ...(await runCampaigns(sending, audiences)) }];
};
