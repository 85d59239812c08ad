import fc from "fast-check";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { authenticateKey } from "../keys/authenticate.ts";
import { createKey, listKeys, rotateKey } from "../keys/keys.ts";
import { nobody, type Permission, rolePermissions, roles } from "../access/permissions.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { started } from "#server/channels/testing.ts";
import { testApi } from "#server/testing.ts";
import {
  acceptInvitation,
  invite,
  readInvitation,
  revokeInvitation,
} from "#server/sending/team-mail/invitations.ts";
import { changeRole, removeMember } from "./members.ts";
import { createResetLink, requestReset, resetPassword } from "#server/sending/team-mail/password-reset.ts";
import { cookieActor } from "./session.ts";
import { signInWithPassword } from "./sign-in.ts";
import { addMember, password, tokenOf } from "./testing.ts";

const refusal = (code: string): object => ({ code });

async function withKey(
  maker: TestCtx,
  scopes: Permission[] = [...maker.actor.permissions],
): Promise<TestCtx & { token: string }> {
  const { token } = await createKey(maker, { name: "Key", scopes });
  return { ...maker, token, actor: (await authenticateKey(maker, token))!.actor };
}

it("invites by a link that works once, for a week, until it is replaced or revoked", async () => {
  const ctx = await testContext();
  const stranger = { ...ctx, actor: nobody };
  const api = testApi(ctx);
  const first = await api("POST", "/api/v1/team/invitations", {
    email: " Ada@Example.com",
    role: "Marketer",
  });
  expect(first.body).toMatchObject({ email: "ada@example.com", role: "marketer", mailed: false });
  expect(await ctx.prisma.sandboxMessage.count()).toBe(0);

  const { link } = await invite(ctx, { email: "ada@example.com", role: "support" });
  await expect(readInvitation(stranger, { token: tokenOf(first.body.link) })).rejects.toThrow("expired");
  const join = (): Promise<unknown> =>
    acceptInvitation(stranger, { token: tokenOf(link), name: "Ada", password });
  const results = await Promise.allSettled([join(), join()]);
  expect(results.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);
  expect((await api("GET", "/api/v1/team/members")).body.data).toMatchObject([
    { name: "Ada", role: "support" },
  ]);
  await expect(invite(ctx, { email: "ada@example.com", role: "owner" })).rejects.toThrow(
    "on the team already",
  );

  const revoked = await invite(ctx, { email: "bo@example.com", role: "viewer" });
  await revokeInvitation(ctx, { email: "bo@example.com" });
  await expect(readInvitation(stranger, { token: tokenOf(revoked.link) })).rejects.toThrow("expired");
  const late = await invite(ctx, { email: "cy@example.com", role: "viewer" });
  ctx.clock.advance({ days: 7 });
  await expect(readInvitation(stranger, { token: tokenOf(late.link) })).rejects.toThrow("expired");
  expect((await api("GET", "/api/v1/team/invitations")).body.data).toMatchObject([
    { email: "cy@example.com" },
  ]);
});

it("mails links past the ledger, and an owner's only through a provider that an owner saved", async () => {
  const ctx = await testContext();
  const stranger = { ...ctx, actor: nobody };
  const [owner, developer] = [await addMember(ctx, "owner"), await addMember(ctx, "developer")];
  const smtp = await started(startSmtp());
  await putProvider(developer, { key: "mail", ...smtp.providerBody() });
  expect((await invite(owner, { email: "boss@example.com", role: "owner" })).mailed).toBe(false);
  expect((await invite(owner, { email: "ada@example.com", role: "viewer" })).mailed).toBe(true);
  for (const email of [owner.email, "stranger@example.com"]) await requestReset(stranger, { email });
  await runUntilIdle(ctx);
  expect(smtp.received.map(({ to }) => to)).toEqual(["ada@example.com"]);

  await putProvider(owner, { key: "mail", ...smtp.providerBody() });
  await requestReset(stranger, { email: owner.email });
  await runUntilIdle(ctx);
  const token = tokenOf((await smtp.read(smtp.received[1]!)).text!);
  await resetPassword(stranger, { token, password: "a newer long password" });
  await expect(resetPassword(stranger, { token, password })).rejects.toThrow("expired");
  expect(await cookieActor(ctx, new Headers({ cookie: owner.cookie }))).toBeUndefined();
  await signInWithPassword(ctx, { email: owner.email, password: "a newer long password" });

  await requestReset(stranger, { email: owner.email });
  await expect(requestReset(stranger, { email: owner.email })).rejects.toMatchObject(refusal("rate_limited"));
  expect(await ctx.prisma.notification.count()).toBe(0);
  expect(JSON.stringify((await testApi(ctx)("GET", "/api/v1/audit")).body)).not.toMatch(/[\da-f]{48}/);
});

it("gives no way up through a key, an invitation, a role or a reset link", async () => {
  const ctx = await testContext();
  const [owner, viewer] = [await addMember(ctx, "owner"), await addMember(ctx, "viewer")];
  const developer = await addMember(ctx, "developer");
  const key = await withKey(owner, ["read", "team:write"]);
  await invite(key, { email: "ada@example.com", role: "viewer" });
  const tries = await Promise.allSettled([
    invite(key, { email: "bo@example.com", role: "support" }),
    changeRole(key, { email: viewer.email, role: "owner" }),
    changeRole(key, { email: owner.email, role: "viewer" }),
    createResetLink(key, { email: owner.email }),
    createKey(developer, { name: "More", scopes: ["team:write"] }),
  ]);
  expect(tries).toMatchObject(tries.map(() => ({ reason: refusal("forbidden") })));

  const { link } = await createResetLink(key, { email: viewer.email });
  await changeRole(owner, { email: viewer.email, role: "owner" });
  await expect(resetPassword(ctx, { token: tokenOf(link), password })).rejects.toThrow("expired");
});

it("takes a member's session, keys and links with them, unless the keys are to be kept", async () => {
  const ctx = await testContext();
  const owner = await addMember(ctx, "owner");
  const [ada, bo] = [await addMember(ctx, "owner", "ada"), await addMember(ctx, "owner", "bo")];
  const [grandchild, kept] = [await withKey(await withKey(ada)), await withKey(bo)];
  const invitation = await invite(grandchild, { email: "ada2@example.com", role: "owner" });
  const reset = await createResetLink(ada, { email: owner.email });
  const scopesOf = async ({ token }: { token: string }): Promise<unknown> => {
    ctx.clock.advance({ seconds: 1 });
    return (await authenticateKey(ctx, token))?.actor.permissions;
  };

  await changeRole(owner, { email: ada.email, role: "support" });
  expect(await scopesOf(grandchild)).toEqual(["read", "deliveries:act", "recipients:write"]);
  await expect(readInvitation(ctx, { token: tokenOf(invitation.link) })).rejects.toThrow("expired");
  await expect(resetPassword(ctx, { token: tokenOf(reset.link), password })).rejects.toThrow("expired");
  expect((await testApi(ctx)("DELETE", "/api/v1/team/members/ada@example.com")).status).toBe(204);
  expect(await scopesOf(grandchild)).toBeUndefined();
  expect(await cookieActor(ctx, new Headers({ cookie: ada.cookie }))).toBeUndefined();

  await removeMember(owner, { email: bo.email, keepKeys: true });
  expect(await scopesOf(kept)).toEqual(rolePermissions.developer);
});

it("ends a member's old token, and the keys made with it, although someone else has rotated their key", async () => {
  const ctx = await testContext();
  const [owner, ada] = [await addMember(ctx, "owner"), await addMember(ctx, "developer", "ada")];
  const old = await withKey(ada);
  const rotated = await rotateKey(owner, { id: (await listKeys(ctx, {})).data[0]!.id });
  const child = await withKey({ ...ctx, actor: (await authenticateKey(ctx, old.token))!.actor });
  await removeMember(owner, { email: ada.email });
  ctx.clock.advance({ seconds: 1 });
  const keys = await Promise.all([old, child, rotated].map(({ token }) => authenticateKey(ctx, token)));
  expect(keys.map(Boolean)).toEqual([false, false, true]);
});

it("always keeps an owner, whatever changes race", async () => {
  const ctx = await testContext();
  const names = ["a", "b", "c"];
  const change = fc.tuple(fc.constantFrom(...names), fc.constantFrom(undefined, ...roles));
  const property = fc.asyncProperty(fc.array(change, { minLength: 5, maxLength: 8 }), async (changes) => {
    await ctx.prisma.user.deleteMany();
    for (const name of names) await addMember(ctx, "owner", name);
    const results = await Promise.allSettled(
      changes.map(([name, role]) => {
        const email = `${name}@example.com`;
        return role ? changeRole(ctx, { email, role }) : removeMember(ctx, { email });
      }),
    );
    const faults = results.filter(
      (result) => result.status === "rejected" && result.reason.status === undefined,
    );
    expect(faults).toEqual([]);
    expect(await ctx.prisma.user.count({ where: { role: "owner" } })).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: 10, numRuns: 10 });
});
