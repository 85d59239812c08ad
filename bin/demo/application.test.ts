import { expect, it } from "vitest";
import { createApi } from "#server/api/http/app.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { applicationWith } from "./application.ts";

it("fails on a refused call or a refused item of a batch, unless the call is only an attempt", async () => {
  const { ctx } = await openShop();
  const { token } = await createKey(ctx, { name: "Shop", scopes: ["notifications:send"] });
  const { call, attempt } = applicationWith(token, createApi(ctx).request);
  const good = { template: "order", to: person(1) };
  const bad = { ...good, template: "ordr" };

  await call("POST", "/notifications/batch", { notifications: [good] });
  await expect(call("POST", "/notifications", bad)).rejects.toThrow(/refused.*ordr/);
  await expect(call("POST", "/notifications/batch", { notifications: [good, bad] })).rejects.toThrow(/ordr/);
  expect((await attempt("POST", "/notifications", bad)).ok).toBe(false);
});
