import { runCampaigns } from "../campaign.ts";
import { channelOf } from "../message.ts";
import { providers } from "../providers.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";
import { scaled, targets } from "../targets.ts";
import { addGroup, makeReachable, startSending } from "../workspace.ts";

const ratePerSecond = 2000;
/** The last tenth is kept for the other lanes. */
const allowed = 0.9 * ratePerSecond;

/** Providers that take 200 ms to answer, as real ones do. Nothing is set but their rate. */
export const run: Row = async function* (bench) {
  const size = bench.quick ? 4000 : 20_000;
  for (const type of ["smtp", "resend", "twilio", "fcm"] as const) {
    const sending = await startSending(bench, type);
    const { belfry, sink } = sending;
    await belfry.api("PUT", `/providers/${channelOf(type)}`, {
      ...(await sink.provider(type)),
      ratePerSecond,
    });
    await sink.behave(type, { action: "delay", delayMs: 200 });
    await addGroup(belfry, "reader", size);
    await makeReachable(sending, "reader", type);
    yield {
      label: `${providers[type].name} that answers in 200 ms, and allows campaigns ${counted(allowed)}/s`,
      targets: scaled(targets.shareOfAllowedRate, allowed),
      ...(await runCampaigns(sending, [{ group: "reader", size, type }])),
    };
    await belfry.stop();
  }
};
