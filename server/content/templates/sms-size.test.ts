import { expect, it } from "vitest";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { countSegments } from "#server/channels/sms/segments.ts";

it("previews and rehearses an SMS at the length that its real links give it", async () => {
  const shop = await openShop();
  const { api, ctx } = shop;
  const twilio = await shop.provider("sms", startTwilio);
  const { id, ...addresses } = person(1);
  await api("PUT", `/recipients/${id}`, addresses);
  await api("PUT", "/lists/all", { name: "All" });
  await api("PUT", `/lists/all/members/${id}`, {});
  await api("PATCH", `/recipients/${id}/preferences`, { categories: { marketing: { sms: true } } });
  const put = (body: string): Promise<unknown> =>
    api("PUT", "/templates/sale", { category: "marketing", content: { en: { sms: { body } } } });

  await put("🎉 Sale today! Stop: {{ links.unsubscribe }} {{ links.preferences }}");
  const { sms, smsSize } = await api("POST", "/templates/sale/preview", {});
  await shop.sendNow(id, { template: "sale", channels: ["sms"] });
  const { body: text = "" } = await twilio.read(twilio.received[0]!);
  expect([sms.body.length, smsSize.segments]).toEqual([text.length, countSegments(text)]);
  expect(sms.body).not.toContain("/u/");

  // This is one character too long for one segment.
  await put(`{{ links.unsubscribe }} ${"a".repeat(160 - text.split(" ").at(-1)!.length)}`);
  const campaign = await shop.campaign({ template: "sale", channels: undefined });
  await api("POST", `/campaigns/${campaign}/rehearse`);
  await runUntilIdle(ctx);
  expect(await api("GET", `/campaigns/${campaign}/rehearsal`)).toMatchObject({ willSend: 1, smsSegments: 2 });
});
