import { expect } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { actOnRecipients } from "#server/insight/privacy/bulk.ts";
import { foldListCounts, getList, putList } from "./lists.ts";
import { removeMember } from "#server/sending/subscriptions/members.ts";
import { putRecipient } from "./recipients.ts";
import { countRecipients } from "./search.ts";
import { it } from "../testing.ts";

it("serves a recipient's whole life over REST", async ({ ctx, api }) => {
  const person = `/api/v1/recipients/${encodeURIComponent("auth0|a/b")}`;
  const member = `/api/v1/lists/news/members/${encodeURIComponent("auth0|a/b")}`;
  await api("PUT", person, { email: "ada@example.com" });
  await api("POST", `${person}/devices`, { platform: "fcm", token: "t" });
  await api("PUT", "/api/v1/lists/news", { name: "News" });
  expect((await api("PUT", member)).body).toMatchObject({ state: "subscribed", source: "api" });
  expect((await api("GET", "/api/v1/recipients?list=news&q=ADA")).body.data).toMatchObject([
    { id: "auth0|a/b" },
  ]);

  expect((await api("DELETE", member)).status).toBe(204);
  expect((await api("GET", member)).body.state).toBe("unsubscribed");
  expect((await api("GET", "/api/v1/recipients?list=news")).body.data).toEqual([]);

  await api("POST", "/api/v1/suppressions", { channel: "email", address: "ada@example.com" });
  await api("PUT", "/api/v1/templates/hi", {
    category: "transactional",
    content: { en: { push: { title: "Hi", body: "Hi" } } },
  });
  await api("POST", "/api/v1/notifications", { template: "hi", to: "auth0|a/b" });
  await runUntilIdle(ctx);
  expect((await api("GET", `${person}/export`)).body).toMatchObject({
    email: "ada@example.com",
    devices: [{ token: "t" }],
    lists: [{ key: "news", state: "unsubscribed" }],
    suppressions: [{ reason: "manual" }],
    consentHistory: [{ setting: "suppression" }, { value: "unsubscribed" }, { value: "subscribed" }],
    deliveries: [{ channel: "push" }],
  });

  expect((await api("DELETE", person)).status).toBe(204);
  expect((await api("GET", person)).status).toBe(404);
  expect((await api("GET", "/api/v1/lists/news")).body.counts.unsubscribed).toBe(0);
  expect(
    await ctx.db.query(sql`select from belfry.frequency_slots union all select from belfry.devices`),
  ).toEqual([]);
});

it("imports a CSV body in the background, into a list that it makes", async ({ ctx, api }) => {
  const csv = Buffer.from("email,name\nzoe@example.com,Zoë\nnope,\n", "latin1");
  const started = await api("POST", "/api/v1/imports?list=news", csv, {
    "content-type": "text/csv; charset=latin1",
  });
  expect(started).toMatchObject({ status: 202, body: { state: "running" } });
  await runUntilIdle(ctx);
  expect((await api("GET", `/api/v1/imports/${started.body.id}`)).body).toMatchObject({
    state: "done",
    created: 1,
    updated: 0,
    rejected: 1,
    errors: [{ row: 3 }],
  });
  expect((await api("GET", "/api/v1/recipients?list=news")).body.data).toMatchObject([{ name: "Zoë" }]);
  expect((await api("POST", "/api/v1/imports", "x", { "content-length": "999999999" })).status).toBe(413);
  expect((await api("POST", "/api/v1/imports?lsit=news", "x")).status).toBe(422);
  expect((await api("GET", "/api/v1/imports/nope")).status).toBe(404);
});

it("finishes a large bulk action in the background, and brings back nobody who left", async ({ ctx }) => {
  await ctx.db.query(sql`
    insert into belfry.recipients (external_id, created_at, updated_at)
    select 'u' || n, ${ctx.clock.now()}, ${ctx.clock.now()} from generate_series(1, 2500) n`);
  await putList(ctx, { key: "news", name: "News" });
  await removeMember(ctx, { key: "news", id: "u1" });

  const add = await actOnRecipients(ctx, { action: { type: "addToList", list: "news" }, filter: {} });
  expect(add).toEqual({ processed: 2000, changed: 2000, skipped: {}, finished: false });
  await runUntilIdle(ctx);
  await actOnRecipients(ctx, { action: { type: "unsubscribeFromList", list: "news" }, ids: ["u2", "gone"] });
  await actOnRecipients(ctx, { action: { type: "delete" }, filter: { list: "news", q: "u249" } });
  await foldListCounts(ctx);
  expect((await getList(ctx, { key: "news" })).counts).toEqual({
    pending: 0,
    subscribed: 2487,
    unsubscribed: 2,
  });
  expect(await countRecipients(ctx, {})).toEqual({ count: 2489 });
});

it("refuses a filter that would act on everyone by mistake", async ({ ctx }) => {
  await putRecipient(ctx, { id: "u1" });
  const action = { type: "delete" } as const;
  await expect(actOnRecipients(ctx, { action, filter: { state: "unsubscribed" } })).rejects.toThrow("`list`");
  await expect(actOnRecipients(ctx, { action, filter: { q: " " } })).rejects.toThrow("It is empty");
  await expect(countRecipients(ctx, { state: "pending" })).rejects.toThrow("`list`");
  expect(await ctx.prisma.recipient.count()).toBe(1);
});
