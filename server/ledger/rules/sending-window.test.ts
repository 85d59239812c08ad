import fc from "fast-check";
import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import type { Person } from "./people.ts";
import { decide } from "./evaluate.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { testApi } from "#server/testing.ts";
import { getCampaign, updateCampaign } from "#server/sending/campaigns/manage/campaigns.ts";
import { snapshotAudience } from "#server/sending/campaigns/run/launch.ts";
import { produce } from "#server/sending/campaigns/run/produce.ts";
import { getRehearsal, rehearseCampaign } from "#server/sending/campaigns/rehearsal/rehearsal.ts";
import { windowSpan } from "#server/platform/time/schedule.ts";
import { startCampaign } from "#server/sending/campaigns/manage/steering.ts";
import { testShop } from "#server/sending/campaigns/testing.ts";

const window = { from: "09:00", to: "17:00" };

it("keeps what was held up past closing time for the next opening, unless the window is widened", async () => {
  const { ctx, start, inboxes } = await testShop(2, "2027-03-01T16:59:00Z");
  const { id } = await start({ window });
  await snapshotAudience(ctx, { campaignId: id });
  await produce(ctx, { campaignId: id, channel: "email" });
  ctx.clock.set("2027-03-02T03:00:00Z");
  await runUntilIdle(ctx);
  expect(inboxes()).toEqual([]);
  const api = testApi(ctx);
  const [waiting] = (await api("GET", `/api/v1/deliveries?campaign=${id}`)).body.data;
  expect((await api("GET", `/api/v1/deliveries/${waiting.id}`)).body).toMatchObject({
    reason: "sending_window",
    explanation: expect.stringContaining("sending window is closed"),
  });

  await updateCampaign(ctx, { id, window: { ...window, from: "02:00" } });
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(2);
});

it("waits for a time that suits both the window and quiet hours, as rehearsed, and ends if there is none", async () => {
  const { ctx, draft, inboxes } = await testShop([
    { id: "afternoon", preferences: { quietHours: { from: "11:00", to: "20:00" } } },
    { id: "never", preferences: { quietHours: { from: "08:00", to: "18:00" } } },
  ]);
  const campaign = await draft({ window });
  await rehearseCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  expect(await getRehearsal(ctx, campaign)).toMatchObject({
    deferred: 1,
    suppressed: { quiet_hours: 1 },
    endsAt: "2027-03-02T09:00:00.000Z",
  });

  await startCampaign(ctx, campaign);
  for (const time of ["01T12:00", "01T20:00", "02T09:00"]) {
    expect(inboxes()).toEqual([]);
    ctx.clock.set(`2027-03-${time}:00Z`);
    await runUntilIdle(ctx);
  }
  expect(inboxes()).toEqual(["afternoon@example.com"]);
  expect(await getCampaign(ctx, campaign)).toMatchObject({ state: "finished", counts: { suppressed: 1 } });
});

it("sends only while the window is open and it is not quiet, after one wait at most", async () => {
  const settings = await readSettings((await testShop(0)).ctx.db);
  const time = fc.nat(47).map((half) => `${String(half >> 1).padStart(2, "0")}:${half % 2 ? "30" : "00"}`);
  const hours = fc.record({ from: time, to: time }).filter(({ from, to }) => from !== to);
  const zone = fc.constantFrom("Europe/Paris", "Asia/Kathmandu", "America/New_York");
  const days = fc.subarray([1, 2, 3, 4, 5, 6, 7], { minLength: 1 });
  const category = { key: "marketing", name: "Marketing", kind: "marketing", optIn: false } as const;

  fc.assert(
    fc.property(
      hours,
      days,
      zone,
      hours,
      zone,
      fc.nat(30 * 1440),
      (open, weekdays, timeZone, quietHours, home, minute) => {
        const given = { ...open, weekdays, timeZone };
        const person = { address: "a@example.com", timeZone: home, preferences: { quietHours } } as Person;
        const start = Date.parse("2027-03-07T00:00Z") + minute * 60_000;
        const question = {
          now: start,
          notificationId: 0,
          lane: "promotional",
          channel: "email",
          category,
        } as const;
        const decision = decide({ ...question, window: given }, person, settings);
        if (decision.kind === "suppress") return;
        const now = decision.kind === "wait" ? decision.until : start;
        expect(windowSpan(given, timeZone, now).opens).toBeLessThanOrEqual(now);
        expect(decide({ ...question, now }, person, settings)).toEqual({ kind: "send" });
        expect(decide({ ...question, now, window: given }, person, settings)).toEqual({ kind: "send" });
      },
    ),
    { seed: 6, numRuns: 200 },
  );
});
