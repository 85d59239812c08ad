import fc from "fast-check";
import { expect, it } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { putRecipient } from "./recipients.ts";
import { refreshSearchIndex } from "../people/search-index.ts";
import { countRecipients, listRecipients } from "./search.ts";

async function search(ctx: TestCtx, q: string, limit = 50): Promise<string[]> {
  const ids: string[] = [];
  let cursor: string | null = null;
  do {
    const page: Awaited<ReturnType<typeof listRecipients>> = await listRecipients(ctx, { q, limit, cursor });
    ids.push(...page.data.map(({ id }) => id));
    cursor = page.nextCursor;
  } while (cursor);
  return ids;
}

const addCrowd = (ctx: TestCtx): Promise<unknown> =>
  ctx.db.query(sql`
    insert into belfry.recipients (external_id, created_at, updated_at)
    select 'u' || n, ${ctx.clock.now()}, ${ctx.clock.now()} from generate_series(1, 100) n`);

it("finds any part of an address, name, number or id, however it is typed", async () => {
  const ctx = await testContext();
  await addCrowd(ctx);
  await putRecipient(ctx, {
    id: "acct_77",
    email: "zoe@bücher.example",
    phone: "+442079460958",
    name: "Zoë Brontë",
  });
  for (const indexed of [false, true]) {
    if (indexed) await refreshSearchIndex(ctx);
    for (const q of [
      "OE@",
      "Zoe@Bücher.example",
      "zoe  bronte",
      "RONTË",
      "020 7946 0958",
      "+44 (0)20 79",
      "0958",
      "t_7",
      "~101",
      "tel:+442079460958",
    ]) {
      expect(await search(ctx, q), q).toEqual(["acct_77"]);
      expect(await countRecipients(ctx, { q }), q).toEqual({ count: 1 });
    }
    for (const q of ["%", "u_", "\\"]) expect(await search(ctx, q), q).toEqual([]);
  }
});

it("puts an exact id first, and pages through the rest once each", async () => {
  const ctx = await testContext();
  await addCrowd(ctx);
  await refreshSearchIndex(ctx);
  const expected = ["u9", ...Array.from({ length: 10 }, (_, index) => `u${99 - index}`)];
  for (const limit of [1, 4, 50]) expect(await search(ctx, "u9", limit)).toEqual(expected);
  expect(await countRecipients(ctx, { q: "u9" })).toEqual({ count: 11 });
});

it("is right at every moment, whenever the index is refreshed", async () => {
  const ctx = await testContext();
  await addCrowd(ctx);
  const names = new Map<string, string>();
  const step = fc.tuple(
    fc.constantFrom("u1", "u31", "u32", "u99"),
    fc.constantFrom("ada", "grace", "delete", "refresh"),
  );
  await fc.assert(
    fc.asyncProperty(step, async ([id, action]) => {
      if (action === "refresh") await refreshSearchIndex(ctx);
      else if (action !== "delete") names.set(id, (await putRecipient(ctx, { id, name: action })).name ?? "");
      else if (names.delete(id)) await deleteRecipient(ctx, { id });
      const adas = [...names].filter(([, name]) => name === "ada").map(([key]) => key);
      expect((await search(ctx, "ada")).toSorted()).toEqual(adas.toSorted());
    }),
    { seed: 1, numRuns: 60 },
  );
});
