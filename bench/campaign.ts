import type { ProviderType } from "#e2e/emulators/all.ts";
import { draftCampaign } from "#e2e/workspace.ts";
import { confirmCampaign, type Expected } from "./confirm.ts";
import { preciseNow } from "./measure.ts";
import { channelOf } from "./message.ts";
import type { Figure } from "./row.ts";
import type { Keeping } from "./sink/tally.ts";
import { counted } from "./table.ts";
import { watchUsage } from "./usage.ts";
import type { Sending } from "./workspace.ts";

export interface Audience extends Expected {
  type: ProviderType;
  /** The default is "news". */
  template?: string;
  /** Left out, the campaign runs flat out. */
  ratePerSecond?: number;
}

/** From the calls that start a campaign to each audience, to the arrival of the last message. */
export async function runCampaigns(sending: Sending, audiences: Audience[]): Promise<Omit<Figure, "label">> {
  const { belfry, sink } = sending;
  const campaigns = await Promise.all(
    audiences.map(async (audience) => ({
      ...audience,
      path: await draftCampaign(belfry, audience.template ?? "news", audience.group, {
        channels: [channelOf(audience.type)],
        ratePerSecond: audience.ratePerSecond,
      }),
    })),
  );
  const total = audiences.reduce((sum, { size }) => sum + size, 0);
  for (const { group } of audiences) await sink.expect(group);

  const usageFor = watchUsage(belfry);
  const startedAt = preciseNow();
  await Promise.all(campaigns.map(({ path }) => belfry.api("POST", `${path}/start`)));
  await Promise.all(audiences.map(({ group, size }) => sink.waitFor(group, size)));
  const usage = usageFor(total);

  let lastAt = 0;
  for (const { path, ...expected } of campaigns) {
    for (const at of await confirmCampaign(sending, path, expected)) lastAt = Math.max(lastAt, at);
  }
  return { value: total / ((lastAt - startedAt) / 1000), unit: "/s", usage };
}

export async function runCampaign(
  sending: Sending,
  audience: Audience,
  providerName: string,
): Promise<Figure> {
  const label = `${providerName} campaign of ${counted(audience.size)}`;
  return { label, ...(await runCampaigns(sending, [audience])) };
}

/** Starts sending "news" to a group, and returns the campaign's path in the API. */
export async function startCampaign(
  { belfry, sink }: Sending,
  group: string,
  keep?: Keeping,
): Promise<string> {
  await sink.expect(group, keep);
  const path = await draftCampaign(belfry, "news", group);
  await belfry.api("POST", `${path}/start`);
  return path;
}
