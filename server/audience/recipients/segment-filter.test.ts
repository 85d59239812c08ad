import { expect, it } from "vitest";
import { openShop, range } from "#worker/scenarios/testing.ts";
import { countRecipients } from "./search.ts";
import { exportRecipients } from "./export-csv.ts";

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
