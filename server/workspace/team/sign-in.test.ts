import { expect, it } from "vitest";
import { nobody, rolePermissions } from "../access/permissions.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { changePassword } from "./account.ts";
import { createFirstOwner, prepareFirstOwner } from "./first-owner.ts";
import { closeSession, openSession, sessionActor, sessionCookie } from "./session.ts";
import { guess, signInWithPassword } from "./sign-in.ts";
import { webOf } from "#server/api/testing.ts";

const admin = { email: "owner@example.com", password: "a long enough password" };

async function withOwner(): Promise<{ ctx: TestCtx; userId: number; token: string; cookie: string }> {
  const ctx = await testContext({ config: { admin } });
  await prepareFirstOwner(ctx);
  const { id: userId } = await ctx.prisma.user.findFirstOrThrow();
  const token = await openSession(ctx, userId);
  return { ctx, userId, token, cookie: `other=1; ${sessionCookie(ctx).name}=${token}` };
}

function request(method: string, headers: Record<string, string>): Request {
  return new Request("http://127.0.0.1:3000/api/v1/keys", { method, headers });
}

it("makes one owner from the set-up link, however many race for it", async () => {
  const ctx = { ...(await testContext()), actor: nobody };
  const token = new URL((await prepareFirstOwner(ctx))!).searchParams.get("token")!;
  const owner = { ...admin, name: "Owner", token };
  await expect(createFirstOwner(ctx, { ...owner, token: "x".repeat(22) })).rejects.toMatchObject({
    code: "forbidden",
  });

  const results = await Promise.allSettled(
    ["a", "b", "c"].map((name) => createFirstOwner(ctx, { ...owner, email: `${name}@example.com` })),
  );
  expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect(await ctx.prisma.user.count()).toBe(1);
  expect(await prepareFirstOwner(ctx)).toBeUndefined();
});

it("creates the configured owner once, and names a setting that will not do", async () => {
  const { ctx } = await withOwner();
  await prepareFirstOwner(ctx);
  expect(await ctx.prisma.user.count()).toBe(1);
  await signInWithPassword(ctx, { ...admin, email: " Owner@Example.com " });
  await expect(signInWithPassword(ctx, { ...admin, email: "other@example.com" })).rejects.toThrow(
    "do not match",
  );

  const weak = await testContext({ config: { admin: { ...admin, password: "short" } } });
  await expect(prepareFirstOwner(weak)).rejects.toThrow("BELFRY_ADMIN_PASSWORD: Use at least 8 characters.");
});

it("allows ten wrong passwords in ten minutes, even side by side and from anywhere, and records them", async () => {
  const { ctx } = await withOwner();
  const guesses = Array.from({ length: 13 }, (_, n) =>
    signInWithPassword({ ...ctx, clientAddress: `192.0.2.${n}` }, { ...admin, password: "wrong" }).catch(
      (error: { code: string }) => error.code,
    ),
  );
  expect((await Promise.all(guesses)).filter((code) => code === "rate_limited")).toHaveLength(3);
  ctx.clock.advance({ minutes: 6 });
  await expect(signInWithPassword(ctx, admin)).rejects.toThrow("Try again in 4 min.");
  ctx.clock.advance({ minutes: 4 });
  await signInWithPassword(ctx, admin);
  const count = (action: string): Promise<number> => ctx.prisma.auditEntry.count({ where: { action } });
  expect([await count("account.sign_in_failed"), await count("account.signed_in")]).toEqual([10, 1]);
});

it("allows one address fifty wrong guesses over all accounts, and does not count right ones", async () => {
  const ctx = { ...(await testContext()), clientAddress: "192.0.2.1" };
  const right = (visitor = ctx): Promise<boolean> => guess(visitor, admin.email, () => Promise.resolve(true));
  for (let n = 0; n < 50; n++) {
    await right();
    await expect(guess(ctx, `${n}@example.com`, () => Promise.reject(new Error("wrong")))).rejects.toThrow(
      /^wrong/,
    );
  }
  await expect(right()).rejects.toThrow("Too many");
  expect(await right({ ...ctx, clientAddress: "192.0.2.2" })).toBe(true);
});

it("follows a change of role at once, and ends with sign-out or after thirty days", async () => {
  const { ctx, userId, token, cookie } = await withOwner();
  await ctx.prisma.user.update({ where: { id: userId }, data: { role: "viewer" } });
  expect(await sessionActor(ctx, request("GET", { cookie }))).toEqual({
    masked: true,
    via: "console",
    name: admin.email,
    userId,
    permissions: rolePermissions.viewer,
  });
  ctx.clock.advance({ days: 30 });
  expect(await sessionActor(ctx, request("GET", { cookie }))).toBeUndefined();
  ctx.clock.advance({ days: -1 });
  await closeSession(ctx, token);
  expect(await sessionActor(ctx, request("GET", { cookie }))).toBeUndefined();
});

it("accepts a write only from the console's own pages", async () => {
  const { ctx, cookie } = await withOwner();
  const accepts = async (headers: Record<string, string>): Promise<boolean> =>
    (await sessionActor(ctx, request("POST", { cookie, host: "10.0.0.5:3000", ...headers }))) !== undefined;
  expect(await accepts({ "sec-fetch-site": "same-origin" })).toBe(true);
  expect(await accepts({ origin: "http://10.0.0.5:3000" })).toBe(true);
  expect(await accepts({ origin: "https://belfry.test" })).toBe(true);
  expect(await accepts({ "sec-fetch-site": "same-site" })).toBe(false);
  expect(await accepts({ "sec-fetch-site": "cross-site" })).toBe(false);
  expect(await accepts({ origin: "http://10.0.0.5:8080" })).toBe(false);
  expect(await accepts({ origin: "null" })).toBe(false);
  expect(await accepts({})).toBe(false);
});

it("runs the browser's calls as whoever is signed in, or as nobody", async () => {
  const { ctx, cookie } = await withOwner();
  const call = (headers: object): Promise<Response> =>
    webOf(ctx)("POST", "/api/trpc/keys.create", headers, JSON.stringify({ name: "Shop" }));
  expect(await (await call({ cookie })).json()).toMatchObject({
    result: { data: { createdBy: admin.email } },
  });
  expect((await call({})).status).toBe(401);
  expect((await call({ cookie, "sec-fetch-site": "cross-site" })).status).toBe(401);
});

it("changes a password given the current one, and ends every session", async () => {
  const { ctx, userId, cookie } = await withOwner();
  const signedIn = { ...ctx, actor: { ...ctx.actor, userId } };
  const newPassword = "another long password";
  await expect(changePassword(signedIn, { currentPassword: "wrong", newPassword })).rejects.toMatchObject({
    details: [{ field: "currentPassword" }],
  });
  await changePassword(signedIn, { currentPassword: admin.password, newPassword });
  expect(await sessionActor(ctx, request("GET", { cookie }))).toBeUndefined();
  await signInWithPassword(ctx, { ...admin, password: newPassword });
});
