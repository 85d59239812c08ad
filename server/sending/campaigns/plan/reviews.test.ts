import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { putSegment } from "#server/audience/segments/segments.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { updateBrand } from "#server/content/surroundings/brand.ts";
import { checkTemplate } from "#server/content/publishing/publish.ts";
import { getTemplate } from "#server/content/templates/templates.ts";
import { approveCampaign, getApproval, requestApproval } from "./approval.ts";
import { getCampaign } from "../manage/campaigns.ts";
import { updateCampaign } from "../manage/drafts.ts";
import { getRehearsal, rehearseCampaign } from "../rehearsal/rehearsal.ts";
import { resumeCampaign, startCampaign } from "../manage/steering.ts";
import { addPeople, putEmail, testShop } from "../testing.ts";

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
    'The conditions of the segment "few" changed.': () =>
      putSegment(ctx, { ...segment, filter: { field: "phone", op: "exists" } }),
    'Data offer was not set, and is "half".': () => updateCampaign(ctx, { id, data: { offer: "half" } }),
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
  const definition = (await getTemplate(ctx, { key: "news" })).published!;
  expect((await checkTemplate(ctx, { key: "news", definition })).heldCampaigns).toEqual(["News"]);
  await addPeople(ctx, "all", [{ id: "late" }]);
  await putEmail(ctx, "news", "Unseen");
  ctx.clock.advance({ minutes: 30 });
  await runUntilIdle(ctx);

  expect(inboxes()).toEqual([]);
  expect((await getCampaign(ctx, { id: now.id })).pause?.message).toContain("gained 1 person");
  expect((await getCampaign(ctx, { id: later.id })).pause?.message).toContain('and is "Unseen"');
  for (const { id } of [later, now]) await resumeCampaign(ctx, { id });
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(6);
});

it("starts a scheduled campaign on time after its list grew and the brand changed", async () => {
  const { ctx, draft, inboxes } = await testShop(2);
  const { id } = await draft({ schedule: { type: "at", at: "2027-03-01T12:30:00Z" } });
  await startCampaign(ctx, await review(ctx, id));
  await addPeople(ctx, "all", [{ id: "late" }]);
  await updateBrand(ctx, { from: "Shop <shop@example.com>" });
  ctx.clock.advance({ minutes: 30 });
  await runUntilIdle(ctx);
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
