import { expect, it } from "vitest";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { rolePermissions } from "#server/workspace/access/permissions.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import type { Channel } from "#server/channels/registry.ts";
import { linksFor } from "#server/audience/consent/links.ts";
import { testApi } from "#server/testing.ts";
import type { Message } from "#server/channels/adapter/adapter.ts";
import { findProvider } from "./providers.ts";
import { connectProvider } from "../accounts/store.ts";
import { sampleMessage } from "#server/channels/testing.ts";
import { maxSandboxMessages } from "#server/channels/adapter/sandbox-messages.ts";
import { listSandboxHeadlines, listSandboxMessages } from "./sandbox.ts";
import { deleteExpiredRows } from "#server/insight/privacy/retention.ts";

async function send(ctx: Ctx, channel: Channel, messages: Message[]): Promise<void> {
  const connection = await connectProvider(ctx, await findProvider(ctx.db, `sandbox-${channel}`), undefined);
  expect((await connection.send(messages)).outcomes.at(-1)).toEqual({ kind: "accepted" });
}

it("returns whole messages, once each, by any spelling of the address, and clears them", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const email = sampleMessage("email", 1, {
    to: "ada+shop@example.com",
    envelope: { cc: ["cc@example.com"] },
  });
  const waiting = api("GET", "/api/v1/sandbox/messages?to=Ada+shop@example.com&wait=60");
  await send(ctx, "sms", [sampleMessage("sms", 2)]);
  await send(ctx, "email", [email, sampleMessage("email", 3)]);
  await send(ctx, "email", [email]);

  expect((await waiting).body.data).toMatchObject([
    { deliveryId: "dlv_a_1", channel: "email", content: { ...email.content, cc: ["cc@example.com"] } },
  ]);
  const find = async (query: string): Promise<unknown> =>
    (await api("GET", `/api/v1/sandbox/messages?${query}`)).body.data;
  expect(await find("to=+44 7700 900002")).toMatchObject([{ deliveryId: "dlv_a_2" }]);
  expect(await find("q=EXAMPLE")).toMatchObject([{ deliveryId: "dlv_a_3" }, { deliveryId: "dlv_a_1" }]);
  expect(await find("to=nobody@example.com&wait=0.05")).toEqual([]);

  await api("DELETE", "/api/v1/sandbox/messages?to=person3@example.com");
  expect(await find("")).toHaveLength(2);
  expect((await api("DELETE", "/api/v1/sandbox/messages")).status).toBe(204);
  expect(await find("")).toEqual([]);
});

it("encrypts what it keeps, shows secrets only to those who manage providers, and soon deletes them", async () => {
  const ctx = await testContext();
  await send(ctx, "sms", [
    sampleMessage("sms", 1),
    sampleMessage("sms", 2, { secret: true, content: { body: "Your code is 481516" } }),
  ]);
  const stored = await ctx.prisma.sandboxMessage.findMany();
  expect(stored.map(({ sealed }) => Buffer.from(sealed).includes("481516"))).toEqual([false, false]);
  expect((await listSandboxMessages(ctx, {})).data[0]?.content).toEqual({ body: "Your code is 481516" });
  const support = { ...ctx, actor: { ...ctx.actor, permissions: rolePermissions.support } };
  expect((await listSandboxMessages(support, {})).data.map(({ content }) => content === null)).toEqual([
    true,
    false,
  ]);
  expect((await listSandboxHeadlines(support, {})).data[0]?.headline).toBeNull();

  ctx.clock.advance({ minutes: 15 });
  expect((await listSandboxMessages(ctx, {})).data).toHaveLength(1);
  await deleteExpiredRows(ctx);
  expect(await ctx.prisma.sandboxMessage.count()).toBe(1);
  ctx.clock.advance({ days: 7 });
  await deleteExpiredRows(ctx);
  expect(await ctx.prisma.sandboxMessage.count()).toBe(0);
});

it("keeps only the newest", async () => {
  const ctx = await testContext();
  const messages = Array.from({ length: maxSandboxMessages + 2 }, (_, n) => sampleMessage("sms", n));
  await send(ctx, "sms", messages.slice(0, -2));
  await send(ctx, "sms", messages.slice(-2));
  expect(await ctx.prisma.sandboxMessage.count()).toBe(maxSandboxMessages);
  expect(await ctx.prisma.sandboxMessage.findFirst({ orderBy: { id: "asc" } })).toMatchObject({
    deliveryId: "dlv_a_2",
  });
});

it("shows a person's own links only to those who may change recipients", async () => {
  const ctx = await testContext();
  const { preferences, oneClick } = linksFor(ctx, { recipientId: 1, deliveryId: "dlv_a_1" });
  const content = { subject: preferences, text: preferences, html: encodeURIComponent(preferences) };
  const envelope = { headers: { "List-Unsubscribe": oneClick } };
  await send(ctx, "email", [sampleMessage("email", 1, { content, envelope })]);
  const signature = new URL(preferences).pathname.slice("/p/".length).split(".")[0]!;
  const seenBy = async (role: "viewer" | "support"): Promise<string> => {
    const reader = { ...ctx, actor: { ...ctx.actor, permissions: rolePermissions[role] } };
    return JSON.stringify([await listSandboxMessages(reader, {}), await listSandboxHeadlines(reader, {})]);
  };
  expect(await seenBy("support")).toContain(signature);
  expect(await seenBy("viewer")).not.toContain(signature);
});
