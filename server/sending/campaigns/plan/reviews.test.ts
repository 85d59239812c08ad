import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { putSegment } from "#server/audience/segments/segments.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { updateBrand } from "#server/content/surroundings/brand.ts";
import { approveCampaign, getApproval, requestApproval } from "./approval.ts";
import { getCampaign, updateCampaign } from "../manage/campaigns.ts";
import { getRehearsal, rehearseCampaign } from "../rehearsal/rehearsal.ts";
import { resumeCampaign, startCampaign } from "../manage/steering.ts";
import { addPeople, putEmail, skip, testShop } from "../testing.ts";

async function review(ctx: TestCtx, id: number): Promise<{ id: number; reviewId: number }> {
  await rehearseCampaign(ctx, { id });
  await runUntilIdle(ctx);
  return { id, reviewId: (await getRehearsal(ctx, { id })).reviewId! };
}

async function swap(ctx: TestCtx, leaver: string, newcomer: string): Promise<void> {
  await ctx.db.query(sql`
    delete from belfry.list_members where recipient_id = (select id from belfry.recipients where external_id = ${leaver})`);
  await addPeople(ctx, "all", [{ id: newcomer }]);
}

it("starts only what was reviewed, and says what has changed", async () => {
  const { ctx, draft, inboxes } = await testShop(5);
  await addPeople(ctx, "more", 20);
  const segment = { key: "few", name: "Few", filter: { field: "name", op: "exists" as const } };
  await putSegment(ctx, segment);
  const exclude = [{ segment: "few" }];
  const { id } = await draft({ audience: { include: [{ list: "all" }], exclude } });
  const changes: Record<string, () => Promise<unknown>> = {
    'Its subject was "News", and is "Unseen".': () => putEmail(ctx, "news", "Unseen"),
    "The audience gained 1 person and lost 1 person, and is 5 people.": () => swap(ctx, "all-1", "new"),
    'The conditions of the segment "Few" changed.': () =>
      putSegment(ctx, { ...segment, filter: { field: "phone", op: "exists" } }),
    'The variable "offer" was set to "half".': () => updateCampaign(ctx, { id, data: { offer: "half" } }),
    'The list "more" was added to the audience. The audience gained 20 people, and is 25 people.': () =>
      updateCampaign(ctx, { id, audience: { include: [{ list: "all" }, { list: "more" }], exclude } }),
  };
  for (const [sentence, change] of Object.entries(changes)) {
    const reviewed = await review(ctx, id);
    await change();
    await expect(startCampaign(ctx, reviewed)).rejects.toThrow(sentence);
  }
  expect(inboxes()).toEqual([]);

  // A colleague who only looks, or renames it, changes nothing that is sent.
  const reviewed = await review(ctx, id);
  await review(ctx, id);
  await updateCampaign(ctx, { id, name: "Renamed" });
  await startCampaign(ctx, reviewed);
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(25);
  expect(await ctx.prisma.campaignReview.count()).toBe(0);
});

it("holds a campaign that changes between its start and its first message", async () => {
  const { ctx, draft, inboxes } = await testShop(2);
  const later = await review(ctx, (await draft({ schedule: { type: "at", at: "2027-03-01T12:30:00Z" } })).id);
  const now = await review(ctx, (await draft({ name: "Now" })).id);
  for (const reviewed of [later, now]) await startCampaign(ctx, reviewed);
  expect((await getCampaign(ctx, { id: later.id })).changesSinceReview).toEqual([]);
  await addPeople(ctx, "all", [{ id: "late" }]);
  await putEmail(ctx, "news", "Unseen");
  expect((await getCampaign(ctx, { id: later.id })).changesSinceReview).toEqual([
    expect.stringContaining('and is "Unseen"'),
  ]);
  await skip(ctx, { minutes: 30 });

  expect(inboxes()).toEqual([]);
  expect((await getCampaign(ctx, { id: now.id })).pause?.message).toContain("gained 1 person");
  expect((await getCampaign(ctx, { id: later.id })).pause?.message).toContain('and is "Unseen"');
  for (const { id } of [later, now]) await resumeCampaign(ctx, { id });
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(6);
});

it("says how many a changed segment reaches, and does not pass the old rehearsal off as current", async () => {
  const { ctx, draft } = await testShop(3);
  const choose = (value: string): Promise<unknown> =>
    putSegment(ctx, { key: "few", name: "Few", filter: { field: "email", op: "contains", value } });
  await choose("all-1");
  const { id } = await draft({
    audience: { segment: "few" },
    schedule: { type: "at", at: "2027-03-01T12:30:00Z" },
  });
  await startCampaign(ctx, await review(ctx, id));
  expect((await getRehearsal(ctx, { id })).stale).toBe(false);
  await choose("all-");
  await skip(ctx, { minutes: 30 });

  expect((await getCampaign(ctx, { id })).pause?.message).toContain(
    'The conditions of the segment "Few" changed. The audience gained 2 people, and is 3 people.',
  );
  expect((await getRehearsal(ctx, { id })).stale).toBe(true);

  // A page from before that pause must not resume it.
  const { pause } = await getCampaign(ctx, { id });
  const older = { ...pause, reason: "by_hand", message: "Paused by Ada." };
  const resume = (seen: object): Promise<unknown> => resumeCampaign({ ...ctx, seen }, { id });
  await expect(resume({ pause: older })).rejects.toThrow("changed this campaign");
  expect(await resume({ pause })).toMatchObject({ state: "sending" });
});

it("tells an approver of a changed plan in the console's words", async () => {
  const { ctx, draft } = await testShop(8);
  const ada = await addMember(ctx, "marketer", "ada");
  await updateSettings(ctx, { approvalAbove: 3 });
  await putEmail(ctx, "bold", "Bold");
  const { id } = await draft({ holdOutPercent: 10 });
  await requestApproval(ada, { id });
  await updateCampaign(ctx, {
    id,
    holdOutPercent: null,
    abTest: { against: ["bold"], winnerBy: "hand" },
    tracking: { opens: false },
    schedule: { type: "at", at: "2027-03-02T09:00", timeZone: "Europe/Berlin" },
  });
  expect((await getApproval(ada, { id })).changes).toEqual([
    'The control group was "10%, who get nothing", and was removed.',
    'The A/B test was set to "Against bold; 20% take part; the winner is chosen by hand".',
    'The choice of tracking was set to "Opens are not counted".',
    'The schedule was "Straight away", and is "Tue 2 Mar 2027, 09:00 (Europe/Berlin)".',
  ]);
});

it("starts a scheduled campaign on time after its list grew and the brand changed", async () => {
  const { ctx, draft, inboxes } = await testShop(2);
  const { id } = await draft({ schedule: { type: "at", at: "2027-03-01T12:30:00Z" } });
  await startCampaign(ctx, await review(ctx, id));
  await addPeople(ctx, "all", [{ id: "late" }]);
  await updateBrand(ctx, { from: "Shop <shop@example.com>" });
  await skip(ctx, { minutes: 30 });
  expect(inboxes()).toHaveLength(3);
});

it("voids an approval when people are put on its list, and shows the next approver what changed", async () => {
  const { ctx, draft } = await testShop(8);
  const [ada, bo] = [await addMember(ctx, "developer", "ada"), await addMember(ctx, "marketer", "bo")];
  await updateSettings(ctx, { approvalAbove: 3 });
  const { id } = await draft();
  await approveCampaign(bo, { id, requestId: (await requestApproval(ada, { id })).request!.id });

  await addPeople(ctx, "all", [{ id: "reader" }]);
  await ctx.db.query(sql`
    update belfry.list_members
    set source = case external_id when 'reader' then 'confirmation_link' else source end,
      state = case external_id when 'all-2' then 'unsubscribed' else state end
    from belfry.recipients r where r.id = recipient_id`);
  expect(await getApproval(bo, { id })).toMatchObject({ state: "approved", changes: [] });

  await swap(ctx, "all-1", "stranger");
  await expect(startCampaign(ctx, { id })).rejects.toThrow("has changed");
  await putEmail(ctx, "news", "Unseen");
  const changes = [
    'The template "news" went from version 1 to 2. Its subject was "News", and is "Unseen".',
    "The audience gained 2 people and lost 2 people, and is 8 people.",
  ];
  expect(await getApproval(bo, { id })).toMatchObject({ state: "outdated", changes });
  const { request } = await requestApproval(ada, { id });
  expect(await getApproval(bo, { id })).toMatchObject({ state: "requested", changes });
  expect(await approveCampaign(bo, { id, requestId: request!.id })).toMatchObject({
    state: "approved",
    changes: [],
  });
});
