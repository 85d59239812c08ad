import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, it } from "vitest";
import { z } from "zod";
import { openShop, type Shop } from "#worker/scenarios/testing.ts";
import { record, settle } from "./insight/analytics/testing.ts";
import { addPeople } from "./sending/campaigns/testing.ts";
import { nameOf } from "./platform/db/pagination.ts";
import { inWords } from "./platform/text/field-words.ts";
import { sql } from "./platform/db/sql.ts";
import { apiRoutes } from "./api/routes.ts";
import type { TestResponse } from "./testing.ts";

type Item = TestResponse["body"];

const names = ["Issue 10", "zoe", "Issue 2", "Émile", "=Sum", "issue 2", "Issue 02", "Ada"];
const seedRow = fc.record({
  name: fc.constantFrom(...names),
  count: fc.constantFrom(0, 2, 10),
  hoursAgo: fc.constantFrom(1, 2, 20),
  isBlank: fc.boolean(),
});

/** A few rows of everything, with many ties and blanks. */
async function seed({ ctx, api }: Shop): Promise<void> {
  const rows = fc.sample(seedRow, { seed: 11, numRuns: 9 }).map(({ hoursAgo, isBlank, ...row }, index) => {
    const at = new Date(ctx.clock.now().getTime() - hoursAgo * 3_600_000);
    return { ...row, key: `k${index + 5}`, at, maybe: isBlank ? null : at };
  });
  for (const { key, name, count, at } of rows) {
    await addPeople(ctx, key, count);
    await api("PUT", `/lists/${key}`, { name });
    await api("PUT", `/segments/${key}`, { name, filter: { all: [] } });
    await api("PUT", `/categories/${key}`, { name, kind: count > 0 ? "marketing" : "ordinary" });
    await api("PUT", `/templates/${key}`, { name, category: key, content: { en: { sms: { body: "Hi" } } } });
    await api("PUT", `/webhooks/${key}`, { url: "https://shop.example/hook", events: ["consent.changed"] });
    await api("POST", "/keys", { name });
    const { id } = await api("POST", "/campaigns", { name, template: "news", audience: { list: key } });
    const deliveries = Array.from({ length: count }, () => ({
      at,
      campaign: id as number,
      state: "sent" as const,
      latency: count,
    }));
    if (count > 0) await record(ctx, deliveries);
    if (name.length > 4) ctx.clock.advance({ seconds: 1 });
  }
  await settle(ctx);
  const given = sql`json_to_recordset(${JSON.stringify(rows)})
    as seed(key text, name text, count int, at timestamptz, maybe timestamptz)`;
  await ctx.db.query(sql`
    with seed as (select * from ${given}),
    starts as (update belfry.campaigns set starts_at = maybe from seed where key = plan -> 'audience' ->> 'list'),
    successes as (update belfry.webhook_endpoints e set last_success_at = maybe from seed where seed.key = e.key),
    opens as (update belfry.deliveries set engaged = '{opened,clicked}' where (id + campaign_id) % 3 = 0),
    members as (
      insert into belfry.users (email, name, role, last_sign_in_at, created_at)
      select key || '@example.com', name, case count when 0 then 'viewer' else 'owner' end, maybe, at from seed
    ), imports as (
      insert into belfry.imports (state, file_name, options, actor, created, rejected, created_at)
      select 'done', case when maybe is not null then name end, '{}', '{"name": "Ada"}', count, 10 - count, at from seed
    ), refusals as (
      insert into belfry.refused_calls (request_id, kind, at, method, route, status, code, message, about, left_out)
      select gen_random_uuid(), 'other', at, 'GET', '/', 404, 'not_found', name, '{}', 0 from seed order by at
    )
    insert into belfry.suppressions (address, channel, reason, created_at)
    select left(md5(key), 1) || chr(96 + substr(key, 2)::int) || '@example.com', 'email', reason, at
    from seed, unnest('{manual,complaint}'::belfry.suppression_reason[]) reason`);
  for (const id of ["a", "b", "c"]) {
    await api("PUT", `/recipients/${id}`, { email: `${id}@example.com` });
    await api("PATCH", `/recipients/${id}/preferences`, { allMarketing: false });
  }
}

const rate = (kind: string) => (item: Item) =>
  item.engagement[kind] > 0 && item.emailsSent > 0 ? item.engagement[kind] / item.emailsSent : null;

/** Where an item shows the value of an order, unless that is its field of the same name. */
const valuesOf: Record<string, (item: Item) => unknown> = {
  subscribed: (list) => list.counts.subscribed,
  pending: (list) => list.counts.pending,
  unsubscribed: (list) => list.counts.unsubscribed,
  sent: (campaign) => campaign.counts.sent,
  startAt: (campaign) => campaign.startsAt,
  openRate: rate("opened"),
  clickRate: rate("clicked"),
  timestamp: (event) => event.payload.timestamp,
  // A category sorts by its name, which a template does not carry, and a member does not say when they joined.
  category: () => null,
  createdAt: (item) => item.createdAt ?? null,
};

function inOrder(values: unknown[], sort: string, isAddress: boolean): unknown[] {
  const rising = values
    .filter((value) => value !== null)
    .toSorted((a, b) =>
      typeof a === "string"
        ? a.localeCompare(b as string, "en", { numeric: !isAddress })
        : Number(a) - Number(b),
    );
  const known = sort.startsWith("-") ? rising.toReversed() : rising;
  return [...known, ...values.filter((value) => value === null)];
}

const sortable = apiRoutes.flatMap(({ path, input }) => {
  const { sort, cursor } = input instanceof z.ZodObject ? input.shape : ({} as Record<string, undefined>);
  const sorts = cursor && (sort as z.ZodDefault<z.ZodEnum> | undefined)?.unwrap().options;
  return sorts ? { path: path.replace(":key", "k5"), sorts: sorts.map(String) } : [];
});

it("gives each row once and in order, under every sort and any size of page", async () => {
  const shop = await openShop();
  await seed(shop);
  const filtered = [{ path: "/recipients?q=example", sorts: ["createdAt", "-createdAt"] }];
  expect(sortable.length).toBeGreaterThan(14);

  for (const { path, sorts } of [...sortable, ...filtered]) {
    const get = (query: string): Promise<Item> =>
      shop.api("GET", `${path}${path.includes("?") ? "&" : "?"}${query}`);
    const all: Item[] = (await get("limit=1000")).data;
    expect(all.length, path).toBeGreaterThan(2);

    for (const [seed, sort] of sorts.entries()) {
      const property = fc.asyncProperty(
        fc.infiniteStream(fc.integer({ min: 1, max: Math.ceil(all.length / 2) })),
        async (limits) => {
          const found: Item[] = [];
          let cursor = "";
          do {
            const page = await get(
              `sort=${sort}&limit=${limits.next().value}${cursor && `&cursor=${cursor}`}`,
            );
            found.push(...(page.data as Item[]));
            cursor = page.nextCursor ?? "";
          } while (cursor);
          const texts = (items: Item[]): string[] => items.map((item) => JSON.stringify(item)).toSorted();
          expect(texts(found), `${path} by ${sort}`).toEqual(texts(all));
          // "Issue 02" and "Issue 2" tie.
          const values = found
            .map(valuesOf[nameOf(sort)] ?? ((item) => item[nameOf(sort)]))
            .map((value) => (value === "Issue 02" ? "Issue 2" : value));
          expect(values).not.toContain(undefined);
          expect(values, `${path} by ${sort}`).toEqual(inOrder(values, sort, nameOf(sort) === "address"));
        },
      );
      await fc.assert(property, { seed, numRuns: 1, endOnFailure: true });
    }
  }

  const { groups } = await shop.api("GET", "/analytics/split?split=campaign&sort=sentP50Ms");
  const medians = (groups as Item[]).map((group) => group.latencyMs.p50);
  expect(medians).toEqual(inOrder(medians, "sentP50Ms", false));

  const exports: [list: string, csv: string, sort: string, field: string][] = [
    ["/campaigns", "/campaigns.csv", "-openRate", "id"],
    ["/templates", "/templates.csv", "-category", "key"],
    ["/lists", "/lists.csv", "-subscribed", "key"],
    ["/segments", "/segments.csv", "name", "key"],
    ["/imports", "/imports.csv", "fileName", "id"],
    ["/team/members", "/team/members.csv", "-lastSignInAt", "email"],
    ["/keys", "/keys.csv", "name", "id"],
    ["/recipients", "/recipients.csv", "createdAt", "id"],
    ["/suppressions", "/suppressions/export", "address", "address"],
    ["/deliveries", "/deliveries/export", "createdAt", "id"],
  ];
  for (const [list, csv, sort, field] of exports) {
    const rows = parse<Item>(await shop.api("GET", `${csv}?sort=${sort}`), { columns: true, bom: true });
    const items: Item[] = (await shop.api("GET", `${list}?sort=${sort}&limit=1000`)).data;
    expect(
      rows.map((row) => row[inWords(field)]),
      csv,
    ).toEqual(items.map((item) => String(item[field])));
    const headings = Object.keys(rows[0]).filter((heading) => !heading.startsWith("attributes."));
    expect(
      headings.filter((heading) => !/^[A-Z]+[a-z]*( ([a-z]+|[A-Z]+))*$/.test(heading)),
      csv,
    ).toEqual([]);
  }
});

it("sorts names as people read them, exports them safely, and refuses what it cannot follow", async () => {
  const { ctx, api, request } = await openShop();
  for (const [index, name] of ["zoe", "Issue 10", "Émile", "issue 2", "=Sum"].entries())
    await api("PUT", `/lists/l${index}`, { name });
  await ctx.db.query(sql`
    insert into belfry.lists (key, name, created_at) select 'z' || n, 'zz' || n, now() from generate_series(1, 1000) n`);

  const rows = parse<Item>(await api("GET", "/lists.csv?sort=name"), { columns: true, bom: true });
  expect(rows.slice(0, 5).map((row) => row.Name)).toEqual(["'=Sum", "Émile", "issue 2", "Issue 10", "zoe"]);
  expect(rows).toHaveLength(1005);

  const { nextCursor } = await api("GET", "/lists?sort=name&limit=2");
  await api("DELETE", "/lists/l2");
  expect((await api("GET", `/lists?sort=name&limit=1&cursor=${nextCursor}`)).data).toMatchObject([
    { name: "issue 2" },
  ]);

  for (const [path, field, message] of [
    [`/lists?sort=-name&cursor=${nextCursor}`, "cursor", "the same `sort`"],
    ["/deliveries?sort=state", "sort", "Use createdAt."],
    ["/lists.csv?sort=size", "sort", "Use one of key, name,"],
  ] as const) {
    expect(await request("GET", `/api/v1${path}`)).toMatchObject({
      status: 422,
      body: { error: { details: [{ field, message: expect.stringContaining(message) }] } },
    });
  }

  const { token } = await api("POST", "/keys", { name: "Shop" });
  expect(await api("GET", "/keys.csv")).not.toContain(token.slice(0, 11));
});
