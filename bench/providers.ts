import type { ProviderType } from "#e2e/emulators/all.ts";
import { runCampaign } from "./campaign.ts";
import type { Row } from "./row.ts";
import { memoryOf } from "./scaling.ts";
import { type Targets, targets } from "./targets.ts";
import { addGroup, makeReachable, startSending } from "./workspace.ts";

export const providers: Record<ProviderType, { name: string; main?: true; targets?: Targets }> = {
  smtp: { name: "SMTP", main: true, targets: targets.smtpCampaign },
  resend: { name: "Resend", main: true, targets: targets.batchCampaign },
  sendgrid: { name: "SendGrid", targets: targets.batchCampaign },
  ses: { name: "SES", targets: targets.batchCampaign },
  twilio: { name: "Twilio" },
  fcm: { name: "FCM" },
  apns: { name: "APNs" },
  webpush: { name: "Web Push" },
  http: { name: "HTTP gateway" },
};

function rowFor(type: ProviderType): Row {
  return async (bench) => {
    const provider = providers[type];
    const size = bench.quick ? 10_000 : provider.targets ? 100_000 : 20_000;
    const sending = await startSending(bench, type);
    await addGroup(sending.belfry, "reader", size);
    await makeReachable(sending, "reader", type);
    const figure = await runCampaign(sending, { group: "reader", size, type }, provider.name);
    return [{ ...figure, targets: provider.targets }, ...memoryOf(figure)];
  };
}

/** A row for each provider, named after its type: a new installation's first campaign, flat out. */
export const providerRows = Object.entries(providers).map(([type, { main }]) => ({
  name: type,
  main,
  run: rowFor(type as ProviderType),
}));
