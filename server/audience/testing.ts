import { test } from "vitest";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { type TestApi, testApi } from "#server/testing.ts";

/** Vitest's `it`, for a test that may ask for an empty workspace as `ctx`, and for its REST API as `api`. */
export const it = test.extend<{ ctx: TestCtx; api: TestApi }>({
  ctx: async ({ task: _task }, provide) => provide(await testContext()),
  api: ({ ctx }, provide) => provide(testApi(ctx)),
});
