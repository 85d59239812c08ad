import { expect, it } from "vitest";
import { testContext } from "./platform/runtime/testing.ts";
import { appRouter } from "./api/routes.ts";

it("says whether a key is taken, and still refuses what the look-up would", async () => {
  const ctx = await testContext();
  const { lists } = appRouter.createCaller(ctx).recipients;
  expect(await lists.exists({ key: "news" })).toBe(false);
  await lists.put({ key: "news", name: "News" });
  expect(await lists.exists({ key: "news" })).toBe(true);

  const outsider = appRouter.createCaller({ ...ctx, actor: { ...ctx.actor, permissions: [] } });
  await expect(outsider.recipients.lists.exists({ key: "news" })).rejects.toMatchObject({
    cause: { code: "forbidden" },
  });
});
