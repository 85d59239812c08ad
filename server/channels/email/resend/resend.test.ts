import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Resend } from "resend";
import { describe, expect, it } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runFor } from "#worker/testing.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import type { Message, WebhookRequest } from "../../adapter/adapter.ts";
import { connected, connectTo, sampleMessage, started, testNow } from "../../testing.ts";
import { outcomesOf } from "./answers.ts";
import { readResendWebhook } from "./webhook.ts";

const batchOf = (count: number): Message[] =>
  Array.from({ length: count }, (_, n) => sampleMessage("email", n));

it("sends a hundred in one request, and a refused member shifts nobody's id", async () => {
  const [resend, connection] = await connected(startResend({ announcedRate: 10 }));
  resend.behave({ action: "rejectMessage", to: /^person(0|41)@/ });
  const { outcomes, announcedRate } = await connection.send(batchOf(100), "key");
  const ids = new Map(resend.received.map(({ to, id }) => [to, id]));
  expect([resend.requests.length, ids.size, announcedRate]).toEqual([1, 98, 10]);
  expect(outcomes).toMatchObject(
    batchOf(100).map(({ to }) => (ids.has(to) ? { providerMessageId: ids.get(to) } : { kind: "rejected" })),
  );
});

it("fails only the member for whom a whole batch was refused", async () => {
  const shop = await openShop();
  const resend = await shop.provider("resend", startResend);
  resend.behave({ action: "refuseRecipient", to: person(3).email });
  await shop.sendAll(range(6));
  await runFor(shop.ctx, { seconds: 3 }, { chores: 1 });
  expect(resend.requests[0]).toHaveLength(6);
  expect(await shop.totals()).toEqual({ sent: 5, queued: 1 });
  // The refusal is held until a later success shows that it is not an outage.
  await shop.send(person(6));
  await runFor(shop.ctx, { minutes: 2 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 6, failed: 1 });
});

it.each([1, 3])(
  "repeats a request of %i that is in doubt, from another process, and it arrives once",
  async (count) => {
    const resend = await started(startResend());
    resend.behave({ action: "acceptThenDrop", times: 1 });
    const first = await (await connectTo(resend.providerBody())).send(batchOf(count), "key");
    const later = await connectTo(resend.providerBody(), { now: () => new Date("2027-03-01T18:00:00Z") });
    const second = await later.send(batchOf(count), "key");
    expect(first.outcomes).toMatchObject(batchOf(count).map(() => ({ kind: "in_doubt" })));
    expect(second.outcomes).toEqual(
      resend.received.map(({ id }) => ({ kind: "accepted", providerMessageId: id })),
    );
    expect(resend.received).toHaveLength(count);
  },
);

it("passes on copies, headers and attachments, each on one line", async () => {
  const resend = await started(startResend());
  const envelope = {
    from: "Smith, Jones & Co <orders@shop.example>",
    replyTo: "help@shop.example",
    cc: ["cc@example.com"],
    bcc: [],
    headers: { "X-Note": "a\r\nBcc: spy@example.com" },
    attachments: [{ filename: "a.txt", content: "aGk=", contentType: "text/plain" }],
  };
  await (await connectTo(resend.providerBody())).sendOne(sampleMessage("email", 1, { envelope }));
  expect(JSON.parse(resend.received[0]?.raw ?? "")).toMatchObject({
    from: '"Smith, Jones & Co" <orders@shop.example>',
    reply_to: "help@shop.example",
    cc: ["cc@example.com"],
    headers: { "X-Note": "a Bcc: spy@example.com" },
    attachments: [{ filename: "a.txt", content: "aGk=", content_type: "text/plain" }],
  });
});

it.each([
  [429, "daily_quota_exceeded", { kind: "throttled", quota: true, afterMs: 3_600_000 }],
  [409, "concurrent_idempotent_requests", { kind: "in_doubt" }],
  [409, "invalid_idempotent_request", { kind: "rejected" }],
  [401, "restricted_api_key", { kind: "misconfigured", scope: "provider" }],
  [422, "invalid_from_address", { kind: "misconfigured" }],
  [422, "invalid_attachment", { kind: "rejected" }],
  [503, undefined, { kind: "transient" }],
  [502, undefined, { kind: "in_doubt" }],
  [504, undefined, { kind: "in_doubt" }],
  [301, undefined, { kind: "misconfigured" }],
  [200, undefined, { kind: "in_doubt" }],
])("reads %i %s", (status, name, outcome) => {
  const json = name && { name, message: "Words." };
  expect(outcomesOf({ status, headers: {}, text: "", json }, 1)).toMatchObject([outcome]);
});

describe("webhooks", () => {
  async function signed(
    payload: unknown,
    now = testNow,
  ): Promise<{ secret: string; request: WebhookRequest }> {
    let request!: WebhookRequest;
    const fetch = (url: string, init: RequestInit): Response => {
      request = { url, headers: new Headers(init.headers), body: Buffer.from(init.body as string) };
      return new Response();
    };
    const resend = await started(
      startResend({ webhookUrl: "https://belfry.test/hooks/r", now: () => now, fetch }),
    );
    await resend.sendEvent("msg_1", payload);
    return { secret: resend.providerBody().config.webhookSecret as string, request };
  }

  async function typeOf(payload: unknown): Promise<string | undefined> {
    const { secret, request } = await signed(payload);
    return readResendWebhook(secret, request, testNow).events[0]?.type;
  }

  const event = (type: string, data: object): unknown => ({
    type,
    created_at: testNow.toISOString(),
    data: { email_id: "e1", tags: { delivery_id: "dlv_a_1" }, ...data },
  });

  it("are signed by the emulator as Resend's own library expects", async () => {
    const { secret, request } = await signed({ type: "email.sent" }, new Date());
    const [id = "", timestamp = "", signature = ""] = ["id", "timestamp", "signature"].map(
      (name) => request.headers.get(`svix-${name}`) ?? "",
    );
    const checked = new Resend("re_unused", { baseUrl: "http://127.0.0.1:1" }).webhooks.verify({
      payload: request.body.toString(),
      headers: { id, timestamp, signature },
      webhookSecret: secret,
    });
    expect(checked).toEqual({ type: "email.sent" });
  });

  it("accept any one good signature, within five minutes either way", async () => {
    const { secret, request } = await signed(event("email.delivered", {}));
    request.headers.set("svix-signature", `v1,b2xk ${request.headers.get("svix-signature")}`);
    const readAt = (seconds: number) => () =>
      readResendWebhook(secret, request, new Date(testNow.getTime() + seconds * 1000));
    expect(readAt(300)().events).toMatchObject([{ key: "msg_1", deliveryId: "dlv_a_1", at: testNow }]);
    expect(readAt(301)).toThrow("signature");
    expect(readAt(-301)).toThrow("signature");
    expect(() => readResendWebhook(undefined, request, testNow)).toThrow("signature");
  });

  it.each([
    ["Permanent", ["smtp; 550 5.1.1 user unknown"], "bounced"],
    ["Permanent", [null], "bounced"],
    ["Permanent", ["smtp; 550 5.7.1 blocked by policy"], "failed"],
    ["Permanent", ["smtp; 552 5.2.2 mailbox full"], "failed"],
    ["Transient", ["smtp; 550 5.1.1 user unknown"], "failed"],
    ["Undetermined", [], "failed"],
  ])("read a %s bounce with %j as %s", async (type, diagnosticCode, meaning) => {
    expect(await typeOf(event("email.bounced", { bounce: { type, diagnosticCode } }))).toBe(meaning);
  });

  it.each([
    [undefined, "bounced"],
    [null, "bounced"],
    ["previous_bounce", "bounced"],
    ["previous_complaint", "failed"],
  ])("read a suppression for the reason %s as %s", async (reason, meaning) => {
    const message = "Resend has suppressed sending to this address";
    const suppressed = { type: "OnAccountSuppressionList", message, reason, diagnosticCode: [message] };
    expect(await typeOf(event("email.suppressed", { suppressed }))).toBe(meaning);
  });

  const sample = join(packageRoot, "../shared/samples/webhooks-resend/email-webhooks.openapi.json");

  it.skipIf(!existsSync(sample))("understand every event in Resend's published schema", async () => {
    const { schemas } = (JSON.parse(readFileSync(sample, "utf8")) as { components: { schemas: Schemas } })
      .components;
    const names = Object.keys(schemas).filter((name) => /^Email\w+Event$/.test(name));
    const meanings = await Promise.all(
      names.map(async (name) => {
        const payload = exampleOf(schemas, schemas[name] ?? {}) as { type: string };
        return [payload.type, await typeOf(payload)];
      }),
    );
    expect(Object.fromEntries(meanings)).toEqual({
      "email.sent": "accepted",
      "email.delivered": "delivered",
      "email.delivery_delayed": "delayed",
      "email.bounced": "bounced",
      "email.complained": "complained",
      "email.opened": "opened",
      "email.clicked": "clicked",
      "email.failed": "failed",
      "email.suppressed": "failed",
      "email.scheduled": undefined,
      "email.received": undefined,
    });
  });
});

type Schemas = Record<string, Record<string, unknown>>;

/** A value with every property of the schema, taking the last of each choice. */
function exampleOf(schemas: Schemas, schema: Record<string, unknown>): unknown {
  const inner = (one: unknown): unknown => exampleOf(schemas, isRecord(one) ? one : {});
  if (typeof schema.$ref === "string") return inner(schemas[schema.$ref.split("/").at(-1) ?? ""]);
  if (Array.isArray(schema.allOf)) return Object.assign({}, ...schema.allOf.map(inner));
  if (Array.isArray(schema.enum)) return schema.enum.at(-1);
  if (schema.type === "array") return [inner(schema.items)];
  if (schema.additionalProperties) return { delivery_id: "dlv_a_1" };
  if (!isRecord(schema.properties)) return schema.const ?? schema.example ?? "text";
  return Object.fromEntries(Object.entries(schema.properties).map(([name, one]) => [name, inner(one)]));
}
