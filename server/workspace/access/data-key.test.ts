import { expect, it } from "vitest";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { prepareDataKey, replaceDataKey, withDataKey } from "./data-key.ts";
import { testContext } from "#server/platform/runtime/testing.ts";

it("refuses a wrong secret, and keeps every signature and sealed value over a change of secret", async () => {
  const ctx = await testContext();
  const under = (secret: string, previousSecret?: string): Ctx => ({
    ...ctx,
    config: { ...ctx.config, secret, previousSecret },
  });
  const start = async (given: Ctx): Promise<Ctx["secrets"]> => {
    await prepareDataKey(given);
    return (await withDataKey(given)).secrets;
  };

  const [first, rival] = await Promise.all([start(under("old")), start(under("old"))]);
  const [sealed, signature] = [first.seal("credential"), first.sign("link", "ada")];
  expect(rival.sign("link", "ada")).toBe(signature);
  await expect(start(under("new"))).rejects.toThrow("BELFRY_SECRET is not the one");
  await expect(start(under("new", "wrong"))).rejects.toThrow("BELFRY_SECRET is not the one");

  await Promise.all([start(under("new", "old")), start(under("new", "old"))]);
  const rotated = await start(under("new"));
  expect([rotated.open(sealed), rotated.sign("link", "ada")]).toEqual(["credential", signature]);
  await expect(start(under("old"))).rejects.toThrow("BELFRY_SECRET is not the one");

  await replaceDataKey(under("afresh"));
  expect((await start(under("afresh"))).verify("link", "ada", signature)).toBe(false);
  const entries = await ctx.prisma.auditEntry.findMany({ orderBy: { id: "asc" } });
  expect(entries.map(({ action }) => action)).toEqual(["secret.rotated", "secret.forgotten"]);
});
