import { expect, it } from "vitest";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { archiveTemplate } from "#server/content/templates/templates.ts";
import { getCalendar } from "../manage/calendar.ts";
import { duplicateCampaign, getCampaign, updateCampaign } from "../manage/campaigns.ts";
import { listCampaigns } from "../manage/list.ts";
import { runTimer } from "#server/platform/runtime/timer.ts";
import { scheduleTimer } from "./scheduler.ts";
import { pauseCampaign, resumeCampaign, unscheduleCampaign } from "../manage/steering.ts";
import { addPeople, putEmail, skip, testShop } from "../testing.ts";

it("starts at sendAt, once, however many schedulers race", async () => {
  const { ctx, start, inboxes } = await testShop(3);
  const campaign = await start({ sendAt: "2027-03-01T14:00:00+01:00" });
  await runFor(ctx, { minutes: 59, seconds: 59 });
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "scheduled",
    startsAt: "2027-03-01T13:00:00.000Z",
  });

  ctx.clock.advance({ seconds: 1 });
  await Promise.all(Array.from({ length: 6 }, () => runTimer(ctx, scheduleTimer)));
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(3);
});

it("waits for a person when it is found over an hour late, or can no longer be sent", async () => {
  const { ctx, start, inboxes } = await testShop(1);
  await putEmail(ctx, "offer", "Offer");
  const late = await start({ sendAt: "2027-03-01T13:00:00Z" });
  const broken = await start({ template: "offer", sendAt: "2027-03-01T14:00:00Z" });
  await putEmail(ctx, "offer", "{{ data.discount }} off");
  await skip(ctx, "2027-03-01T14:00:01Z");
  expect(await getCampaign(ctx, late)).toMatchObject({ state: "paused", pause: { reason: "overdue" } });
  expect((await getCampaign(ctx, broken)).pause).toMatchObject({
    reason: "cannot_start",
    message: expect.stringContaining("data.discount"),
  });
  expect(inboxes()).toEqual([]);

  await resumeCampaign(ctx, late);
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(1);
});

it("keeps a template from being archived until the campaigns that wait for it have begun", async () => {
  const { ctx, start } = await testShop(1);
  for (const key of ["a", "b", "daily"]) await putEmail(ctx, key, key);
  await start({ name: "Sale", template: "a", abTest: { against: ["b"] }, sendAt: "2027-03-01T13:00:00Z" });
  await start({ template: "daily", schedule: { type: "recurring", every: "day" } });
  for (const key of ["a", "b"]) await expect(archiveTemplate(ctx, { key })).rejects.toThrow('"Sale" is due');
  await skip(ctx, "2027-03-01T13:00:00Z");
  await archiveTemplate(ctx, { key: "b" });
  await expect(archiveTemplate(ctx, { key: "daily" })).rejects.toThrow("is due");
});

it("never moves a time when the plan is saved again, even in a repeated hour", async () => {
  const { ctx, draft, start } = await testShop(1);
  const timeZone = "Europe/Berlin";
  const campaign = await start({ schedule: { type: "at", at: "2027-10-31T01:30:00Z", timeZone } });
  const { schedule } = await unscheduleCampaign(ctx, campaign);
  expect(schedule).toEqual({ type: "at", at: "2027-10-31T02:30:00+01:00", timeZone });
  await updateSettings(ctx, { timeZone: "Asia/Tokyo" });
  expect(await updateCampaign(ctx, { ...campaign, schedule })).toMatchObject({
    schedule,
    sendAt: "2027-10-31T01:30:00.000Z",
  });

  const typed = await updateCampaign(ctx, {
    ...campaign,
    schedule: { type: "at", at: "2027-10-31 02:30", timeZone },
  });
  expect(typed.sendAt).toBe("2027-10-31T00:30:00.000Z");
  await expect(draft({ schedule: { type: "at", at: "2027-03-28T02:30", timeZone } })).rejects.toThrow(
    "clocks skip",
  );
  expect(await duplicateCampaign(ctx, campaign)).toMatchObject({
    name: "News (copy)",
    schedule: { type: "now" },
  });
});

it("sends at a local time in each person's zone, and the next day where that has passed", async () => {
  const zones = { tokyo: "Asia/Tokyo", york: "America/New_York", delhi: "Asia/Kolkata", home: undefined };
  const people = Object.entries(zones).map(([id, timeZone]) => ({ id, timeZone }));
  const { ctx, start, inboxes } = await testShop(people, "2027-03-14T02:00:00Z");
  const campaign = await start({ schedule: { type: "local", at: "2027-03-14T09:00" } });
  await runUntilIdle(ctx);
  expect(await getCampaign(ctx, campaign)).toMatchObject({
    state: "scheduled",
    startsAt: "2027-03-14T03:30:00.000Z",
  });

  // New York's clocks went forward that morning.
  const turns = { delhi: "14T03:30", home: "14T09:00", york: "14T13:00", tokyo: "15T00:00" };
  for (const [index, [id, time]] of Object.entries(turns).entries()) {
    ctx.clock.set(new Date(Date.parse(`2027-03-${time}Z`) - 1));
    await runUntilIdle(ctx);
    expect(inboxes()).toHaveLength(index);
    await skip(ctx, 1);
    expect(inboxes().slice(index)).toEqual([`${id}@example.com`]);
  }
  expect((await getCampaign(ctx, campaign)).state).toBe("finished");
});

it.each(["a pause", "downtime"])(
  "sends nothing in the night to a zone whose time fell in %s",
  async (stop) => {
    const people = [
      { id: "paris", timeZone: "Europe/Paris" },
      { id: "york", timeZone: "America/New_York" },
    ];
    const { ctx, start, inboxes } = await testShop(people, "2027-03-01T08:00:00Z");
    const campaign = await start({ schedule: { type: "local", at: "2027-03-01T09:00" } });
    await runUntilIdle(ctx);
    if (stop === "a pause") await pauseCampaign(ctx, campaign);
    ctx.clock.set("2027-03-02T08:00:00Z");
    await resumeCampaign(ctx, campaign);
    await runUntilIdle(ctx);
    expect((await getCampaign(ctx, campaign)).progress?.continuesAt).toBe("2027-03-02T14:00:00.000Z");
    expect(inboxes()).toEqual(["paris@example.com"]);
    await runFor(ctx, { hours: 6 }, { chores: 1 });
    expect(inboxes()).toHaveLength(2);
  },
);

it("pauses a series when one of its runs pauses itself, and resumes both", async () => {
  const people = Array.from({ length: 110 }, (_, index) => (index < 20 ? { id: `dead-${index}` } : {}));
  const { ctx, smtp, start } = await testShop(people, "2027-03-01T08:59:59Z");
  smtp.behave({ action: "deadAddress", to: /^dead/ });
  const series = await start({ schedule: { type: "recurring", every: "day" }, ratePerSecond: 1, burst: 100 });
  await skip(ctx, { seconds: 1 });
  expect((await getCampaign(ctx, series)).pause).toMatchObject({
    reason: "bounces",
    message: expect.stringContaining('In "News, 1 Mar 2027 09:00", 20 of 100 messages bounced'),
  });

  ctx.clock.advance({ hours: 30 });
  expect((await resumeCampaign(ctx, series)).startsAt).toBe("2027-03-03T09:00:00.000Z");
  await runUntilIdle(ctx);
  expect((await listCampaigns(ctx, { series: series.id })).data).toMatchObject([
    { state: "finished", counts: { sent: 90 } },
  ]);
});

it("takes a last day as the end of that day in the series' zone, and keeps it when saved again", async () => {
  const { ctx, draft } = await testShop(1);
  const daily = { type: "recurring", every: "day", time: "23:30", timeZone: "America/New_York" } as const;
  const campaign = await draft({ schedule: { ...daily, until: "2027-06-30" } });
  const { schedule } = await getCampaign(ctx, campaign);
  expect(schedule).toMatchObject({ until: "2027-06-30T23:59:59-04:00" });
  expect((await updateCampaign(ctx, { ...campaign, schedule })).schedule).toEqual(schedule);
  await expect(draft({ schedule: { ...daily, until: "30/06/2027" } })).rejects.toThrow("such as 2027-06-30");
});

it("sorts recurring campaigns together, apart from those that are scheduled once", async () => {
  const { ctx, start } = await testShop(1);
  await start({ name: "Daily", schedule: { type: "recurring", every: "day" } });
  await start({ name: "Once", sendAt: "2027-03-02T12:00:00Z" });
  await start({ name: "Weekly", schedule: { type: "recurring", every: "week" } });
  const { data } = await listCampaigns(ctx, { sort: "state" });
  expect(data.map(({ name }) => name)).toEqual(["Daily", "Weekly", "Once"]);
});

it("sends only inside its window, on its days", async () => {
  const { ctx, start, inboxes } = await testShop(8, "2027-03-05T15:57:30Z");
  const window = { from: "9:00", to: "17:00", weekdays: [1, 2, 3, 4, 5], timeZone: "Europe/Paris" };
  const campaign = await start({ ratePerSecond: 1 / 60, window });
  await runFor(ctx, { hours: 1 });
  expect(inboxes()).toHaveLength(3);
  expect((await getCampaign(ctx, campaign)).progress?.continuesAt).toBe("2027-03-08T08:00:00.000Z");
  ctx.clock.set("2027-03-08T07:59:00Z");
  await runFor(ctx, { minutes: 2, seconds: 30 });
  expect(inboxes()).toHaveLength(5);
});

it("welcomes each newcomer once, makes no empty runs, and ends after its last", async () => {
  const { ctx, start, inboxes } = await testShop(2);
  const series = await start({
    schedule: { type: "recurring", every: "hour", oncePerPerson: true, until: "2027-03-01T17:00:00Z" },
  });
  await runFor(ctx, { minutes: 150 });
  await addPeople(ctx, "all", [{ id: "new" }]);
  await pauseCampaign(ctx, series);
  await runFor(ctx, { hours: 1 });
  expect(await resumeCampaign(ctx, series)).toMatchObject({
    state: "scheduled",
    startsAt: "2027-03-01T16:00:00.000Z",
  });
  await runFor(ctx, { hours: 2 });

  expect(inboxes().toSorted()).toEqual(["all-1@example.com", "all-2@example.com", "new@example.com"]);
  expect((await listCampaigns(ctx, { series: series.id })).data).toMatchObject([
    { name: "News, 1 Mar 2027 16:00", state: "finished", audienceSize: 1 },
    { name: "News, 1 Mar 2027 13:00", state: "finished", audienceSize: 2 },
  ]);
  expect((await listCampaigns(ctx, {})).data).toMatchObject([
    { id: series.id, state: "finished", counts: { sent: 3 } },
  ]);
});

it("shows what has started and what will in the calendar, across a change of the clocks", async () => {
  const { ctx, start } = await testShop(1, "2027-03-20T12:00:00Z");
  await start({ name: "Now" });
  await start({ name: "Weekly", schedule: { type: "recurring", every: "week", timeZone: "Europe/Paris" } });
  const { data } = await getCalendar(ctx, { from: "2027-03-01T00:00:00Z", to: "2027-04-01T00:00:00Z" });
  expect(data.map(({ name, at }) => `${name} ${at.slice(5, 16)}`)).toEqual([
    "Now 03-20T12:00",
    "Weekly 03-22T08:00",
    "Weekly 03-29T07:00",
  ]);
});

it("gives the calendar a local-time campaign's own day and time, unless it has missed them", async () => {
  const { ctx, draft, start } = await testShop([{ timeZone: "Australia/Sydney" }], "2027-03-20T12:00:00Z");
  await start({ name: "Sunday", schedule: { type: "local", at: "2027-03-21T09:00" } });
  await start({ name: "Missed", schedule: { type: "local", at: "2027-03-20T08:00" } });
  await draft({ name: "Draft", schedule: { type: "local", at: "2027-03-25T09:00" } });
  await runUntilIdle(ctx);
  const { data } = await getCalendar(ctx, { from: "2027-03-01T00:00:00Z", to: "2027-04-01T00:00:00Z" });
  expect(data).toMatchObject([
    { name: "Missed", at: "2027-03-20T21:00:00.000Z", localTime: null },
    { name: "Sunday", at: "2027-03-20T22:00:00.000Z", localTime: "2027-03-21T09:00" },
    { name: "Draft", localTime: "2027-03-25T09:00" },
  ]);
});

it("does not show a missed local time on its own day where the next day's comes early", async () => {
  const { ctx, start } = await testShop([{ timeZone: "Pacific/Kiritimati" }], "2027-03-20T12:00:00Z");
  await start({ schedule: { type: "local", at: "2027-03-20T08:00" } });
  await runUntilIdle(ctx);
  const { data } = await getCalendar(ctx, { from: "2027-03-01T00:00:00Z", to: "2027-04-01T00:00:00Z" });
  expect(data).toMatchObject([{ at: "2027-03-20T18:00:00.000Z", localTime: null }]);
});
