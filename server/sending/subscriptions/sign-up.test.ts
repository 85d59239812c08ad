import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { getPreferences, updatePreferences } from "#server/audience/consent/preferences.ts";
import { type TestApi, testApi, type TestResponse } from "#server/testing.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { putList } from "#server/audience/recipients/lists.ts";
import { getMember, putMember, removeMember } from "./members.ts";
import { getRecipient, putRecipient } from "#server/audience/recipients/recipients.ts";

interface Site {
  ctx: TestCtx;
  api: TestApi;
  signUp: (email: string, headers?: Record<string, string>) => Promise<TestResponse>;
  /** The paths of the confirmation links that have been sent. */
  links: () => Promise<string[]>;
}

async function site(): Promise<Site> {
  const ctx = await testContext();
  const api = testApi(ctx);
  await putList(ctx, { key: "news", name: "<News>", doubleOptIn: true });
  return {
    ctx,
    api,
    signUp: (email, headers) =>
      api("POST", "/subscribe/news", new URLSearchParams({ email, name: "Typed" }).toString(), headers),
    async links() {
      await runUntilIdle(ctx);
      const { data } = (await api("GET", "/api/v1/sandbox/messages")).body as { data: unknown[] };
      return data.map((message) => /\/confirm\/[\w-]+/.exec(JSON.stringify(message))?.[0] ?? "");
    },
  };
}

it("keeps a newcomer out of every audience until they press the button behind their link", async () => {
  const { ctx, api, signUp, links } = await site();
  expect((await api("GET", "/subscribe/news?lang=de")).body).toMatch(/&lt;News&gt;.*Abonnieren/s);
  await signUp("Ada@Example.com", { "accept-language": "fr" });
  const [link = ""] = await links();
  expect((await api("GET", link)).body).toContain("Confirmer votre abonnement");
  expect(await getRecipient(ctx, { id: "~1" })).toMatchObject({
    guest: true,
    name: null,
    lists: [{ state: "pending" }],
  });

  expect((await api("POST", `${link.slice(0, 20)}x${link.slice(20)}`)).status).toBe(404);
  await api("POST", link);
  expect(await getRecipient(ctx, { id: "~1" })).toMatchObject({
    guest: false,
    name: "Typed",
    locale: "fr",
    lists: [{ state: "subscribed", source: "confirmation_link" }],
  });
});

it("answers alike for everyone, and lets a stranger change nothing about someone known", async () => {
  const { ctx, api, signUp, links } = await site();
  for (const id of ["member", "left"]) await putRecipient(ctx, { id, email: `${id}@example.com` });
  await putMember(ctx, { key: "news", id: "member", state: "subscribed" });
  await removeMember(ctx, { key: "news", id: "left" });
  await updatePreferences(ctx, { id: "left", allMarketing: false });
  const profiles = (): Promise<unknown> =>
    Promise.all(["member", "left"].map((id) => getRecipient(ctx, { id })));
  const before = await profiles();

  ctx.clock.advance({ minutes: 1 });
  const left = await signUp("left@example.com");
  const [link = ""] = await links();
  for (const id of ["member", "new"]) {
    expect(await signUp(`${id}@example.com`)).toMatchObject({ status: left.status, body: left.body });
  }
  await runUntilIdle(ctx);
  expect(await profiles()).toEqual(before);

  expect((await api("GET", link)).body).toContain("turns them back on");
  await api("POST", link);
  expect((await getMember(ctx, { key: "news", id: "left" })).state).toBe("subscribed");
  expect((await getPreferences(ctx, { id: "left" })).allMarketing).toBe(true);
});

it("ends a link when its holder leaves, changes address, or waits a week", async () => {
  const { ctx, api, links } = await site();
  const spoilers = [
    (id: string) => removeMember(ctx, { key: "news", id }),
    (id: string) => putRecipient(ctx, { id, email: "other@example.com" }),
    () => Promise.resolve(ctx.clock.advance({ days: 8 })),
  ];
  for (const [index, spoil] of spoilers.entries()) {
    const id = `u${index}`;
    await putRecipient(ctx, { id, email: `${id}@example.com` });
    await api("DELETE", "/api/v1/sandbox/messages");
    expect((await putMember(ctx, { key: "news", id })).state).toBe("pending");
    const [link = ""] = await links();
    expect((await api("GET", link)).status).toBe(200);
    await spoil(id);
    expect((await api("POST", link)).status).toBe(404);
  }
});

it("limits a visitor openly, and a mailbox silently", async () => {
  const { ctx, signUp, links } = await site();
  const statuses: number[] = [];
  for (let attempt = 0; attempt < 21; attempt++)
    statuses.push((await signUp(`ada+${attempt}@example.com`)).status);
  expect([statuses.lastIndexOf(200), statuses.at(-1)]).toEqual([19, 429]);
  expect(await links()).toHaveLength(3);
  expect((await signUp("b@example.com", { "x-forwarded-for": "192.0.2.1" })).status).toBe(429);
  ctx.clock.advance({ minutes: 10 });
  expect((await signUp("b@example.com")).status).toBe(200);
});

it("has no form for a single opt-in list, and refuses a bad address", async () => {
  const { ctx, api, signUp } = await site();
  await putList(ctx, { key: "customers", name: "Customers" });
  const missing = await api("GET", "/subscribe/nothing");
  expect(await api("GET", "/subscribe/customers")).toMatchObject({ status: 404, body: missing.body });
  expect(await signUp('"><b>')).toMatchObject({
    status: 422,
    body: expect.stringContaining("&quot;&gt;&lt;b&gt;"),
  });
});

it("forgets an unconfirmed sign-up when the person with its address is deleted", async () => {
  const { ctx, api, signUp, links } = await site();
  await putRecipient(ctx, { id: "ada", email: "old@example.com" });
  await signUp("ada@example.com");
  const [link = ""] = await links();
  await putRecipient(ctx, { id: "ada", email: "ada@example.com" });
  await deleteRecipient(ctx, { id: "ada" });
  expect((await api("GET", "/api/v1/recipients?q=ada")).body.data).toEqual([]);
  expect((await api("POST", link)).status).toBe(404);
});

it("asks someone who had turned email off, and turns it on again only when they confirm", async () => {
  const { ctx, api, signUp, links } = await site();
  await putRecipient(ctx, { id: "ada", email: "ada@example.com" });
  const off = { email: false };
  await updatePreferences(ctx, {
    id: "ada",
    channels: off,
    categories: { marketing: off, transactional: off },
  });
  await signUp("ada@example.com");
  const [link = ""] = await links();
  expect((await api("GET", link)).body).toContain("You turned off email from us earlier");
  expect((await getPreferences(ctx, { id: "ada" })).channels).toEqual(off);

  await api("POST", link);
  const { channels, categories } = await getPreferences(ctx, { id: "ada" });
  expect([channels.email, categories.marketing?.email, categories.transactional]).toEqual([
    true,
    undefined,
    off,
  ]);
});
