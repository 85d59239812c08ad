import { expect, it } from "vitest";
import { createApi } from "#server/api/http/app.ts";
import { type Permission, permissions, rolePermissions, roles } from "../access/permissions.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import { proceduresOf } from "#server/api/endpoints/procedures.ts";
import { apiRoutes, appRouter } from "#server/api/routes.ts";
import { createHost } from "#server/api/http/host.ts";
import { addMember } from "./testing.ts";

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
  "/api/v1/openapi.json": "it is the same for every installation",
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
const unusable = JSON.stringify({ "\0": 1 });

interface Visitor {
  who: string;
  has: readonly Permission[];
  headers: Record<string, string>;
}

async function everyone(ctx: TestCtx): Promise<Visitor[]> {
  const headers = { "content-type": "application/json", "sec-fetch-site": "same-origin" };
  const members = roles.map(async (role) => ({
    who: role,
    has: rolePermissions[role],
    headers: { ...headers, cookie: (await addMember(ctx, role)).cookie },
  }));
  return [{ who: "nobody", has: [], headers }, ...(await Promise.all(members))];
}

interface Door {
  name: string;
  permission: Permission | "public";
  knock: (headers: Visitor["headers"]) => Response | Promise<Response>;
}

function doorsOf(ctx: TestCtx): Door[] {
  const [host, api] = [createHost(ctx), createApi(ctx)];
  const procedures = proceduresOf(appRouter).map(({ path, operation }): Door => ({
    name: `trpc ${path}`,
    permission: operation.permission,
    knock: (headers) =>
      host.handleTrpc(
        new Request(`${ctx.config.url}/api/trpc/${path}`, { method: "POST", headers, body: unusable }),
      ),
  }));
  const routes = apiRoutes.map(({ method, path, permission }): Door => ({
    name: `/api/v1${path}`,
    permission,
    knock: (headers) =>
      api.request(`/api/v1${path.replaceAll(/:\w+/g, "1")}?%00=1`, {
        method,
        headers,
        body: method === "GET" ? undefined : unusable,
      }),
  }));
  const metrics: Door = {
    name: "/metrics",
    permission: "read",
    knock: (headers) => api.request("/metrics", { headers }),
  };
  return [...procedures, ...routes, metrics];
}

it("declares a permission for every procedure and route, or lists it as open", async () => {
  const ctx = await testContext();
  const doors = doorsOf(ctx);
  const guarded = doors.filter(({ permission }) => permissions.some((known) => known === permission));
  expect(guarded.length).toBeGreaterThan(200);
  const names = new Set([...guarded.map(({ name }) => name), "/api/v1/*"]);
  const all = [...doors.map(({ name }) => name), ...createApi(ctx).routes.map(({ path }) => path)];
  expect(all.filter((name) => !names.has(name) && !isOpen(name))).toEqual([]);
});

it("lets each role through exactly where it has the permission, and nobody through nowhere", async () => {
  const ctx = await testContext();
  const visitors = await everyone(ctx);
  const wrong: string[] = [];
  for (const { name, permission, knock } of doorsOf(ctx)) {
    const tries = visitors.map(async ({ who, has, headers }) => {
      const response = await knock(headers);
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
  const changes = proceduresOf(appRouter).flatMap(({ operation }) => {
    const { permission, audit } = operation;
    return permission === "read" && audit && "action" in audit ? audit.action : [];
  });
  expect(changes.filter((action) => !/^account\.|exported$/.test(action))).toEqual([]);
});
