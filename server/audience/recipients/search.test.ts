import fc from "fast-check";
import { expect } from "vitest";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { putRecipient } from "./recipients.ts";
import { refreshSearchIndex } from "../people/search-index.ts";
import { countRecipients, listRecipients } from "./search.ts";
import { importFile } from "../imports/testing.ts";
import { openShop, range } from "#worker/scenarios/testing.ts";
import { exportRecipients } from "./export-csv.ts";
import { it } from "../testing.ts";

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

it("finds any part of an address, name, number or id, however it is typed", async ({ ctx }) => {
  await addCrowd(ctx);
  await putRecipient(ctx, {
    id: "acct_77",
    email: "zoe@bücher.example",
    phone: "+442079460958",
    name: "Zoë Brontë",
  });
  const texts = ["OE@", "Zoe@Bücher.example", "zoe  bronte", "RONTË", "t_7", "~101"];
  const numbers = ["020 7946 0958", "+44 (0)20 79", "0958", "tel:+442079460958"];
  for (const indexed of [false, true]) {
    if (indexed) await refreshSearchIndex(ctx);
    for (const q of [...texts, ...numbers]) {
      expect(await search(ctx, q), q).toEqual(["acct_77"]);
      expect(await countRecipients(ctx, { q }), q).toEqual({ count: 1 });
    }
    for (const q of ["%", "u_", "\\"]) expect(await search(ctx, q), q).toEqual([]);
  }
});

it("puts an exact id first, and pages through the rest once each", async ({ ctx }) => {
  await addCrowd(ctx);
  await refreshSearchIndex(ctx);
  const expected = ["u9", ...Array.from({ length: 10 }, (_, index) => `u${99 - index}`)];
  for (const limit of [1, 4, 50]) expect(await search(ctx, "u9", limit)).toEqual(expected);
  expect(await countRecipients(ctx, { q: "u9" })).toEqual({ count: 11 });
});

it("is right at every moment, whenever the index is refreshed", async ({ ctx }) => {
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

it("counts and lists as emailable only the subscribers whom marketing email may go to", async ({
  ctx,
  api,
}) => {
  const ids = ["in", "quiet", "left", "blocked", "channel", "category", "gone"];
  const rows = ids.map((id) => `${id},${id}@example.com,`);
  await importFile(ctx, ["id,email,phone", ...rows, "texted,,+442079460958"].join("\n"), { list: "news" });
  const choices = {
    quiet: { channels: { sms: false } },
    left: { allMarketing: false },
    channel: { channels: { email: false } },
    category: { categories: { marketing: { email: false } } },
  };
  for (const [id, choice] of Object.entries(choices))
    expect((await api("PATCH", `/api/v1/recipients/${id}/preferences`, choice)).status).toBe(200);
  await api("POST", "/api/v1/suppressions", { address: "blocked@example.com" });
  await api("DELETE", "/api/v1/lists/news/members/gone");

  const filter = "list=news&state=emailable";
  expect((await api("GET", `/api/v1/recipient-count?${filter}`)).body).toEqual({ count: 2 });
  expect((await api("GET", `/api/v1/recipients?${filter}`)).body.data).toMatchObject([
    { id: "quiet" },
    { id: "in" },
  ]);
  expect((await api("GET", "/api/v1/recipients?state=emailable")).status).toBe(422);

  await importFile(ctx, "id,email,phone\nmoved,moved@example.com,\nshared,shared@example.com,+442079460959", {
    list: "news",
  });
  expect((await api("GET", `/api/v1/recipient-count?${filter}`)).body).toEqual({ count: 4 });
  await ctx.db.query(sql`
    insert into belfry.marketing_opt_outs (address, created_at)
    select unnest(array['moved@example.com', '+442079460959', 'blocked@example.com', 'quiet@example.com']), now()`);
  expect((await api("GET", `/api/v1/recipient-count?${filter}`)).body).toEqual({ count: 1 });
  expect((await api("GET", `/api/v1/recipients?${filter}`)).body.data).toMatchObject([{ id: "in" }]);
});

it("lists, counts, searches and exports all of a segment's members", async () => {
  const { ctx, api, request } = await openShop();
  for (const n of range(24))
    await api("PUT", `/recipients/u_${n}`, { email: `p${n}@example.com`, attributes: { pro: n % 2 === 0 } });
  await api("PUT", "/segments/pro", {
    name: "Pro",
    filter: { field: "attributes.pro", op: "eq", value: true },
  });

  const first = await api("GET", "/recipients?segment=pro&limit=10");
  const rest = await api("GET", `/recipients?segment=pro&cursor=${first.nextCursor}`);
  expect(rest.data).toMatchObject([{ id: "u_2" }, { id: "u_0" }]);
  expect(await countRecipients(ctx, { segment: "pro" })).toMatchObject({ count: 12 });
  expect((await api("GET", "/recipients?segment=pro&q=p2")).data).toHaveLength(3);
  const csv = await (await exportRecipients(ctx, { segment: "pro" })).text();
  expect(csv.match(/@example\.com/g)).toHaveLength(12);
  expect(await request("GET", "/api/v1/recipients?segment=gone")).toMatchObject({ status: 404 });
});
