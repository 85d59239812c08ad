import { expect, it } from "vitest";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";

const path = "/api/v1/notifications";
const order = { template: "order", channels: ["email"], to: person(1), data: { n: 1, by: "post" } };

it("gives every racing repeat the first answer, and refuses another body under the same key", async () => {
  const shop = await openShop();
  const key = { "idempotency-key": "order-1" };
  const answers = await Promise.all(range(12).map(() => shop.request("POST", path, order, key)));
  expect(new Set(answers.map(({ status, body }) => `${status} ${body.id}`)).size).toBe(1);
  expect(answers.filter(({ headers }) => headers.get("idempotent-replayed") === "true")).toHaveLength(11);

  await shop.api("PUT", "/recipients/u_1", { email: "moved@example.com" });
  const reordered = await shop.request("POST", path, { ...order, data: { by: "post", n: 1 } }, key);
  expect([reordered.status, reordered.body]).toEqual([202, answers[0]!.body]);
  expect((await shop.api("GET", "/recipients/u_1")).email).toBe("moved@example.com");
  const other = await shop.request("POST", path, { ...order, data: { n: 2 } }, key);
  expect([other.status, other.body.error.code]).toEqual([422, "idempotency_mismatch"]);

  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 1 });
});

it("lets a key be used again after its request was refused", async () => {
  const shop = await openShop();
  const send = (): ReturnType<typeof shop.request> =>
    shop.request("POST", path, { ...order, to: "u_1" }, { "idempotency-key": "k" });
  expect((await Promise.all([send(), send()])).map(({ status }) => status)).toEqual([422, 422]);
  await shop.api("PUT", "/recipients/u_1", person(1));
  expect((await send()).status).toBe(202);
});

it("names the field at fault, and accepts the sends that shared the commit", async () => {
  const shop = await openShop();
  const deep = range(40).reduce<object>((inner) => ({ inner }), {});
  const faults: [string, object][] = [
    ["template", { template: "nope" }],
    ["to", { to: "nobody" }],
    ["to.email", { to: { email: "not an address" } }],
    ["data.code", { template: "otp" }],
    ["channels", { channels: ["inApp"] }],
    ["sendAt", { sendAt: "2027-03-01T13:00:00" }],
    ["expiresAt", { sendAt: "2027-03-02T00:00:00Z", expiresAt: "2027-03-01T13:00:00Z" }],
    ["priority", { priority: "high" }],
    ["data.n", { data: { n: "a\0b" } }],
    ["data.inner", { data: deep }],
    ["data", { data: { n: "x".repeat(300_000) } }],
    ["email.headers.Bcc", { email: { headers: { Bcc: "x@example.com" } } }],
    ["email.headers.X-A", { email: { headers: { "X-A": "a\r\nBcc: x@example.com" } } }],
  ];
  const [good, ...bad] = await Promise.all(
    [{}, ...faults.map(([, fields]) => fields)].map((fields) =>
      shop.request("POST", path, { ...order, ...fields }),
    ),
  );
  expect(good!.status).toBe(202);
  expect(bad.map(({ status, body }) => [status, body.error.details[0].field])).toEqual(
    faults.map(([field]) => [422, field]),
  );
  expect((await shop.api("GET", "/notifications")).data).toHaveLength(1);
});

it("answers what is not a request at all in the same shape", async () => {
  const { request } = await openShop();
  const answers = await Promise.all([
    request("POST", path, order, { authorization: "Bearer wrong" }),
    request("POST", path, order, { authorization: "" }),
    request("POST", path, "{not json"),
    request("POST", path, `"${"x".repeat(17_000_000)}"`),
    request("POST", path, order, { "idempotency-key": "k".repeat(256) }),
    request("GET", `${path}/ntf_zzzzzzzzzzz`),
    request("GET", "/api/v1/deliveries?cursor=junk"),
    request("GET", "/api/v1/deliveries/%00"),
    request("GET", "/api/v1/nothing"),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 400, 413, 422, 404, 422, 422, 404]);
  for (const { body } of answers)
    expect(Object.keys(body.error)).toEqual(expect.arrayContaining(["code", "message", "requestId"]));
});

it("gives a batch a result for each item, once for each key", async () => {
  const shop = await openShop();
  const unstorable = { ...order, data: { n: "\0" } };
  const notifications = [order, { ...order, template: "nope" }, 7, { ...order, to: "u_1" }, unstorable];
  const send = (): ReturnType<typeof shop.request> =>
    shop.request("POST", `${path}/batch`, { notifications }, { "idempotency-key": "b" });
  const [first, racing] = await Promise.all([send(), send()]);
  const again = await send();
  expect(racing.body).toEqual(first.body);
  const [accepted, refused] = [{ id: expect.any(String) }, { error: { code: "invalid" } }];
  expect(first.body.data).toMatchObject([accepted, refused, refused, accepted, refused]);
  expect([again.body, again.headers.get("idempotent-replayed")]).toEqual([first.body, "true"]);

  // An item's own key holds across batches and single sends.
  const alone = await shop.request("POST", path, order, { "idempotency-key": "k" });
  const keyed = [
    { ...order, idempotencyKey: "k" },
    { ...order, to: "u_1", idempotencyKey: "k" },
    { ...order, idempotencyKey: "twin" },
    { ...order, idempotencyKey: "twin" },
  ];
  const { data } = await shop.api("POST", "/notifications/batch", { notifications: keyed });
  expect(data).toMatchObject([
    { ...alone.body, replayed: true },
    { error: { code: "idempotency_mismatch" } },
    { replayed: false },
    { id: data[2].id, replayed: true },
  ]);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 4 });
});

it("tells a repeated upload from a different one of the same length", async () => {
  const { request } = await openShop();
  const upload = (name: string): ReturnType<typeof request> =>
    request("POST", "/api/v1/imports?list=all", `email\n${name}@example.com\n`, {
      "content-type": "text/csv",
      "idempotency-key": "u",
    });
  const [first, again, other] = [await upload("ada"), await upload("ada"), await upload("bob")];
  expect([first.status, again.body, other.status]).toEqual([202, first.body, 422]);
});

it("pages through deliveries across days, and finds them however a person is named", async () => {
  const shop = await openShop();
  for (const n of range(5)) {
    await shop.send({ ...person(n), name: `Name${n} 100%` });
    shop.ctx.clock.advance({ hours: 10 });
    await runUntilIdle(shop.ctx);
  }
  const seen: string[] = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await shop.api("GET", `/deliveries?limit=2${cursor && `&cursor=${cursor}`}`);
    seen.push(...page.data.map((delivery: { recipientId: string }) => delivery.recipientId));
    cursor = page.nextCursor;
  }
  expect(seen).toEqual(["u_4", "u_3", "u_2", "u_1", "u_0"]);
  for (const q of ["u_3", " P3@Example.com", "+1 (415) 555-0003", "name3 100%"]) {
    expect(await shop.deliveries(`q=${encodeURIComponent(q)}&state=sent,delivered`)).toMatchObject([
      { recipientId: "u_3" },
    ]);
  }
  expect(await shop.deliveries("q=_%25")).toEqual([]);
});
