import fc from "fast-check";
import { describe, expect } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import type { DeliveryKey } from "#server/channels/messages/ids.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import { putRecipient } from "../recipients/recipients.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { type TestApi, testApi } from "#server/testing.ts";
import type { Condition, Filter } from "./filter.ts";
import { idsIn, idsMatching } from "./testing.ts";
import { it } from "../testing.ts";

const everyone = ["ada", "bob", "cyd"];
const isPro: Condition = { field: "attributes.plan", op: "eq", value: "pro" };
const inNews: Condition = { field: "list", op: "eq", value: "news" };

/** Ada and Bob are on the list "news", which Cyd has left. There is also a guest. */
async function workspace(): Promise<{ ctx: TestCtx; api: TestApi }> {
  const ctx = await testContext();
  const call = testApi(ctx);
  const api: TestApi = (method, path, body) => call(method, `/api/v1${path}`, body);
  await putRecipient(ctx, {
    id: "ada",
    name: "Ada",
    email: "ada@example.com",
    locale: "fr-CA",
    attributes: { plan: "Pro", seats: "12" },
  });
  await putRecipient(ctx, { id: "bob", email: "bob@example.org", phone: "+442079460958", locale: "fy" });
  await putRecipient(ctx, {
    id: "cyd",
    email: "cyd@example.com",
    attributes: { plan: "pro", renews: "2027-05-01" },
  });
  await api("PUT", "/lists/news", { name: "News" });
  await ctx.db.query(sql`
    insert into belfry.list_members (list_id, recipient_id, state, source, changed_at)
    select l.id, r.id, case external_id when 'cyd' then 'unsubscribed' else 'subscribed' end::belfry.membership_state,
      'api', r.created_at
    from belfry.lists l, belfry.recipients r`);
  const content = { en: { email: { subject: "Hello", html: "<p>Hello</p>" } } };
  await api("PUT", "/templates/hello", { category: "marketing", content });
  await api("POST", "/notifications", { template: "hello", to: { email: "guest@example.com" } });
  await runUntilIdle(ctx);
  return { ctx, api };
}

describe("a filter", () => {
  it("finds fields however their values are typed", async () => {
    const { ctx, api } = await workspace();
    await updateSettings(ctx, { defaultCountry: "GB" });
    await api("PATCH", "/recipients/bob/preferences", { allMarketing: false });
    const cases: [Condition, string[]][] = [
      [{ field: "email", op: "eq", value: " ADA@Example.com" }, ["ada"]],
      [{ field: "email", op: "endsWith", value: "@EXAMPLE.com" }, ["ada", "cyd"]],
      [{ field: "phone", op: "in", value: ["020 7946 0958"] }, ["bob"]],
      [{ field: "name", op: "neq", value: "ADA" }, ["bob", "cyd"]],
      [{ field: "locale", op: "eq", value: "FR" }, ["ada"]],
      [{ field: "locale", op: "eq", value: "fr_fr" }, []],
      [{ field: "id", op: "notIn", value: ["ada", "cyd"] }, ["bob"]],
      [{ field: "list", op: "notExists" }, ["cyd"]],
      [{ field: "leftMarketing", op: "eq", value: false }, ["ada", "cyd"]],
    ];
    for (const [condition, ids] of cases) {
      expect(await idsMatching(ctx, condition), JSON.stringify(condition)).toEqual(ids);
    }
    await api("PUT", "/recipients/dee", { phone: "020 7946 0958" });
    expect(await idsMatching(ctx, { field: "leftMarketing", op: "eq", value: true })).toEqual(["bob", "dee"]);
  });

  it("knows who received, opened and clicked, when, and in which campaign", async () => {
    const { ctx, api } = await workspace();
    await api("PATCH", "/recipients/bob/preferences", { channels: { email: false } });
    const { id } = (
      await api("POST", "/campaigns", { name: "Spring", template: "hello", audience: { list: "news" } })
    ).body;
    await api("POST", `/campaigns/${id}/start`);
    await runUntilIdle(ctx);
    ctx.clock.advance({ days: 10 });
    await runUntilIdle(ctx);
    await api("POST", "/notifications", { template: "hello", to: "cyd" });
    await runUntilIdle(ctx);
    const sent = await ctx.db.query<DeliveryKey & { type: "opened" | "clicked" }>(sql`
      select notification_id, id, case when campaign_id is null then 'opened' else 'clicked' end as type
      from belfry.deliveries where state = 'sent' and address <> 'guest@example.com'`);
    await addEvents(
      ctx.db,
      sent.map(({ type, ...key }) => ({ key, type, at: ctx.clock.now() })),
    );

    const cases: [Condition, string[]][] = [
      [{ field: "received", op: "exists" }, ["ada", "cyd"]],
      [{ field: "received", op: "notWithinDays", value: 7 }, ["ada", "bob"]],
      [{ field: "received", op: "in", value: [id] }, ["ada"]],
      [{ field: "opened", op: "withinDays", value: 1 }, ["ada", "cyd"]],
      [{ field: "opened", op: "notIn", value: [id] }, ["bob", "cyd"]],
      [{ field: "clicked", op: "exists" }, ["ada"]],
      [{ field: "clicked", op: "in", value: [id + 1] }, []],
    ];
    for (const [condition, ids] of cases) {
      expect(await idsMatching(ctx, condition), JSON.stringify(condition)).toEqual(ids);
    }
    ctx.clock.advance({ days: 2 });
    expect(await idsMatching(ctx, { field: "opened", op: "notWithinDays", value: 1 })).toEqual(everyone);
  });

  it("combines groups as logic does, and excluding one leaves exactly the others", async () => {
    const { ctx, api } = await workspace();
    await api("PUT", "/segments/everyone", { name: "Everyone", filter: { all: [] } });
    const known = new Map<Filter, string[]>([
      [isPro, ["ada", "cyd"]],
      [inNews, ["ada", "bob"]],
      [{ ...inNews, op: "neq" }, ["cyd"]],
      [{ field: "attributes.seats", op: "gt", value: 9 }, ["ada"]],
      [{ field: "name", op: "notContains", value: "a" }, ["bob", "cyd"]],
    ]);
    const holds = (filter: Filter, id: string): boolean => {
      if ("field" in filter) return known.get(filter)?.includes(id) === true;
      return "all" in filter
        ? filter.all.every((part) => holds(part, id))
        : filter.any.some((part) => holds(part, id));
    };
    const filters = (depth: number): fc.Arbitrary<Filter> => {
      const condition = fc.constantFrom(...known.keys());
      if (depth === 0) return condition;
      const members = fc.array(filters(depth - 1), { maxLength: 3 });
      return fc.oneof(
        condition,
        members.map((all) => ({ all })),
        members.map((any) => ({ any })),
      );
    };
    const property = fc.asyncProperty(filters(3), async (filter) => {
      expect(await idsMatching(ctx, filter)).toEqual(everyone.filter((id) => holds(filter, id)));
      const rest = { include: [{ segment: "everyone" }], exclude: [{ segment: "tested" }] };
      expect(await idsIn(ctx, rest)).toEqual(everyone.filter((id) => !holds(filter, id)));
    });
    await fc.assert(property, { seed: 5, numRuns: 50 });
  });

  it("is refused with the part at fault", async () => {
    const { api } = await workspace();
    const nested = (depth: number): Filter => (depth === 0 ? isPro : { all: [nested(depth - 1)] });
    const many = { any: Array.from({ length: 26 }, () => isPro) };
    const cases: [unknown, string][] = [
      [{ any: [isPro, { field: "plan", op: "eq", value: "x" }] }, "filter.any.1.field"],
      [{ field: "constructor", op: "exists" }, "filter.field"],
      [{ field: "email", op: "gt", value: 1 }, "filter.op"],
      [{ field: "attributes.x", op: "gt", value: "soon" }, "filter.value"],
      [{ field: "createdAt", op: "lt", value: "2027-02-30" }, "filter.value"],
      [{ field: "opened", op: "withinDays", value: 1.5 }, "filter.value"],
      [{ field: "opened", op: "in", value: ["spring"] }, "filter.value"],
      [{ field: "email", op: "eq" }, "filter.value"],
      [{ all: [], any: [] }, "filter"],
      [{ none: [] }, "filter.none"],
      [nested(6), "filter"],
      [{ all: [many, many] }, "filter"],
    ];
    for (const [filter, field] of cases) {
      const { status, body } = await api("PUT", "/segments/bad", { name: "Bad", filter });
      expect([status, body.error.details[0].field], JSON.stringify(filter)).toEqual([422, field]);
    }
    expect(
      (await api("PUT", "/segments/bad", { name: "Bad", filter: { ...inNews, value: "gone" } })).status,
    ).toBe(404);
    expect((await api("GET", "/segments")).body.data).toEqual([]);
  });
});

it("counts, pages and explains a segment, and offers what filters can be built from", async () => {
  const { api } = await workspace();
  const filter = { any: [isPro, { all: [inNews, { field: "name", op: "exists" }] }] };
  await api("PUT", "/segments/best", { name: "Best", filter });
  expect((await api("GET", "/segments/best")).body).toMatchObject({ key: "best", name: "Best", filter });
  expect((await api("GET", "/segments/best/count")).body).toEqual({ count: 2, notes: [] });
  expect((await api("POST", "/segments/preview", { filter: { all: [] } })).body).toMatchObject({
    count: 3,
    sample: [{ id: "cyd" }, { id: "bob" }, { id: "ada" }],
  });

  const mistyped = await api("POST", "/segments/preview", { filter: { ...isPro, field: "attributes.Plan" } });
  expect(mistyped.body).toMatchObject({ count: 0, notes: [expect.stringContaining("“Plan”")] });

  const first = (await api("GET", "/segments/best/members?limit=1")).body;
  const second = (await api("GET", `/segments/best/members?limit=1&cursor=${first.nextCursor}`)).body;
  expect([first, second]).toMatchObject([
    { data: [{ id: "cyd" }] },
    { data: [{ id: "ada" }], nextCursor: null },
  ]);
  expect((await api("GET", "/segments/best/members/bob")).body).toMatchObject({
    member: false,
    conditions: [{ condition: isPro, met: false }, { met: true }, { met: false }],
  });
  expect((await api("GET", "/segment-fields")).body).toMatchObject({
    lists: [{ key: "news" }],
    attributes: [
      { name: "plan", kind: "text" },
      { name: "renews", kind: "date" },
      { name: "seats", kind: "number", suggestions: ["12"] },
    ],
  });
});

it("makes an audience of lists and segments, and never quietly loses a part of it", async () => {
  const { ctx, api } = await workspace();
  await api("PUT", "/segments/pro", { name: "Pro", filter: isPro });
  const audience = { include: [{ list: "news" }], exclude: [{ segment: "pro" }] };
  expect(await idsIn(ctx, audience)).toEqual(["bob"]);
  expect(await idsIn(ctx, { include: [{ list: "news" }, { segment: "pro" }] })).toEqual(everyone);
  await expect(idsIn(ctx, { ...audience, exclude: [{ list: "gone" }] })).rejects.toMatchObject({
    code: "not_found",
  });

  const plan = { name: "Later", template: "hello", audience, sendAt: "2027-03-05T09:00:00Z" };
  const { id } = (await api("POST", "/campaigns", plan)).body;
  await api("POST", `/campaigns/${id}/start`);
  await api("PUT", "/lists/staff", { name: "Staff" });
  await api("PUT", "/segments/pro", { name: "Pro", filter: { field: "list", op: "in", value: ["staff"] } });
  const used = ["/segments/pro", "/lists/news", "/lists/staff"];
  for (const path of used) expect((await api("DELETE", path)).status, path).toBe(409);
  await api("POST", `/campaigns/${id}/cancel`);
  for (const path of used) expect((await api("DELETE", path)).status, path).toBe(204);
  await expect(idsIn(ctx, audience)).rejects.toMatchObject({ code: "not_found" });
});

it("samples a large segment of a large audience, and counts a small one exactly", async ({ ctx, api }) => {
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
