import { expect, it } from "vitest";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";
import { getFirstSteps } from "./first-steps.ts";

it("does not take the recipient of a first send for an audience", async () => {
  const shop = await openShop();
  await shop.send(person(1));
  expect(await getFirstSteps(shop.ctx, {})).toMatchObject({ audience: false });

  await shop.api("PUT", "/lists/news", { name: "News" });
  await shop.api("PUT", "/lists/news/members/u_1", {});
  expect(await getFirstSteps(shop.ctx, {})).toMatchObject({ audience: true });
});

it("counts a call with BELFRY_API_KEY, however few of the latest sends it made", async () => {
  const ctx = await testContext();
  expect(await getFirstSteps(ctx, {})).toMatchObject({ key: false });

  await testApi(ctx)("GET", "/api/v1/settings");
  expect(await getFirstSteps(ctx, {})).toMatchObject({ key: true });
});
