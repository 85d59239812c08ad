import { expect, it } from "vitest";
import { createApi } from "#server/api/http/app.ts";
import { type Permission, permissions, rolePermissions, roles } from "../access/permissions.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import { consoleProcedures } from "#server/api/routes.ts";
import { addMember } from "./testing.ts";
import { type Door, doorsOf, webOf } from "#server/api/testing.ts";

/** What anyone on the internet may call, and what protects it instead of a role. */
const open: Record<string, string> = {
  "trpc team.setupState": "it reveals nothing",
  "trpc team.createFirstOwner": "a signed token",
  "trpc team.invitations.read": "a random token",
  "trpc team.invitations.accept": "a random token",
  "trpc team.passwordReset.request": "it reveals nothing, and is throttled",
  "trpc team.passwordReset.read": "a random token",
  "trpc team.passwordReset.complete": "a random token",
  "/api/inbox": "an inbox token",
  "GET /openapi.json": "it is the same for every installation",
  "/confirm/:token": "a signed token",
  "/hooks/:key": "the provider's signature",
  "/images/:name": "it is named by its content, and mailed to everyone",
  "/p/:token": "a signed token",
  "/preview-link/:name": "it is a fixed text",
  "/r/:token": "a signed token",
  "/subscribe/:key": "double opt-in, and a throttle",
  "/t": "a signed token",
  "/u/:token": "a signed token",
};
const isOpen = (name: string): boolean =>
  Object.keys(open).some((listed) => name === listed || name.startsWith(`${listed}/`));

/** No operation takes a NUL, so an allowed call stops at its input and changes nothing. */
const unusable = { "\0": 1 };

function allDoors(ctx: TestCtx): Pick<Door, "name" | "permission" | "knock">[] {
  const knock: Door["knock"] = (cookie) => webOf(ctx)("GET", "/metrics", { cookie });
  return [...doorsOf(ctx), { name: "/metrics", permission: "read", knock }];
}

it("declares a permission for every procedure and route, or lists it as open", async () => {
  const ctx = await testContext();
  const doors = allDoors(ctx);
  const guarded = doors.filter(({ permission }) => permissions.some((known) => known === permission));
  expect(guarded.length).toBeGreaterThan(200);
  const names = new Set(guarded.map(({ name }) => name));
  const served = createApi(ctx).routes.map(({ method, path }) =>
    path.startsWith("/api/v1/") ? `${method} ${path.slice("/api/v1".length)}` : path,
  );
  const all = [...doors.map(({ name }) => name), ...served];
  expect(all.filter((name) => !names.has(name) && !isOpen(name))).toEqual([]);
});

it("lets each role through exactly where it has the permission, and nobody through nowhere", async () => {
  const ctx = await testContext();
  const visitors = [{ who: "nobody", has: [] as readonly Permission[], cookie: "" }];
  for (const who of roles)
    visitors.push({ who, has: rolePermissions[who], cookie: (await addMember(ctx, who)).cookie });
  const wrong: string[] = [];
  for (const { name, permission, knock } of allDoors(ctx)) {
    const tries = visitors.map(async ({ who, has, cookie }) => {
      const response = await knock(cookie, unusable);
      const { status } = response;
      // What is kept from a viewer has tests of its own.
      if (who === "viewer" && status === 403 && (await response.text()).includes("A viewer sees")) return;
      if (!response.bodyUsed) await response.body?.cancel();
      const refusal = who === "nobody" ? 401 : 403;
      const isAllowed = permission === "public" || has.includes(permission);
      const isRight = isAllowed ? status !== 401 && status !== 403 && status < 500 : status === refusal;
      if (!isRight) wrong.push(`${name} answered ${who} with ${status}`);
    });
    await Promise.all(tries);
  }
  expect(wrong).toEqual([]);
});

it("lets a viewer change nothing but their own account", () => {
  const changes = consoleProcedures.flatMap(({ operation }) => {
    const { permission, audit } = operation;
    return permission === "read" && audit && "action" in audit ? audit.action : [];
  });
  expect(changes.filter((action) => !/^account\.|exported$/.test(action))).toEqual([]);
});
