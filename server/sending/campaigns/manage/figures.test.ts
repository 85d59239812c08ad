import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { parseDeliveryId } from "#server/channels/messages/ids.ts";
import { listDeliveries } from "#server/insight/deliveries/list.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { testApi } from "#server/testing.ts";
import { recordEngagements } from "#server/ledger/deliveries/hits.ts";
import { chooseWinner } from "./ab-test.ts";
import { getReport, listEngaged } from "./report.ts";
import { browser, putEmail, type Shop, skip, testShop, trackedPaths } from "../testing.ts";
import { emailAndInbox } from "#server/ledger/inbox/testing.ts";

const limit = 1000;

/** Every `step`th email so far is opened or clicked. */
async function engage({ ctx, smtp }: Shop, kind: "open" | "click", step: number): Promise<void> {
  const api = testApi(ctx);
  for (const message of smtp.received.filter((_, index) => index % step === 0))
    await api("GET", (await trackedPaths(smtp, message))[kind], undefined, browser);
}

it.each([2, 20])(
  "counts just the rows behind each variant's figures, when it is chosen after %i minutes",
  async (minutes) => {
    const shop = await testShop(60);
    const { ctx } = shop;
    await putEmail(ctx, "bold", "Bold");
    const { id } = await shop.start({ abTest: { against: ["bold"], testPercent: 50, winnerBy: "hand" } });
    await runUntilIdle(ctx);
    const tested = shop.inboxes().length;
    ctx.clock.advance({ minutes });
    await engage(shop, "open", 3);
    await chooseWinner(ctx, { id, variant: "B" });
    await runUntilIdle(ctx);
    // The test's people and the rest alike go on reading after the decision.
    ctx.clock.advance({ minutes: 5 });
    await engage(shop, "click", 2);

    const { abTest } = await getReport(ctx, { id });
    const { variants, winner, channel } = abTest!;
    expect([shop.inboxes().length, variants[0]!.sent + variants[1]!.sent]).toEqual([60, tested]);
    for (const { template, sent, opens, clicks } of variants) {
      const filter = { template, channel: channel!, to: winner!.at, limit };
      const lists = [
        await listDeliveries(ctx, { ...filter, campaign: id, state: "sent,delivered" }),
        await listEngaged(ctx, { ...filter, id, kind: "opened" }),
        await listEngaged(ctx, { ...filter, id, kind: "clicked" }),
      ];
      expect(lists.map(({ data }) => data.length)).toEqual([sent, opens.count, clicks.count]);
      expect(clicks.count).toBeGreaterThan(0);
    }
  },
);

it("does not count a read in the inbox as an opened email of the test", async () => {
  const { ctx, start } = await testShop(12);
  for (const key of ["one", "two"])
    await putTemplate(ctx, { key, category: "marketing", content: emailAndInbox });
  const { id } = await start({
    template: "one",
    abTest: { against: ["two"], testPercent: 90, winnerBy: "hand" },
  });
  await runUntilIdle(ctx);
  const { data } = await listDeliveries(ctx, { campaign: id });
  const inInbox = data.filter(({ provider }) => provider === "inbox");
  expect(inInbox).not.toEqual([]);
  const reads = inInbox.map((one) => ({ ...parseDeliveryId(one.id)!, type: "opened" as const }));
  await recordEngagements(ctx, ctx.db, reads);

  expect((await getReport(ctx, { id })).abTest?.variants).toMatchObject([
    { opens: { count: 0 } },
    { opens: { count: 0 } },
  ]);
  expect((await listEngaged(ctx, { id, kind: "opened", channel: "email" })).data).toEqual([]);
  expect((await listEngaged(ctx, { id, kind: "opened" })).data).not.toEqual([]);
});

it("names no winner of a test that reached nobody, and still sends to the rest", async () => {
  const { ctx, start, inboxes } = await testShop([{}]);
  await putEmail(ctx, "bold", "Bold");
  const campaign = await start({ abTest: { against: ["bold"], testPercent: 1, decideAfterHours: 1 } });
  // One draw in a hundred would put them in the test.
  await ctx.prisma.campaign.update({ where: { id: campaign.id }, data: { seed: 1 } });
  await runUntilIdle(ctx);
  await skip(ctx, { hours: 1 });
  expect((await getReport(ctx, campaign)).abTest).toMatchObject({
    winner: null,
    fallback: { at: "2027-03-01T13:00:00.000Z" },
    decidesAt: null,
  });
  expect(inboxes()).toHaveLength(1);
});

it("opens only the deliveries with no reason from the line that gives none", async () => {
  const { ctx, start } = await testShop([{}, {}, { email: null }]);
  const { id } = await start();
  await runUntilIdle(ctx);
  const { outcomes } = await getReport(ctx, { id });
  expect(outcomes).toHaveLength(2);
  for (const { reason, count } of outcomes) {
    const { data } = await listDeliveries(ctx, { campaign: id, reason: reason ? "no_address" : "-" });
    expect(data).toHaveLength(count);
  }
});
