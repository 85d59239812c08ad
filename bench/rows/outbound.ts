import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { until } from "#e2e/belfry.ts";
import { draftCampaign } from "#e2e/workspace.ts";
import { confirmCampaign } from "../confirm.ts";
import { rateOf } from "../measure.ts";
import type { Row } from "../row.ts";
import { addGroup, startSending } from "../workspace.ts";

/** An SMTP campaign whose every message is reported to an application, from the start call to the last report. */
export const run: Row = async (bench) => {
  const size = bench.quick ? 5000 : 15_000;
  const sending = await startSending(bench, "smtp");
  const { belfry, sink } = sending;
  await addGroup(belfry, "reader", size);
  const reported: string[] = [];
  const application = createServer((request, response) => {
    void json(request).then((event) => {
      reported.push((event as { data: { recipientId: string } }).data.recipientId);
      return response.end();
    });
  });
  await once(application.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(application.address() as AddressInfo).port}/`;
  await belfry.api("PUT", "/webhooks/shop", { url, events: ["delivery.sent"] });

  try {
    await sink.expect("reader");
    const campaign = await draftCampaign(belfry, "news", "reader");
    const rate = await rateOf(belfry, size, async () => {
      await belfry.api("POST", `${campaign}/start`);
      await until("all are reported", () => reported.length >= size, { timeoutMs: 300_000, everyMs: 10 });
    });
    await confirmCampaign(sending, campaign, { group: "reader", size });
    if (reported.length > new Set(reported.splice(0)).size) throw new Error("A message was reported twice.");
    return [{ label: "SMTP campaign with an outbound webhook for each message", ...rate }];
  } finally {
    application.close();
  }
};
