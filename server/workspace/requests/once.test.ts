import { Hono } from "hono";
import { expect, it } from "vitest";
import { until } from "#e2e/belfry.ts";
import { once } from "./once.ts";
import type { RestEnv } from "./route.ts";
import { administer, testContext } from "#server/platform/runtime/testing.ts";

it("answers work that was done as the database went away, and replays that answer once it is back", async () => {
  const ctx = await testContext();
  const url = ctx.config.databaseUrl;
  const name = new URL(url).pathname.slice(1);
  let runs = 0;
  const app = new Hono<RestEnv>().onError((_, c) => c.body(null, 409));
  app.post("/", (c) => {
    c.set("ctx", { ...ctx, idempotencyKey: "k" });
    return once(c, {}, async () => {
      await administer(url, `alter database ${name} allow_connections false`);
      await administer(
        url,
        `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`,
      );
      return c.json({ run: ++runs }, 201);
    });
  });

  expect((await app.request("/", { method: "POST" })).status).toBe(201);
  await administer(url, `alter database ${name} allow_connections true`);
  const repeat = await until("the answer is stored", async () => {
    const response = await app.request("/", { method: "POST" });
    return response.ok && response;
  });
  expect(await repeat.json()).toEqual({ run: 1 });
});
