import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { openShop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { permissions, rolePermissions } from "../access/permissions.ts";
import { sql } from "#server/platform/db/sql.ts";
import { anotherProcess, testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";
import { authenticateKey } from "./authenticate.ts";
import { createKey, listKeys, revokeKey, rotateKey, updateKey } from "./keys.ts";
import { admitRequest } from "../access/rate-limits.ts";

const bearer = ({ token }: { token: string }): Record<string, string> => ({
  authorization: `Bearer ${token}`,
});

it("shows a key once, stores only its hash, and grants its scopes", async () => {
  const apiKey = "a-configured-key-of-some-length";
  const ctx = await testContext({ config: { apiKey } });
  const { token, prefix } = await createKey(ctx, { name: "Shop", scopes: ["notifications:send"] });
  expect((await authenticateKey(ctx, token))?.actor).toEqual({
    key: { id: 1, mark: expect.any(String) },
    via: "api",
    name: "Shop",
    permissions: ["notifications:send"],
  });
  expect(await authenticateKey(ctx, prefix)).toBeUndefined();
  const kept = JSON.stringify([
    await ctx.prisma.apiKey.findMany({ include: { tokens: true } }),
    await listKeys(ctx, {}),
  ]);
  expect(kept).toContain(prefix);
  expect(kept).not.toContain(token);

  expect((await authenticateKey(ctx, apiKey))?.actor.permissions).toEqual(permissions);
  expect(await authenticateKey(ctx, "")).toBeUndefined();
});

it("notes a key's use at most once a minute", async () => {
  const ctx = await testContext({ now: "2027-03-01T12:00:00Z" });
  const { token } = await createKey(ctx, { name: "Shop" });
  const lastUse = async (seconds: number): Promise<unknown> => {
    ctx.clock.advance({ seconds });
    await authenticateKey(ctx, token);
    return (await listKeys(ctx, {})).data[0]?.lastUsedAt;
  };
  expect(await lastUse(0)).toBe("2027-03-01T12:00:00.000Z");
  expect(await lastUse(59)).toBe("2027-03-01T12:00:00.000Z");
  expect(await lastUse(2)).toBe("2027-03-01T12:01:01.000Z");
});

it("refuses a revoked key at once, and within a second if another process revoked it", async () => {
  const ctx = await testContext();
  const here = await createKey(ctx, { name: "Here" });
  const there = await createKey(ctx, { name: "There" });
  await rotateKey(ctx, { id: here.id });
  expect(await authenticateKey(ctx, here.token)).toBeDefined();
  await revokeKey(ctx, { id: here.id });
  expect(await authenticateKey(ctx, here.token)).toBeUndefined();
  await expect(revokeKey(ctx, { id: here.id })).rejects.toMatchObject({ code: "not_found" });
  await expect(rotateKey(ctx, { id: here.id })).rejects.toMatchObject({ code: "not_found" });

  expect(await authenticateKey(ctx, there.token)).toBeDefined();
  await ctx.prisma.apiKey.update({ where: { id: there.id }, data: { revokedAt: ctx.clock.now() } });
  ctx.clock.advance({ seconds: 1 });
  expect(await authenticateKey(ctx, there.token)).toBeUndefined();
  expect((await listKeys(ctx, {})).data).toEqual([]);
});

it("keeps each replaced token for its overlap, and none after a leak", async () => {
  const ctx = await testContext({ now: "2027-03-01T12:00:00Z" });
  const first = await createKey(ctx, { name: "Shop" });
  const { id } = first;
  const second = await rotateKey(ctx, { id, overlapSeconds: 60 });
  const third = await rotateKey(ctx, { id });
  const working = (...keys: { token: string }[]): Promise<boolean[]> =>
    Promise.all(keys.map(async ({ token }) => Boolean(await authenticateKey(ctx, token))));
  expect(await working(first, second, third)).toEqual([true, true, true]);
  ctx.clock.advance({ seconds: 60 });
  expect(await working(first, second, third)).toEqual([false, true, true]);
  expect((await listKeys(ctx, {})).data).toMatchObject([
    {
      prefix: third.prefix,
      retiring: [
        {
          prefix: second.prefix,
          expiresAt: "2027-03-02T12:00:00.000Z",
          lastUsedAt: "2027-03-01T12:01:00.000Z",
        },
      ],
    },
  ]);

  const racing = await Promise.all([1, 2].map(() => rotateKey(ctx, { id, overlapSeconds: 0 })));
  expect(await working(second, third)).toEqual([false, false]);
  expect((await working(...racing)).filter(Boolean)).toHaveLength(1);
});

it("lets nobody gain by a key what they may not do themselves", async () => {
  const ctx = await testContext();
  const owners = await createKey(ctx, { name: "Everything", scopes: [...rolePermissions.owner] });
  const limited = {
    ...ctx,
    actor: { ...ctx.actor, permissions: rolePermissions.developer, lanes: ["standard" as const] },
  };
  const plain = await createKey(limited, { name: "Plain" });
  expect(plain).toMatchObject({ scopes: ["notifications:send"], lanes: ["standard"] });
  const mine = await createKey(limited, { name: "Mine", scopes: [...rolePermissions.developer] });
  for (const attempt of [
    () => createKey(limited, { name: "More", scopes: ["team:write"] }),
    () => createKey(limited, { name: "More", lanes: ["critical"] }),
    () => updateKey(limited, { id: mine.id, scopes: ["team:write"] }),
    () => updateKey(limited, { id: mine.id, lanes: ["critical"] }),
    () => rotateKey(limited, { id: owners.id }),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: "forbidden" });
  }

  // Nor by repeating someone else's request, whose answer holds a token.
  const api = testApi(ctx);
  const repeat = { "idempotency-key": "set-up" };
  const make = (headers: object): ReturnType<typeof api> =>
    api("POST", "/api/v1/keys", { name: "Admin" }, { ...repeat, ...headers });
  await make({});
  expect((await make(bearer(mine))).status).toBe(422);
});

it("keeps a key to its lanes, on every path that sends", async () => {
  const { ctx, api, request, deliveries } = await openShop();
  await addPeople(ctx, "all", 1);
  const key = bearer(await api("POST", "/keys", { name: "Codes", scopes: permissions, lanes: ["critical"] }));
  const post = (path: string, body?: object): ReturnType<typeof request> =>
    request("POST", `/api/v1${path}`, body, key);
  const [otp, order] = [
    { template: "otp", to: "all-1", data: { code: "1" } },
    { template: "order", to: "all-1", cancelKey: "c" },
  ];
  const plan = { name: "News", template: "news", audience: { list: "all" } };
  const [draft, paused] = [await api("POST", "/campaigns", plan), await api("POST", "/campaigns", plan)];
  await api("POST", `/campaigns/${paused.id}/start`);
  await api("POST", `/campaigns/${paused.id}/pause`);
  await api("POST", "/notifications", { ...order, channels: ["email"] });
  await runUntilIdle(ctx);
  await ctx.db.query(sql`update belfry.deliveries set state = 'failed', failed_at = ${ctx.clock.now()}`);
  const { id } = (await deliveries())[0]!;

  const refused: [string, object?][] = [
    ["/notifications", order],
    ["/notifications", { ...otp, lane: "standard" }],
    ["/lists/all/send", { template: "news" }],
    ["/templates/order/test", { to: "all-1" }],
    [`/deliveries/${id}/resend`],
    [`/deliveries/${id}/replay`],
    [`/campaigns/${draft.id}/start`],
    [`/campaigns/${paused.id}/resume`],
    [`/campaigns/${paused.id}/cancel`],
    [`/campaigns/${paused.id}/winner`, { variant: "A" }],
    ["/operations/resume", { lane: "standard" }],
    ["/operations/pause", {}],
    ["/team/invitations", { email: "me@example.com", role: "developer" }],
  ];
  for (const [path, body] of refused) {
    expect((await post(path, body)).body.error, path).toMatchObject({
      code: "forbidden",
      message: expect.stringContaining("lane"),
    });
  }
  const pace = await request("PATCH", `/api/v1/campaigns/${paused.id}`, { ratePerSecond: 9 }, key);
  expect(pace.status).toBe(403);
  expect((await post("/dead-letters/replay", { ids: [id] })).body).toMatchObject({
    replayed: 0,
    refused: [{ count: 1 }],
  });
  expect((await post("/notifications/batch", { notifications: [order, otp] })).body.data).toMatchObject([
    { error: { code: "forbidden" } },
    { replayed: false },
  ]);
  await api("POST", "/notifications", order);
  expect((await post("/notifications/cancel", { cancelKey: "c" })).body).toEqual({ cancelled: 0 });
  expect((await post("/notifications", otp)).status).toBe(202);
  expect((await api("GET", "/campaigns")).data).toHaveLength(2);
});

it("answers 429 with Retry-After beyond a key's rate, and holds up no other key", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const key = await createKey(ctx, { name: "Slow", scopes: ["read"], ratePerSecond: 2 });
  const get = (): ReturnType<typeof api> => api("GET", "/api/v1/lists", undefined, bearer(key));
  const answers = [await get(), await get(), await get()];
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 429]);
  expect(answers[2]?.headers.get("retry-after")).toBe("1");
  expect((await api("PATCH", `/api/v1/keys/${key.id}`, { name: "Still slow" })).body.ratePerSecond).toBe(2);
  ctx.clock.advance({ seconds: 1 });
  expect((await get()).status).toBe(200);
});

it("shares one rate among processes, and asks the database about ten times a second at most", async () => {
  const ctx = await testContext();
  const processes = [ctx, anotherProcess(ctx), anotherProcess(ctx)];
  const asked = vi.spyOn(ctx.db, "query");
  let id = 0;

  const steps = fc.array(fc.integer({ min: 0, max: 150 }), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 120 }),
    steps,
    async (ratePerSecond, pauses) => {
      const key = { id: ++id, ratePerSecond };
      const flood = async (): Promise<number> => {
        const calls = processes.flatMap((process) =>
          Array.from({ length: ratePerSecond + 1 }, () =>
            admitRequest(process, key, key.id, () => "Too many."),
          ),
        );
        return (await Promise.allSettled(calls)).filter(({ status }) => status === "fulfilled").length;
      };
      asked.mockClear();
      let admitted = await flood();
      expect(admitted).toBe(ratePerSecond);
      for (const milliseconds of [...pauses, 100]) {
        ctx.clock.advance({ milliseconds });
        admitted += await flood();
      }
      const seconds = pauses.reduce((sum, pause) => sum + pause, 100) / 1000;
      expect(admitted).toBeLessThanOrEqual(ratePerSecond * (1 + seconds) + 1e-6);
      expect(admitted).toBeGreaterThan(ratePerSecond * (1 + seconds) - 1.001);
      expect(asked.mock.calls.length).toBeLessThanOrEqual(12 + seconds * 20);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 15 });
});
