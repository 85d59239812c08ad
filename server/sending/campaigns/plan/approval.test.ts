import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { authenticateKey } from "#server/workspace/keys/authenticate.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import type { Database } from "#server/platform/db/sql.ts";
import { putSegment } from "#server/audience/segments/segments.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { testApi } from "#server/testing.ts";
import { approveCampaign, getApproval, requestApproval } from "./approval.ts";
import { getCampaign, updateCampaign } from "../manage/campaigns.ts";
import { snapshotAudience } from "../run/launch.ts";
import { resumeCampaign, sendToList, startCampaign } from "../manage/steering.ts";
import { addPeople, putEmail, skip, testShop } from "../testing.ts";

it("needs a second person, in the console, for the campaign exactly as it is", async () => {
  const { ctx, draft, inboxes } = await testShop(4);
  const [ada, bo] = [await addMember(ctx, "developer", "ada"), await addMember(ctx, "marketer", "bo")];
  await updateSettings(ctx, { approvalAbove: 3 });
  await expect(updateSettings(ada, { approvalAbove: null })).rejects.toThrow("Your role does not allow");
  await updateSettings(ada, { approvalAbove: 3, timeZone: "Europe/Paris" });
  const segment = { key: "some", name: "Some", filter: { field: "email", op: "exists" as const } };
  await putSegment(ctx, segment);
  const { id } = await draft({ audience: { include: [{ segment: "some" }] } });
  const api = testApi(ctx);
  const startByRest = async (): Promise<unknown> =>
    (await api("POST", `/api/v1/campaigns/${id}/start`)).body.error?.code;
  expect(await startByRest()).toBe("approval_required");

  const { token } = await createKey(ada, { name: "Script", scopes: ["read", "campaigns:write"] });
  const key = { ...ctx, actor: (await authenticateKey(ctx, token))!.actor };
  const ask = async (): Promise<{ id: number; requestId: number }> => ({
    id,
    requestId: (await requestApproval(ada, { id })).request!.id,
  });
  for (const nobodyKnown of [key, ctx])
    await expect(requestApproval(nobodyKnown, { id })).rejects.toThrow("cannot ask");
  expect((await api("POST", `/api/v1/campaigns/${id}/approval`)).status).toBe(403);
  const first = await ask();
  for (const same of [ada, key, ctx])
    await expect(approveCampaign(same, first)).rejects.toThrow("Someone other");
  expect((await api("GET", `/api/v1/campaigns/${id}/approval`)).body.state).toBe("requested");
  expect((await api("GET", "/api/v1/campaigns")).body.data).toMatchObject([{ approval: "requested" }]);

  const edits = [
    () => updateCampaign(ada, { id, data: { offer: "half" } }),
    () => putEmail(ctx, "news", "Other news"),
    () => putSegment(ctx, { ...segment, filter: { field: "id", op: "exists" } }),
    () => addPeople(ctx, "more", 2),
  ];
  for (const edit of edits) {
    expect((await approveCampaign(bo, await ask())).state).toBe("approved");
    await edit();
    expect((await getApproval(bo, { id })).state).toBe("outdated");
    expect(await startByRest()).toBe("approval_required");
  }
  const last = await ask();
  await expect(approveCampaign(bo, first)).rejects.toThrow("Review it again");
  await approveCampaign(bo, last);
  expect(await startByRest()).toBeUndefined();
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(6);
});

it("holds a campaign whose audience outgrows the limit after it was scheduled or started", async () => {
  const { ctx, start, inboxes } = await testShop(2);
  const [ada, bo] = [await addMember(ctx, "developer", "ada"), await addMember(ctx, "marketer", "bo")];
  await updateSettings(ctx, { approvalAbove: 3 });
  const later = await start({ schedule: { type: "at", at: "2027-03-01T12:30:00Z" } });
  const now = await start();
  // An import commits at the last moment before the audience is copied.
  const transaction: Database["transaction"] = (work) =>
    ctx.db.transaction((tx) =>
      work({
        ...tx,
        async query(statement) {
          if (statement.text.includes("into belfry.campaign_chunks"))
            await addPeople(ctx, "all", [{ id: "late-1" }, { id: "late-2" }]);
          return tx.query(statement);
        },
      }),
    );
  await snapshotAudience({ ...ctx, db: { ...ctx.db, transaction } }, { campaignId: now.id });
  await skip(ctx, { minutes: 30 });
  expect(inboxes()).toEqual([]);

  for (const { id } of [later, now]) {
    expect((await getCampaign(ctx, { id })).pause?.message).toContain("second person's approval");
    await approveCampaign(bo, { id, requestId: (await requestApproval(ada, { id })).request!.id });
    await resumeCampaign(ctx, { id });
  }
  await runUntilIdle(ctx);
  expect(inboxes()).toHaveLength(8);
});

it("is not got round by sending to a list, by a test's other variant or by a later run", async () => {
  const { ctx, draft, inboxes } = await testShop(4);
  const [ada, bo] = [await addMember(ctx, "developer", "ada"), await addMember(ctx, "marketer", "bo")];
  await updateSettings(ctx, { approvalAbove: 3 });
  const approve = async (id: number): Promise<unknown> =>
    approveCampaign(bo, { id, requestId: (await requestApproval(ada, { id })).request!.id });
  await expect(sendToList(ctx, { key: "all", template: "news" })).rejects.toThrow("second person");

  await putEmail(ctx, "other", "Other");
  const test = await draft({ abTest: { against: ["other"], winnerBy: "hand" } });
  await approve(test.id);
  await putEmail(ctx, "other", "Something else");
  await expect(startCampaign(ctx, test)).rejects.toThrow("has changed");

  const series = await draft({ schedule: { type: "recurring", every: "day", time: "13:00" } });
  await approve(series.id);
  await startCampaign(ctx, series);
  for (const day of ["01", "02"]) {
    await skip(ctx, `2027-03-${day}T13:00:00Z`);
    await putEmail(ctx, "news", "Unseen");
  }
  expect(inboxes()).toHaveLength(4);
  expect((await getCampaign(ctx, series)).pause?.message).toContain("has changed");
  await expect(resumeCampaign(ctx, series)).rejects.toThrow("has changed");
});
