import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { testApi } from "#server/testing.ts";
import { chooseWinner } from "./ab-test.ts";
import { getCampaign } from "./campaigns.ts";
import { snapshotAudience } from "../run/launch.ts";
import { produce } from "../run/produce.ts";
import { getReport } from "./report.ts";
import { confidenceInterval, leaderOf } from "./statistics.ts";
import { pauseCampaign, resumeCampaign } from "./steering.ts";
import { browser, putEmail, type Shop, skip, testShop, trackedPaths } from "../testing.ts";

async function withSubject({ smtp }: Shop, subject: string): Promise<Shop["smtp"]["received"]> {
  const subjects = await Promise.all(
    smtp.received.map(async (message) => (await smtp.read(message)).subject),
  );
  return smtp.received.filter((_, index) => subjects[index] === subject);
}

it("tests a random share, waits, and sends the variant with most clicks to all but the hold-out", async () => {
  const shop = await testShop(240);
  const { ctx, smtp, inboxes } = shop;
  await putEmail(ctx, "bold", "Bold");
  const campaign = await shop.start({
    holdOutPercent: 20,
    abTest: { against: ["bold"], testPercent: 50, decideAfterHours: 2 },
  });
  await runUntilIdle(ctx);
  const [plain, bold] = [await withSubject(shop, "News"), await withSubject(shop, "Bold")];
  expect(Math.min(plain.length, bold.length)).toBeGreaterThan(15);
  expect((await getReport(ctx, campaign)).abTest).toMatchObject({
    clear: false,
    winner: null,
    decidesAt: "2027-03-01T14:00:00.000Z",
  });

  ctx.clock.advance({ minutes: 119 });
  const api = testApi(ctx);
  await Promise.all(
    bold.map(async (message) => api("GET", (await trackedPaths(smtp, message)).click, undefined, browser)),
  );
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(plain.length + bold.length);

  await skip(ctx, { minutes: 1 });
  expect((await getReport(ctx, campaign)).abTest).toMatchObject({
    clear: true,
    winner: { variant: "B", by: null },
    variants: [
      { sent: plain.length, clicks: { count: 0, low: 0 } },
      { sent: bold.length, clicks: { count: bold.length, rate: 1 } },
    ],
  });
  const { state, progress } = await getCampaign(ctx, campaign);
  expect(state).toBe("finished");
  expect(progress?.heldOut).toBeGreaterThan(15);
  expect(new Set(inboxes()).size + (progress?.heldOut ?? 0)).toBe(240);
  expect(await withSubject(shop, "News")).toHaveLength(plain.length);
});

it("chooses no winner while the test's share is held back, and waits in full once it has gone", async () => {
  const { ctx, start, inboxes } = await testShop(40);
  await putEmail(ctx, "bold", "Bold");
  const campaign = await start({ abTest: { against: ["bold"], testPercent: 50, decideAfterHours: 2 } });
  await snapshotAudience(ctx, { campaignId: campaign.id });
  await produce(ctx, { campaignId: campaign.id, channel: "email" });
  await pauseCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  await skip(ctx, { hours: 3 });
  expect(inboxes()).toEqual([]);

  ctx.clock.advance({ hours: 1 });
  await resumeCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  expect((await getReport(ctx, campaign)).abTest).toMatchObject({
    winner: null,
    decidesAt: "2027-03-01T18:00:00.000Z",
  });
  await skip(ctx, { hours: 2 });
  expect(inboxes()).toHaveLength(40);
});

it("waits for a winner by hand, who is chosen once", async () => {
  const shop = await testShop(60);
  const { ctx, inboxes } = shop;
  await Promise.all([putEmail(ctx, "bold", "Bold"), putEmail(ctx, "calm", "Calm")]);
  const campaign = await shop.start({ abTest: { against: ["bold", "calm"], winnerBy: "hand" } });
  await runUntilIdle(ctx);
  await skip(ctx, { days: 2 });
  const [tested, calm] = [inboxes().length, await withSubject(shop, "Calm")];
  expect(tested).toBeLessThan(40);

  await expect(chooseWinner(ctx, { ...campaign, variant: "D" })).rejects.toMatchObject({ code: "invalid" });
  await chooseWinner(ctx, { ...campaign, variant: "c" });
  await expect(chooseWinner(ctx, { ...campaign, variant: "A" })).rejects.toMatchObject({ code: "conflict" });
  await runUntilIdle(ctx);
  expect(await withSubject(shop, "Calm")).toHaveLength(calm.length + 60 - tested);
});

it("calls a winner clear only when the difference is beyond chance", () => {
  const { low, high } = confidenceInterval({ hits: 10, trials: 100 });
  expect([low.toFixed(4), high.toFixed(4)]).toEqual(["0.0552", "0.1744"]);

  const of = (...hits: number[]): object => leaderOf(hits.map((count) => ({ hits: count, trials: 1000 })));
  expect(of(50, 60)).toEqual({ index: 1, clear: false });
  expect(of(50, 74)).toEqual({ index: 1, clear: true });
  // With more variants, a gap of that size is likelier to be luck.
  expect(of(50, 74, 50, 50)).toEqual({ index: 1, clear: false });
  expect(of(0, 0)).toEqual({ index: 0, clear: false });
});
