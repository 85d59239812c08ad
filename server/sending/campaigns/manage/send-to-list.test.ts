import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { testApi } from "#server/testing.ts";
import { putEmail, testShop } from "../testing.ts";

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
