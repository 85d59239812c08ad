import { type Belfry, until } from "#e2e/belfry.ts";
import { draftCampaign } from "#e2e/workspace.ts";
import { runCampaign } from "../campaign.ts";
import { beforeTheMillion, millionReaders } from "../installations.ts";
import { preciseNow } from "../measure.ts";
import type { Figure, Row } from "../row.ts";
import { growth, memoryOf } from "../scaling.ts";
import { counted } from "../table.ts";
import { scaled, targets } from "../targets.ts";
import { watchUsage } from "../usage.ts";
import { addGroup, type Sending } from "../workspace.ts";

async function measureRehearsal(belfry: Belfry, group: string, size: number): Promise<Figure> {
  const campaign = await draftCampaign(belfry, "news", group, { channels: ["email"] });
  const usageFor = watchUsage(belfry);
  const startedAt = preciseNow();
  await belfry.api("POST", `${campaign}/rehearse`);
  const rehearsal = await until(
    "the rehearsal has ended",
    async () => {
      const found = await belfry.api<{ state: string; willSend: number }>("GET", `${campaign}/rehearsal`);
      return found.state !== "running" && found;
    },
    { timeoutMs: 600_000 },
  );
  const value = (preciseNow() - startedAt) / 1000;
  if (rehearsal.willSend !== size) throw new Error(`The rehearsal is wrong: ${JSON.stringify(rehearsal)}.`);
  return { label: `rehearsal of ${counted(size)}`, value, unit: "s", usage: usageFor(size) };
}

async function rehearseAndSend(
  sending: Sending,
  group: string,
  size: number,
): Promise<{ rehearsal: Figure; campaign: Figure }> {
  return {
    rehearsal: await measureRehearsal(sending.belfry, group, size),
    campaign: await runCampaign(sending, { group, size, type: "smtp" }, "SMTP"),
  };
}

/** A rehearsal, and then the campaign itself. A tenth of the size goes first, since a process seldom gives memory back. */
export const run: Row = async function* (bench) {
  const { size, ...sending } = await bench.shared(beforeTheMillion);
  await addGroup(sending.belfry, "tenth", size / 10);
  const tenth = await rehearseAndSend(sending, "tenth", size / 10);
  yield* [tenth.rehearsal, tenth.campaign];

  await bench.shared(millionReaders);
  const { rehearsal, campaign } = await rehearseAndSend(sending, "reader", size);
  yield { ...rehearsal, targets: scaled(targets.rehearsalSecondsPerMillion, size / 1_000_000) };
  yield* growth(tenth.rehearsal, rehearsal);
  yield { ...campaign, targets: targets.smtpCampaign };
  yield* [...growth(tenth.campaign, campaign), ...memoryOf(campaign)];
};
