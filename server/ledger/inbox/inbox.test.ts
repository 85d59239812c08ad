import { expect, it, vi } from "vitest";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { testApi } from "#server/testing.ts";
import { deleteOldItems, maxItems, wipeExpiredItems } from "#server/channels/in-app/prune.ts";
import { safeLink } from "./items.ts";
import { createInboxToken, listInboxItems } from "./operations.ts";
import { perHolder } from "#server/api/http/browser-inbox.ts";
import { browserOf, deliver, inboxMessage, sendToInbox } from "./testing.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { listSandboxHeadlines } from "#server/providers/setup/sandbox.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";

const idsOf = ({ body }: { body: { data: { id: string }[] } }): string[] =>
  body.data.map(({ id }) => id.slice(6));

it("pages, counts, marks and archives each person's own items, for as long as they exist", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const [ada, bo] = [await browserOf(ctx, "ada"), await browserOf(ctx, "bo")];
  await deliver(ctx, "ada", [1, 2]);
  await deliver(ctx, "ada", [2, 3, 4]);
  await deliver(ctx, "bo", [5]);

  const first = await ada.call("GET", "/items?limit=3");
  expect(first.body).toMatchObject({
    unreadCount: 4,
    data: { 0: { ...inboxMessage().content, readAt: null } },
  });
  expect(idsOf(first)).toEqual(["4", "3", "2"]);
  expect(idsOf(await ada.call("GET", `/items?cursor=${first.body.nextCursor}`))).toEqual(["1"]);

  expect((await bo.call("PATCH", "/items/dlv_a_1", { read: true })).status).toBe(404);
  expect((await ada.call("PATCH", "/items/dlv_a_1", { read: true })).body.unreadCount).toBe(3);
  const archived = await api("PATCH", "/api/v1/recipients/ada/inbox/dlv_a_2", { archived: true });
  expect(archived.body).toMatchObject({
    unreadCount: 2,
    item: { archivedAt: ctx.clock.now().toISOString() },
  });
  expect(idsOf(await ada.call("GET", "/items"))).toEqual(["4", "3", "1"]);
  expect(idsOf(await ada.call("GET", "/items?view=unread"))).toEqual(["4", "3"]);
  expect(idsOf(await ada.call("GET", "/items?view=archived"))).toEqual(["2"]);

  await deliver(ctx, "ada", [6]);
  await ada.call("POST", "/read", { upTo: first.body.data[0].position });
  await ada.call("PATCH", "/items/dlv_a_1", { read: false });
  expect(idsOf(await ada.call("GET", "/items?view=unread"))).toEqual(["6", "1"]);
  expect((await api("POST", "/api/v1/recipients/ada/inbox/read")).body.unreadCount).toBe(0);
  expect((await bo.call("GET", "/items")).body.unreadCount).toBe(1);

  expect((await api("GET", "/api/v1/recipients/ada/export")).body.inbox).toHaveLength(5);
  await api("DELETE", "/api/v1/recipients/ada");
  expect((await api("GET", "/api/v1/recipients/ada/inbox")).status).toBe(404);
  await api("PUT", "/api/v1/recipients/ada", {});
  expect((await ada.call("GET", "/items")).status).toBe(401);
  expect((await ada.call("GET", "/stream")).status).toBe(401);
  expect(await ctx.prisma.inboxItem.count()).toBe(1);

  ctx.clock.advance({ years: 1 });
  await wipeExpiredItems(ctx);
  expect(idsOf(await api("GET", "/api/v1/recipients/bo/inbox"))).toEqual(["5"]);
});

it("records reads as opens and links as clicks, however quick, and follows the person's preferences", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const content = {
    en: { inApp: { title: "Order", body: "Shipped", url: "https://shop.test/{{ data.n }}" } },
  };
  await shop.api("PUT", "/templates/note", { category: "transactional", content });
  await shop.api("PUT", "/templates/code", { category: "security", content });
  const send = (template: string): Promise<string> =>
    shop.send(person(1), { template, channels: ["inApp"], data: { n: "481516" } });
  const sent = [await send("note"), await send("note"), await send("note"), await send("code")];
  await runUntilIdle(ctx);
  const deliveries = (): Promise<{ id: string; timeline: { type: string; detail: string }[] }[]> =>
    Promise.all(sent.map((id) => shop.delivery(id, "inApp")));
  const [read, clicked, , secret] = (await deliveries()).map(({ id }) => `/items/${id}`);

  const browser = await browserOf(ctx, "u_1");
  await browser.call("PATCH", read!, { read: true });
  await browser.call("PATCH", read!, { read: true });
  expect((await browser.call("PATCH", clicked!, { clicked: true })).body.unreadCount).toBe(2);
  await browser.call("PATCH", secret!, { clicked: true });
  await browser.call("POST", "/read");
  const events = (await deliveries()).map(({ timeline }) =>
    timeline
      .flatMap(({ type, detail }) => (/opened|clicked/.test(type) ? `${type} ${detail}` : []))
      .toSorted(),
  );
  expect(events).toEqual([
    ["opened null"],
    ["clicked https://shop.test/481516", "opened null"],
    ["opened null"],
    ["clicked null", "opened null"],
  ]);

  await ctx.db.query(sql`truncate belfry.deliveries, belfry.delivery_events`);
  expect((await browser.call("PATCH", read!, { clicked: true })).status).toBe(200);

  const off = { categories: { transactional: { inApp: false } } };
  expect((await browser.call("PATCH", "/preferences", off)).body).toMatchObject({
    channels: { inApp: true, email: true, sms: true },
    allMarketing: true,
    categories: expect.arrayContaining([
      expect.objectContaining({ key: "transactional", channels: { inApp: false, email: true, sms: true } }),
      expect.objectContaining({ key: "marketing", channels: { inApp: true, email: true, sms: false } }),
    ]),
  });
  const unwanted = await send("note");
  await runUntilIdle(ctx);
  expect(await shop.delivery(unwanted, "inApp")).toMatchObject({ reason: "opted_out" });
  expect((await shop.api("GET", "/recipients/u_1/consent-history")).data).toMatchObject([
    { source: "inbox" },
  ]);
});

it("encrypts an item with secrets, hides it from the console and from exports, and wipes it when it expires", async () => {
  const ctx = await testContext();
  const ada = await browserOf(ctx, "ada");
  const content = { title: "Your code", body: "481516" };
  const lasting = inboxMessage(2, { secret: true, content, expiresAt: new Date("2099-01-01") });
  await deliver(ctx, "ada", [inboxMessage(1, { secret: true, content }), lasting]);
  expect(await ctx.prisma.inboxItem.findMany()).toMatchObject([{ content: null }, { content: null }]);
  expect((await ada.call("GET", "/items")).body.data).toMatchObject([content, content]);

  const owner = await addMember(ctx, "owner");
  const hidden = [{ title: "Hidden" }, { title: "Hidden" }];
  expect((await listInboxItems(owner, { id: "ada" })).data).toMatchObject(hidden);
  const authorization = `Bearer ${(await createInboxToken(owner, { id: "ada" })).token}`;
  expect((await ada.call("GET", "/items", undefined, { authorization })).body.data).toMatchObject(hidden);
  expect((await testApi(ctx)("GET", "/api/v1/recipients/ada/export")).body.inbox).toMatchObject(hidden);

  ctx.clock.advance({ minutes: 10 });
  expect(await listInboxItems(ctx, { id: "ada" })).toMatchObject({
    data: [{ id: "dlv_a_2" }],
    unreadCount: 1,
  });
  expect((await ada.call("PATCH", "/items/dlv_a_1", { read: true })).status).toBe(404);
  ctx.clock.advance({ hours: 72 });
  await wipeExpiredItems(ctx);
  expect(await ctx.prisma.inboxItem.findMany()).toMatchObject([
    { sealedContent: null },
    { sealedContent: null },
  ]);
});

it("admits a browser with a whole, unexpired token, from the origins in the settings however they were typed", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const [ada, bo] = [await browserOf(ctx, "ada", { expiresInSeconds: 60 }), await browserOf(ctx, "bo")];
  const mixed = `${bo.token.split(".")[0]}.${ada.token.split(".")[1]}`;
  expect((await ada.call("GET", "/items", undefined, { authorization: `Bearer ${mixed}` })).status).toBe(401);
  expect((await api("GET", "/api/inbox/items")).status).toBe(401);
  const asKey = { authorization: `Bearer ${ada.token}` };
  expect((await api("GET", "/api/v1/recipients/ada/inbox", undefined, asKey)).status).toBe(401);

  const list = (...origins: string[]): ReturnType<typeof api> =>
    api("PATCH", "/api/v1/settings", { inbox: { origins } });
  expect((await list("shop.example.com")).body.error.message).toContain("https://");
  expect((await list("https://*.example.com")).body.error.message).toContain("wildcard");
  await list(" HTTPS://Shop.Example.com:443/ ", "http://localhost:5173/account");
  const allowed = async (method: string, origin: string): Promise<string | null> =>
    (await ada.call(method, "/items", undefined, { origin })).headers.get("access-control-allow-origin");
  for (const method of ["OPTIONS", "GET"]) {
    expect(await allowed(method, "https://shop.example.com")).toBe("https://shop.example.com");
    expect(await allowed(method, "http://localhost:5173")).toBe("http://localhost:5173");
    expect(await allowed(method, "http://shop.example.com")).toBeNull();
  }

  ctx.clock.advance({ seconds: 60 });
  expect((await ada.call("GET", "/items")).body.error.message).toContain("expired");
  // Or the page could not learn that it needs a new token.
  expect(await allowed("GET", "https://shop.example.com")).toBe("https://shop.example.com");
});

it("keeps each person's newest thousand items, for a year", async () => {
  const ctx = await testContext();
  await browserOf(ctx, "ada");
  await browserOf(ctx, "bo");
  const positions = async (id: string): Promise<number[]> =>
    (await listInboxItems(ctx, { id, limit: 1000 })).data.map((item) => item.position);
  await deliver(ctx, "bo", [5000]);
  await deliver(ctx, "ada", range(maxItems, 1));
  ctx.clock.advance({ hours: 364 * 24 });
  await deliver(ctx, "ada", [2001, 2002]);
  await deleteOldItems(ctx);
  expect(await listInboxItems(ctx, { id: "ada" })).toMatchObject({ unreadCount: maxItems });
  expect([(await positions("ada")).at(-1), await positions("bo")]).toEqual([3, [1]]);

  ctx.clock.advance({ hours: 2 * 24 });
  await deleteOldItems(ctx);
  expect([await positions("ada"), await positions("bo")]).toEqual([[1002, 1001], []]);
});

it("limits one person's requests over all their tokens, and nobody else's", async () => {
  const ctx = await testContext();
  const [ada, again] = [await browserOf(ctx, "ada"), await browserOf(ctx, "ada")];
  await ada.call("GET", "/items");
  await ctx.db.query(sql`update belfry.attempts set count = ${perHolder.max - 1}`);
  expect((await ada.call("GET", "/items")).status).toBe(200);
  const refused = await again.call("GET", "/stream");
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "60"]);
  const queries = vi.spyOn(ctx.db, "query");
  expect((await ada.call("POST", "/read", {})).status).toBe(429);
  expect(queries).not.toHaveBeenCalled();
  expect((await (await browserOf(ctx, "bo")).call("GET", "/items")).status).toBe(200);
  ctx.clock.advance({ minutes: 1 });
  expect((await ada.call("GET", "/items")).status).toBe(200);
});

it("offers only links that cannot run code", () => {
  const safe = ["https://shop.test/a?b#c", "/orders/1", "mailto:help@shop.test", "tel:+14155550100"];
  expect(safe.map(safeLink)).toEqual(safe);
  const unsafe = [
    "javascript:void 0",
    " JavaScript:void 0",
    "java\nscript:void 0",
    "data:text/html,hi",
    "http://",
    "",
  ];
  expect(unsafe.map(safeLink)).toEqual(unsafe.map(() => null));
});

it("shows in-app messages in the sandbox for as long as that is in use", async () => {
  const shop = await openShop();
  async function send(): Promise<void> {
    await sendToInbox(shop, person(1));
    await runUntilIdle(shop.ctx);
  }
  await send();
  await shop.provider("mail", startSmtp);
  await send();

  expect((await listSandboxHeadlines(shop.ctx, {})).data).toMatchObject([{ headline: "Hello" }]);
  expect((await shop.api("GET", "/sandbox/messages?channel=inApp")).data).toMatchObject([{ to: "u_1" }]);
  expect((await shop.api("GET", "/sandbox/messages")).data).toEqual([]);
  expect((await shop.api("GET", "/recipients/u_1/inbox")).data).toHaveLength(2);

  // A staging installation keeps messages in the sandbox, whatever its providers are.
  await storeAllowList(shop.ctx, ["@shop.example"]);
  await send();
  expect((await listSandboxHeadlines(shop.ctx, {})).data).toHaveLength(2);
});
