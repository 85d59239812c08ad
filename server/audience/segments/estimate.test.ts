import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";

it("samples a large segment of a large audience, and counts a small one exactly", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  await ctx.db.query(sql`
    insert into belfry.recipients (attributes, created_at, updated_at)
    select jsonb_build_object('plan', case when n <= 300 then 'gold' when n % 4 = 0 then 'pro' end), now(), now()
    from generate_series(1, 120000) n`);
  const estimate = async (value: string): Promise<unknown> => {
    const filter = { field: "attributes.plan", op: "eq", value };
    await api("PUT", `/api/v1/segments/${value}`, { name: value, filter });
    return (await api("GET", `/api/v1/segments/${value}/estimate`)).body;
  };
  expect(await estimate("pro")).toEqual({ count: 30_000, exact: false });
  expect(await estimate("gold")).toEqual({ count: 300, exact: true });
});
