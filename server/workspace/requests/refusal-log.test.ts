import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import { noteRefusal, shares, writeRefusals } from "./refusal-log.ts";
import { deleteExpiredRows } from "#server/insight/privacy/retention.ts";

const sends = "/api/v1/notifications";

it("keeps refused calls without their data, and finds them by request and by recipient", async () => {
  const { ctx, api, request } = await openShop();
  const find = async (q: string): Promise<object[]> =>
    (await api("GET", `/refused-calls?${new URLSearchParams({ q })}`)).data;
  await api("PUT", "/recipients/u_1", { email: "p1@example.com", name: "Grace" });

  const data = { code: "s3cret-481516", nested: [{ link: "s3cret-link" }] };
  const { body } = await request("POST", sends, { template: "otpp", to: "u_1", data });
  const batch = await api("POST", "/notifications/batch", {
    notifications: [
      { template: "order", to: person(2) },
      { template: "otp", to: { email: " P1@example.com" }, data: { other: "s3cret" } },
      { template: "order", to: "u\u0000\uD800" },
    ],
  });
  const strangers = { template: "s3cret-code", to: "u_9", data: { a: 1 }, lane: "x" };
  await request("POST", sends, strangers, { authorization: "Bearer s3cret-key" });
  await request("POST", "/api/v1/templates/order/preview", {
    to: "quoted-back",
    data: { to: "quoted-back" },
  });
  await request("GET", "/api/v1/notificatons/s3cret_1?token=s3cret");
  await request("DELETE", "/api/v1/recipients/u_1/devices/77");
  await api("PUT", "/recipients/u_8", {});
  await request("DELETE", `/api/v1/recipients/u_8/devices/${"s3cret".repeat(10)}`);
  for (const phone of ["07911 654321", "+44 7911 777888"])
    await request("POST", sends, { template: "otpp", to: { phone } });
  await writeRefusals(ctx);

  expect(await find("u_8")).toMatchObject([{ message: `There is no device "${secretMask}".` }]);
  for (const q of ["+447911654321", "07911-654321", "07911 777888", "0044 7911 777888"])
    expect(await find(q), q).toHaveLength(1);
  await api("PATCH", "/settings", { defaultCountry: "GB" });
  await request("POST", sends, { template: "otpp", to: { phone: "07911 000111" } });
  await writeRefusals(ctx);
  expect(await find("7911000111")).toMatchObject([{ recipient: "+447911000111" }]);
  expect(await find(body.error.requestId)).toMatchObject([
    { route: sends, status: 422, template: "otpp", recipient: "u_1", message: body.error.message },
  ]);
  expect(await find(batch.data[1].error.requestId)).toMatchObject([{ item: 1, recipient: "p1@example.com" }]);
  expect(await find("quoted-back")).toMatchObject([{ message: expect.stringContaining(secretMask) }]);
  expect(await find("grace")).toHaveLength(3);
  expect((await api("GET", "/refused-calls?kind=anonymous")).data).toMatchObject([
    { route: "/api/v1/notificatons/…", status: 404 },
    { status: 401, caller: null, recipient: null },
  ]);
  const stored = await ctx.db.query<{ row: string }>(sql`select c::text as row from belfry.refused_calls c`);
  expect(stored.filter(({ row }) => row.includes("s3cret")).map(({ row }) => row)).toEqual([]);

  await api("DELETE", "/recipients/u_1");
  expect([...(await find("u_1")), ...(await find("p1@example.com"))]).toEqual([]);
  ctx.clock.advance({ days: 7, seconds: 1 });
  await deleteExpiredRows(ctx);
  expect(await find("")).toEqual([]);
});

it("masks no part of a reason that merely looks like one of the send's values", async () => {
  const { ctx, api, request } = await openShop();
  const data = {
    kind: "order",
    status: "shipped",
    state: "published",
    about: "code",
    what: "template",
    by: "email",
  };
  const key = "a-template-with-a-name-of-more-than-forty-letters";
  const answers = [
    await request("POST", sends, { template: "order-shipped", to: "u_1", data }),
    await request("POST", sends, { template: "otp", to: person(1), data }),
    await request("POST", sends, { template: "order", to: { email: "x" }, data }),
    await request("GET", `/api/v1/templates/${key}`),
  ];
  await writeRefusals(ctx);
  for (const { requestId, message } of answers.map(({ body }) => body.error))
    expect((await api("GET", `/refused-calls?q=${requestId}`)).data).toMatchObject([{ message }]);
});

it("stays small under a flood, and lets no kind of call push out another", async () => {
  const { ctx, api, request } = await openShop();
  await request("POST", sends, { template: "order", to: "u_1" });
  const { kept, perWrite } = shares.anonymous;
  const error = { status: 401, code: "unauthorized", message: "No key." };
  const refusal = { method: "GET", route: "/api/v1/lists", error, caller: undefined, body: {} };
  for (let write = 0; write < kept / perWrite + 2; write++) {
    for (let call = 0; call < perWrite + 90; call++)
      noteRefusal(ctx, { requestId: randomUUID(), ...refusal });
    await writeRefusals(ctx);
  }
  const { data } = await api("GET", "/refused-calls?limit=1000");
  expect(data).toHaveLength(kept + 1);
  expect(data[0].leftOut).toBe(90);
  expect(data.at(-1).recipient).toBe("u_1");
});
