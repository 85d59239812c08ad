import { expect, it } from "vitest";
import { rolePermissions } from "../access/permissions.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { getSettings, updateSettings } from "./settings.ts";

it("merges a change, normalises it, and restores a default on null", async () => {
  const ctx = await testContext();
  await updateSettings(ctx, { defaultLocale: "fr_ca", timeZone: "europe/paris", retry: { maxAttempts: 3 } });
  await updateSettings(ctx, { retry: { maxDelaySeconds: 30 }, timeZone: null });
  expect(await getSettings(ctx, {})).toMatchObject({
    defaultLocale: "fr-CA",
    timeZone: "UTC",
    retry: { maxAttempts: 3, firstDelaySeconds: 1, maxDelaySeconds: 30 },
  });
});

it("names the field at fault and stores nothing", async () => {
  const ctx = await testContext();
  await expect(updateSettings(ctx, { defaultLocale: "de", timezone: "UTC" })).rejects.toMatchObject({
    code: "invalid",
    details: [{ field: "timezone" }],
  });
  expect((await getSettings(ctx, {})).defaultLocale).toBe("en");
});

it("lets no developer undo an approval threshold that an owner sets at the same moment", async () => {
  const ctx = await testContext();
  const developer = { ...ctx, actor: { ...ctx.actor, permissions: rolePermissions.developer } };
  const waiting = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  const { outcome } = await ctx.db.transaction(async (owner) => {
    await owner.query(sql`update belfry.installation set settings = '{"approvalAbove": 10}'`);
    const outcome = updateSettings(developer, { approvalAbove: null }).catch((error: unknown) => error);
    await expect.poll(() => ctx.db.query(waiting)).toHaveLength(1);
    return { outcome };
  });
  expect(await outcome).toMatchObject({ code: "forbidden" });
});
