import fc from "fast-check";
import { expect, it } from "vitest";
import { until } from "#e2e/belfry.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runUntilIdle, testWorker } from "#worker/testing.ts";
import type { ProviderEvent } from "#server/channels/adapter/adapter.ts";
import { foldCounts } from "#server/insight/analytics/fold.ts";
import { applyProviderEvents } from "./provider-events.ts";

const types = ["accepted", "delayed", "failed", "delivered", "bounced", "complained", "opened"] as const;

it("reaches the same state however reports repeat, reorder and race our own record", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const resend = await shop.provider("resend", startResend);
  const stories = fc.sample(fc.array(fc.constantFrom(...types), { maxLength: 7 }), { seed: 11, numRuns: 80 });
  resend.behave({ action: "delay", delayMs: 300 });
  await shop.sendAll(range(stories.length));
  const worker = await testWorker(ctx);
  while (await worker.runNextJob());
  await until("Resend has them all", () => resend.received.length === stories.length);

  const reports = stories.map(async (story, n) => {
    const { deliveryId } = resend.received.find((message) => message.to === person(n).email)!;
    for (const type of story) {
      const event: ProviderEvent = { deliveryId, type, key: type, at: ctx.clock.now() };
      await Promise.all([applyProviderEvents(ctx, 1, [event]), n % 20 === 0 && foldCounts(ctx)]);
    }
  });
  await Promise.all([...reports, worker.drain()]);

  const deliveries = await shop.deliveries();
  const suppressed = (await shop.api("GET", "/suppressions?limit=1000")).data as {
    address: string;
    reason: string;
  }[];
  for (const [n, story] of stories.entries()) {
    const state =
      (["bounced", "delivered", "failed"] as const).find((type) => story.includes(type)) ?? "sent";
    const { email } = person(n);
    expect(deliveries.find(({ address }) => address === email)).toMatchObject({
      state,
      attempts: 1,
      sentAt: expect.any(String),
    });
    expect(
      suppressed
        .filter(({ address }) => address === email)
        .map(({ reason }) => reason)
        .toSorted(),
    ).toEqual([
      ...(story.includes("complained") ? ["complaint"] : []),
      ...(story.includes("bounced") ? ["hard_bounce"] : []),
    ]);
  }
  expect(Object.keys(await shop.totals()).toSorted()).toEqual(["bounced", "delivered", "failed", "sent"]);
});

it("lets a repeated report undo neither a lifted suppression nor a replay", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  const id = await shop.sendNow(person(1));
  const reportBoth = (): Promise<unknown> =>
    Promise.all([
      resend.report(resend.received[0]!, "failed"),
      resend.report(resend.received[0]!, "complained"),
    ]);
  await reportBoth();
  await shop.api("DELETE", "/suppressions?address=p1@example.com&channel=email");
  await shop.api("POST", `/deliveries/${(await shop.delivery(id)).id}/replay`);
  await runUntilIdle(shop.ctx);
  await reportBoth();
  expect(resend.received).toHaveLength(2);
  expect((await shop.delivery(id)).state).toBe("sent");
  expect((await shop.api("GET", "/suppressions")).data).toEqual([]);
});

it("suppresses nobody for a bounce that may be a copy's, or for an id that is not ours", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  const id = await shop.sendNow(person(1), { email: { cc: ["gone@example.com"] } });
  await resend.report(resend.received[0]!, "bounced");
  const stranger = { type: "bounced", key: "k", at: shop.ctx.clock.now() } as const;
  await applyProviderEvents(
    shop.ctx,
    1,
    ["dlv_zzzzzzzzzz_1", "nonsense"].map((deliveryId) => ({ ...stranger, deliveryId })),
  );
  expect((await shop.delivery(id)).timeline.at(-1)).toMatchObject({ type: "bounced" });
  expect((await shop.api("GET", "/suppressions")).data).toEqual([]);
});
