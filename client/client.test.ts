import { Webhook } from "standardwebhooks";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createApi } from "#server/api/http/app.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import { exchangeOf } from "#server/api/openapi/testing.ts";
import { checkResponse } from "#server/testing.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { BelfryError, type Client, createClient, notify, verifyWebhook, WebhookError } from "./index.ts";

const order = {
  template: "order",
  to: { id: "u/1 ?", email: "ada@example.com" },
  data: { n: 7 },
  channels: ["email" as const],
};

afterEach(() => void vi.useRealTimers());

it("sends once though an answer is lost, pages, moves files and reads the sandbox", async () => {
  const { ctx } = await openShop();
  const api = createApi(ctx);
  let answersToLose = 1;
  const belfry = createClient({
    url: "https://belfry.test/",
    apiKey: (await createKey(ctx, { name: "Shop", scopes: [...ctx.actor.permissions] })).token,
    async fetch(url, init) {
      const response = await api.request(url, init);
      await checkResponse(exchangeOf(init.method!, url, response));
      if (answersToLose-- > 0) throw new TypeError("The connection was reset.");
      return response;
    },
  });

  const { id } = await belfry.send({ ...order, expiresAt: new Date("2028-01-01") });
  await belfry.upload("/imports", new Blob(["email\nbob@example.com\ncy@example.com\n"]), { list: "all" });
  await runUntilIdle(ctx);
  expect((await belfry.get("/notifications")).data).toMatchObject([{ id }]);
  expect((await belfry.sandbox.waitFor({ to: "ada@example.com" })).content?.subject).toBe("Order 7 shipped");
  await belfry.sandbox.clear({ to: order.to.id });
  await expect(belfry.sandbox.waitFor({ to: "ada@example.com", wait: 0 })).rejects.toThrow(
    "No message to ada@",
  );

  await belfry.put("/recipients/{id}", { id: order.to.id, name: "Ada" });
  const names = [];
  for await (const person of belfry.list("/recipients", { limit: 2 }))
    names.push(person.name ?? person.email);
  expect(names).toEqual(["cy@example.com", "bob@example.com", "Ada"]);
  expect(await (await belfry.download("/recipients.csv", { list: "all" })).text()).toContain(
    "bob@example.com",
  );

  expect(await belfry.sendBatch([order, { ...order, template: "nope" }])).toMatchObject([
    { replayed: false },
    { error: {} },
  ]);
  expect(await belfry.sendToList("all", { template: "news" })).toEqual({ campaignId: 1 });
  const refusal = await belfry.send({ ...order, template: "nope" }).catch((error) => error);
  expect(refusal).toBeInstanceOf(BelfryError);
  expect(refusal).toMatchObject({ status: 422, code: "invalid", details: [{ field: "template" }] });
  await expect(
    belfry.delete("/recipients/{id}/devices/{deviceId}", { id: "..", deviceId: "1" }),
  ).rejects.toThrow('"id"');
});

it("writes to the outbox within a pg or a Prisma transaction", async () => {
  const { ctx, api } = await openShop();
  const client = await ctx.pool.connect();
  for (const end of ["rollback", "commit"]) {
    await client.query("begin");
    await notify(client, { ...order, data: { n: `pg's ${end}` } }, { idempotencyKey: end });
    await client.query(end);
  }
  client.release();
  const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
  const sendAt = new Date("2027-03-02");
  await ctx.prisma.$transaction((tx) => notify(tx, { ...order, to: order.to.id, sendAt }, { traceparent }));
  const failing = ctx.prisma.$transaction(async (tx) => {
    await notify(tx, order);
    throw new Error("The order failed.");
  });
  await expect(failing).rejects.toThrow("The order failed.");

  await runUntilIdle(ctx);
  expect((await api("GET", "/notifications")).data).toMatchObject([
    { state: "created", sendAt: sendAt.toISOString(), traceId: "a".repeat(32) },
    { state: "dispatched", data: { n: "pg's commit" }, idempotencyKey: "commit", recipientId: order.to.id },
  ]);
});

describe("retries", () => {
  const refusal = (status: number, code: string, headers = {}): Response =>
    Response.json({ error: { code, message: code } }, { status, headers });

  /** Answers in turn, where "hang" never does. Gives the outcome, and each try's time and key. */
  async function play(
    answers: (Response | "hang")[],
    call: (belfry: Client) => Promise<unknown> = (belfry) => belfry.send(order),
  ): Promise<{ outcome: unknown; times: number[]; keys: unknown[] }> {
    vi.useFakeTimers({ now: 0 });
    const [times, keys]: [number[], unknown[]] = [[], []];
    const belfry = createClient({
      url: "https://belfry.test",
      apiKey: "key",
      async fetch(_url, { headers, signal }) {
        const answer = answers[times.push(Date.now()) - 1]!;
        keys.push(new Headers(headers).get("idempotency-key"));
        return answer === "hang"
          ? new Promise((_, reject) => signal!.addEventListener("abort", reject))
          : answer;
      },
    });
    const outcome = call(belfry).catch((error) => error);
    await vi.runAllTimersAsync();
    return { outcome: await outcome, times, keys };
  }

  it("waits as told, under one key, through whatever passes", async () => {
    const { outcome, times, keys } = await play([
      refusal(429, "rate_limited", { "retry-after": "7" }),
      "hang",
      new Response("<h1>Bad gateway</h1>", { status: 502 }),
      refusal(409, "idempotency_in_progress"),
      Response.json({ id: "n" }, { status: 202 }),
    ]);
    expect([outcome, times[1], new Set(keys).size]).toEqual([{ id: "n" }, 7000, 1]);
  });

  it("gives up with the key that makes a later try safe", async () => {
    const { outcome, keys } = await play(Array.from({ length: 9 }, () => refusal(503, "unavailable")));
    expect(keys).toHaveLength(6);
    expect(outcome).toMatchObject({ code: "unavailable", idempotencyKey: keys[0] });
  });

  it.each([
    ["conflict", () => refusal(409, "conflict")],
    ["rate_limited", () => refusal(429, "rate_limited", { "retry-after": "3600" })],
    ["no_answer", () => new Response("<h1>Sign in</h1>")],
    ["no_answer", () => Response.redirect("https://belfry.test/elsewhere", 301)],
  ])("fails at once with %s", async (code, answer) => {
    expect(await play([answer()])).toMatchObject({ outcome: { code }, times: [0] });
  });

  it("takes a thing that its own lost try deleted as deleted", async () => {
    const remove = (belfry: Client): Promise<void> => belfry.delete("/lists/{key}", { key: "all" });
    expect((await play(["hang", refusal(404, "not_found")], remove)).outcome).toBeUndefined();
    expect((await play([refusal(404, "not_found")], remove)).outcome).toMatchObject({ code: "not_found" });
  });

  it("stops when its caller aborts", async () => {
    const controller = new AbortController();
    const result = await play([refusal(429, "rate_limited", { "retry-after": "9" })], (belfry) => {
      setTimeout(() => controller.abort("enough"), 1000);
      return belfry.send(order, { signal: controller.signal });
    });
    expect([result.outcome, result.times, Date.now()]).toEqual(["enough", [0], 1000]);
  });
});

it("verifies what the reference library signs, and nothing else", async () => {
  const [secret, other] = ["one secret of some length", "another"].map((text) => `whsec_${btoa(text)}`) as [
    string,
    string,
  ];
  const body = JSON.stringify({ type: "delivery.sent", name: "Zoë 語" });
  const signed = (key: string, at = new Date()): Record<string, string> => ({
    "Webhook-Id": "msg_1",
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": `v1a,AAAA v1,!! ${new Webhook(key).sign("msg_1", at, body)}`,
  });
  expect(await verifyWebhook(secret, body, signed(secret))).toEqual(JSON.parse(body));
  expect(await verifyWebhook(secret, Buffer.from(body), new Headers(signed(secret)))).toEqual(
    JSON.parse(body),
  );
  for (const [text, headers] of [
    [`${body} `, signed(secret)],
    [body, signed(other)],
    [body, { ...signed(secret), "Webhook-Id": "msg_2" }],
    [body, signed(secret, new Date(Date.now() - 400_000))],
    [body, signed(secret, new Date(Date.now() + 400_000))],
    [body, {}],
  ] as const) {
    await expect(verifyWebhook(secret, text, headers)).rejects.toThrow(WebhookError);
  }
  await expect(verifyWebhook(secret, JSON.parse(body), signed(secret))).rejects.toThrow("raw body");
  await expect(verifyWebhook("", body, signed(secret))).rejects.toThrow("signing secret");
});
