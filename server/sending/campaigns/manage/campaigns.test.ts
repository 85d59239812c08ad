import { expect, it } from "vitest";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { rolePermissions } from "#server/workspace/access/permissions.ts";
import { updatePreferences } from "#server/audience/consent/preferences.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { testApi } from "#server/testing.ts";
import { createCampaign, followUpCampaign, getCampaign, updateCampaign } from "./campaigns.ts";
import { cancelCampaign, pauseCampaign, resumeCampaign, startCampaign } from "./steering.ts";
import { addPeople, putEmail, skip, testShop } from "../testing.ts";
import { emailAndInbox } from "#server/ledger/inbox/testing.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";

it("drips 100 people at 20 a second in five seconds, by REST", async () => {
  const { ctx, inboxes } = await testShop(100);
  const api = testApi(ctx);
  const body = { name: "Spring", template: "news", audience: { list: "all" }, ratePerSecond: 20 };
  const created = await api("POST", "/api/v1/campaigns", body);
  expect(created).toMatchObject({ status: 201, body: { state: "draft", audienceSize: null } });
  const path = `/api/v1/campaigns/${created.body.id}`;
  expect(await api("POST", `${path}/start`)).toMatchObject({ status: 200, body: { state: "sending" } });
  expect(await api("POST", `${path}/start`)).toMatchObject({ status: 409 });

  await runFor(ctx, { seconds: 2 });
  expect((await api("GET", path)).body).toMatchObject({
    state: "sending",
    audienceSize: 100,
    progress: { reached: 42, notYetReached: 58, secondsLeft: 3 },
  });
  await runFor(ctx, { milliseconds: 2800 });
  expect(inboxes()).toHaveLength(98);
  await runFor(ctx, { milliseconds: 200 });
  expect((await api("GET", path)).body).toMatchObject({
    state: "finished",
    counts: { sent: 100, queued: 0 },
  });
  expect(new Set(inboxes()).size).toBe(100);

  const { body: report } = await api("GET", `${path}/report`);
  expect(report.outcomes).toEqual([{ channel: "email", state: "sent", reason: null, count: 100 }]);
  expect(report.series).toContainEqual(expect.objectContaining({ sent: 100 }));
  const { body: csv } = await api("GET", `${path}/export`);
  expect(String(csv).trim().split("\r\n")).toHaveLength(101);
  expect(csv).toContain(",all-7,news,,email,all-7@example.com,en,sent,");
});

it("refuses a bad plan, naming the field", async () => {
  const { ctx, draft } = await testShop(1);
  await putEmail(ctx, "offer", "{{ data.discount }} off");
  const refused = (attempt: Promise<unknown>, field: string): Promise<void> =>
    expect(attempt).rejects.toMatchObject({ code: "invalid", details: [{ field }] });
  await refused(draft({ template: "gone" }), "template");
  await refused(draft({ audience: { list: "gone" } }), "audience");
  await refused(draft({ ratePerSecond: 0 }), "ratePerSecond");
  await refused(draft({ ratePerSecond: 1, spreadHours: 1 }), "spreadHours");
  await refused(draft({ abTest: { against: ["news"] } }), "abTest.against");
  await refused(startCampaign(ctx, await draft({ template: "offer" })), "data.discount");
  await refused(startCampaign(ctx, await draft({ channels: ["sms"] })), "template");
  await refused(startCampaign(ctx, await draft({ sendAt: "2027-02-28T12:00:00Z" })), "schedule.at");
});

it("fixes the audience and the content at the start, and reads consent at each send", async () => {
  const people = [{}, {}, {}, {}, { email: "all-1@example.com" }, { id: "vip" }];
  const { ctx, smtp, start, inboxes } = await testShop(people);
  await addPeople(ctx, "vips", [{ id: "vip" }]);
  const campaign = await start({
    audience: { include: [{ list: "all" }], exclude: [{ list: "vips" }] },
    ratePerSecond: 1,
  });
  await runUntilIdle(ctx);

  await addPeople(ctx, "all", [{ id: "late" }]);
  await deleteRecipient(ctx, { id: "all-2" });
  await updatePreferences(ctx, { id: "all-3", allMarketing: false });
  await putEmail(ctx, "news", "Rewritten");
  await runFor(ctx, { seconds: 5 });

  expect(inboxes()).toEqual(["all-1@example.com", "all-4@example.com"]);
  expect(await Promise.all(smtp.received.map((message) => smtp.read(message)))).toMatchObject([
    { subject: "News" },
    { subject: "News" },
  ]);
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "finished",
    audienceSize: 5,
    progress: { reached: 4, erased: 1, notYetReached: 0, heldOut: 0 },
    counts: { sent: 2, suppressed: 2 },
  });
});

it("ends with an empty audience, but not while a delivery waits or retries", async () => {
  const quietHours = { from: "11:00", to: "13:00" };
  const { ctx, smtp, start } = await testShop([{}, { preferences: { quietHours } }]);
  await addPeople(ctx, "none", 0);
  smtp.behave({ action: "fail", times: 1 });
  const [empty, waiting] = [await start({ audience: { list: "none" } }), await start()];
  await runUntilIdle(ctx);
  expect(await getCampaign(ctx, empty)).toMatchObject({ state: "finished", audienceSize: 0 });
  expect(await getCampaign(ctx, waiting)).toMatchObject({ state: "sending", counts: { queued: 2 } });
  await runFor(ctx, { minutes: 61 });
  expect(await getCampaign(ctx, waiting)).toMatchObject({ state: "finished", counts: { sent: 2 } });
});

it("pauses, changes pace, resumes and cancels", async () => {
  const { ctx, start, inboxes } = await testShop(60);
  const campaign = await start({ ratePerSecond: 1, burst: 5 });
  await runUntilIdle(ctx);
  expect(await pauseCampaign(ctx, campaign)).toMatchObject({ state: "paused", pause: { reason: "by_hand" } });
  await runFor(ctx, { hours: 1 });
  expect(inboxes()).toHaveLength(5);

  await expect(updateCampaign(ctx, { ...campaign, data: { a: 1 } })).rejects.toMatchObject({
    code: "conflict",
  });
  await updateCampaign(ctx, { ...campaign, ratePerSecond: 10, burst: null });
  await resumeCampaign(ctx, campaign);
  await runFor(ctx, { seconds: 1 });
  expect(inboxes()).toHaveLength(25);

  await cancelCampaign(ctx, campaign);
  await runFor(ctx, { seconds: 10 });
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "cancelled",
    progress: { reached: 25, notYetReached: 35 },
  });
  await expect(resumeCampaign(ctx, campaign)).rejects.toMatchObject({ code: "conflict" });
});

it("spreads over hours, and warms up", async () => {
  const { ctx, start } = await testShop(12);
  const spread = await start({ spreadHours: 2 });
  const warming = await start({ warmUp: { startPerHour: 2, doublingHours: 1 } });
  await runFor(ctx, { minutes: 61 });
  expect((await getCampaign(ctx, spread)).counts.sent).toBe(7);
  expect((await getCampaign(ctx, warming)).counts.sent).toBe(4);
  await runFor(ctx, { minutes: 60 });
  expect((await getCampaign(ctx, spread)).state).toBe("finished");
  expect((await getCampaign(ctx, warming)).counts.sent).toBe(11);
});

it("yields to a slow provider, which holds up neither another channel nor a small campaign", async () => {
  const { ctx, smtp, start } = await testShop(600);
  await putProvider(ctx, { key: "mail", ...smtp.providerBody(), ratePerSecond: 10 });
  await putTemplate(ctx, { key: "both", category: "marketing", content: emailAndInbox });
  await addPeople(ctx, "few", 5);
  const large = await start({ template: "both" });
  await runFor(ctx, { seconds: 1 });
  const made = await ctx.db.query<{ channel: string; count: number }>(
    sql`select channel, count(*) from belfry.deliveries group by 1 order by 1`,
  );
  expect(made[0]?.count).toBeLessThan(70);
  expect(made[1]?.count).toBe(600);

  const small = await start({ audience: { list: "few" } });
  await runFor(ctx, { seconds: 3 });
  expect((await getCampaign(ctx, small)).state).toBe("finished");
  expect((await getCampaign(ctx, large)).progress?.notYetReached).toBeGreaterThan(450);
});

it("pauses itself on bounces, says why, and judges afresh once resumed", async () => {
  const people = Array.from({ length: 300 }, (_, index) =>
    index < 100 && index % 5 === 0 ? { id: `dead-${index}` } : {},
  );
  const { ctx, smtp, start } = await testShop(people);
  smtp.behave({ action: "deadAddress", to: /^dead/ });
  const campaign = await start({ ratePerSecond: 1, burst: 100 });
  await runUntilIdle(ctx);
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "paused",
    pause: {
      reason: "bounces",
      message: expect.stringContaining("20 of 100 messages bounced (20.0%, over the limit of 5%)"),
    },
  });

  ctx.clock.advance({ minutes: 2 });
  await resumeCampaign(ctx, campaign);
  await runUntilIdle(ctx);
  expect(await getCampaign(ctx, campaign)).toMatchObject({ state: "sending", counts: { sent: 180 } });
});

it("needs an owner to confirm a campaign that is not marketing", async () => {
  const { ctx, draft, inboxes } = await testShop([{ preferences: { allMarketing: false } }]);
  await putEmail(ctx, "terms", "New terms", "transactional");
  const campaign = await draft({ template: "terms" });
  const marketer = { ...ctx, actor: { ...ctx.actor, permissions: rolePermissions.marketer } };
  await expect(startCampaign(ctx, campaign)).rejects.toMatchObject({ code: "confirmation_required" });
  await expect(startCampaign(marketer, { ...campaign, confirmNotMarketing: true })).rejects.toMatchObject({
    code: "forbidden",
  });
  await startCampaign(ctx, { ...campaign, confirmNotMarketing: true });
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(1);
});

it("refuses a follow-up once the first campaign's messages are no longer kept", async () => {
  const { ctx, start } = await testShop(2);
  await updateSettings(ctx, { retentionDays: 7 });
  const { id } = await start({ tracking: { opens: true } });
  await runFor(ctx, { seconds: 5 }, { chores: 3 });
  const early = await followUpCampaign(ctx, { id });
  await skip(ctx, { days: 10 });

  const attempts = [
    () => followUpCampaign(ctx, { id }),
    () => startCampaign(ctx, { id: early.id }),
    () => createCampaign(ctx, { name: "Again", template: "news", audience: { list: "all" }, didNotOpen: id }),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow("would reach nobody");
});

it("sends to a list as one campaign however often it is retried, and leaves no draft when refused", async () => {
  const { ctx, inboxes } = await testShop([{}, {}, { preferences: { allMarketing: false } }]);
  const api = testApi(ctx);
  const send = (list: string, body: object): ReturnType<typeof api> =>
    api("POST", `/api/v1/lists/${list}/send`, body, { "idempotency-key": "march" });
  await putEmail(ctx, "terms", "New terms", "transactional");
  expect((await send("nobody", { template: "news" })).status).toBe(404);
  expect((await send("all", { template: "nope" })).body.error.details).toMatchObject([{ field: "template" }]);
  expect((await send("all", { template: "terms" })).body.error).toMatchObject({
    code: "confirmation_required",
    message: expect.stringMatching(/team:write.*POST \/campaigns.*POST \/notifications\/batch/),
  });

  const answers = await Promise.all([1, 2, 3].map(() => send("all", { template: "news" })));
  const { campaignId } = answers[0]!.body;
  expect(answers.map(({ status, body }) => [status, body])).toEqual(answers.map(() => [202, { campaignId }]));
  expect(answers.filter(({ headers }) => headers.has("idempotent-replayed"))).toHaveLength(2);
  expect((await send("all", { template: "news", name: "Other" })).status).toBe(422);
  expect(await ctx.prisma.delivery.count()).toBe(0);

  await runUntilIdle(ctx);
  expect(inboxes().toSorted()).toEqual(["all-1@example.com", "all-2@example.com"]);
  expect((await api("GET", "/api/v1/campaigns")).body.data).toMatchObject([
    { id: campaignId, name: "news to all", counts: { sent: 2, suppressed: 1 } },
  ]);
});
