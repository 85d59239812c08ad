import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { startGateway } from "#e2e/emulators/gateway.ts";
import { type Answer, startHttpCore } from "#e2e/emulators/http.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import type { Message, Outcome, Webhook } from "../adapter/adapter.ts";
import { parseConfig } from "../adapter/config.ts";
import { connectTo, sampleMessage, testNow } from "../testing.ts";
import { gatewayAdapter } from "./adapter.ts";
import type { GatewayConfig } from "./config.ts";
import { formTemplate, jsonTemplate, urlTemplate, type Values } from "./template.ts";
import { proofOf, readGatewayWebhook } from "./webhook.ts";

const basics = {
  channel: "sms",
  url: "https://gateway.example/send",
  body: { to: "{{ to }}", text: "{{ body }}" },
};

it("keeps any text as text, in JSON, in a form and in an address", () => {
  const awkward = fc.constantFrom('"', "\\", "&", "=", "+", "%20", "#", "?", "/", "\n", "{{ secret }}", "$&");
  const text = fc
    .array(fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 3 })))
    .map((parts) => parts.join(""));
  const json = jsonTemplate(
    String.raw`{"in": "say \"{{ body }}\"", "whole": {{body}}, "ttl": {{ ttl }}, "none": {{ url }}}`,
  );
  const form = formTemplate("from=+44 100%\n text={{ body }}&sign=a%26b\n");
  const address = urlTemplate("https://gateway.example/a-{{ body }}/b?text={{ body }}&last=1");
  const property = fc.property(text, (body) => {
    const values = { body, ttl: 60, secret: "hidden" } as Values;
    expect(JSON.parse(json(values))).toEqual({ in: `say "${body}"`, whole: body, ttl: 60, none: null });
    expect([...new URLSearchParams(form(values))]).toEqual([
      ["from", "+44 100%"],
      ["text", body],
      ["sign", "a&b"],
    ]);
    const url = new URL(address(values));
    expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", `a-${body}`, "b"]);
    expect([...url.searchParams]).toEqual([
      ["text", body],
      ["last", "1"],
    ]);
  });
  fc.assert(property, { seed: 9 });
});

it.each([
  [{ url: "https://{{ to }}.example/" }, "config.url"],
  [{ url: "https://user:password@gateway.example/" }, "config.url"],
  [{ body: '{"to": "{{ to }}", "text": "{{ message }}"}' }, "There is no {{ message }} here"],
  [{ body: "to={{ to }}" }, "This is not JSON"],
  [{ body: '{"text": "{{ body }}"}' }, "Say where {{ to }} goes"],
  [{ method: "GET" }, "A GET has no body"],
  [{ headers: "Bearer abc" }, "config.headers"],
  [{ headers: { "X-Text": "{{ body }}" } }, "config.headers"],
  [{ headers: "Content-Length: 1" }, "config.headers"],
  [{ url: "https://gateway.example/?key={{ secret }}" }, "config.secret"],
  [{ url: "https://gateway.example/?back={{ callbackUrl }}" }, "config.webhookSecret"],
  [{ acceptedWhen: "ok" }, "config.acceptedWhen"],
])("refuses %j", (change, complaint) => {
  expect(() => parseConfig(gatewayAdapter, { ...basics, ...change })).toThrow(complaint);
});

it("keeps its secrets while the address and the body stay as they are", () => {
  const stored = parseConfig(gatewayAdapter, { ...basics, headers: { Authorization: "Bearer abcdef" } });
  const headersAfter = (change: object): unknown =>
    parseConfig(gatewayAdapter, { ...basics, ...change }, stored).headers;
  expect(headersAfter({ messageIdPath: "id" })).toBe("Authorization: Bearer abcdef");
  expect(() => headersAfter({ url: "https://other.example/" })).toThrow("config.headers: Give it again");
  expect(() => headersAfter({ body: { to: "{{ to }}" } })).toThrow("config.headers: Give it again");
});

describe("a request", () => {
  async function exchange(
    config: object,
    answer: Answer,
    changes?: Partial<Message>,
  ): Promise<[Outcome | undefined, unknown]> {
    let seen: unknown;
    const core = await startHttpCore({}, ({ method, url, headers }, body) => {
      seen = { method, url, headers, body };
      return answer;
    });
    onTestFinished(() => core.shared.close());
    const { path = "/send", ...rest } = config as { path?: string };
    const connection = await connectTo({
      type: "http",
      config: { ...basics, url: core.baseUrl + path, ...rest },
    });
    return [await connection.sendOne({ ...sampleMessage("sms"), ...changes }), seen];
  }

  it("can be a GET, or a form with the delivery id in a header", async () => {
    const get = { method: "GET", body: null, path: "/send?to={{ to }}", messageIdPath: "$text" };
    expect(await exchange(get, { status: 200, text: "id-1\n" })).toMatchObject([
      { kind: "accepted", providerMessageId: "id-1" },
      { method: "GET", url: "/send?to=%2B447700900001", body: "" },
    ]);
    const form = { format: "form", body: "to={{ to }}", headers: "Idempotency-Key: {{ deliveryId }}" };
    expect((await exchange(form, { status: 204 }))[1]).toMatchObject({
      body: "to=%2B447700900001",
      headers: { "content-type": "application/x-www-form-urlencoded", "idempotency-key": "dlv_a_1" },
    });
  });

  it("is not made for a token that would change the path", async () => {
    const config = { channel: "push", path: "/devices/{{ to }}/send" };
    const result = await exchange(config, { status: 200 }, { to: ".." });
    expect(result).toMatchObject([{ kind: "rejected" }, undefined]);
  });

  const rules = {
    acceptedWhen: '$.messages[0].status == "0", OK*',
    deadAddressWhen: "messages.0.status = 6",
  };

  it.each([
    [200, 0, { kind: "accepted" }],
    [200, "ok: queued", { kind: "accepted" }],
    [200, "6", { kind: "dead_address" }],
    [200, "4", { kind: "misconfigured", scope: "recipient" }],
    [404, undefined, { kind: "misconfigured", scope: "recipient" }],
    [302, undefined, { kind: "misconfigured", scope: "provider" }],
    [504, undefined, { kind: "in_doubt" }],
  ])("is answered %i with the status %j", async (status, said, outcome) => {
    const [read] = await exchange(rules, { status, json: { messages: [{ status: said }] } });
    expect(read).toMatchObject(outcome);
  });

  it("keeps nothing that a gateway says of a message with secret variables", async () => {
    const [outcome] = await exchange({}, { status: 400, text: "Cannot send: Code 123456" }, { secret: true });
    expect(outcome).toEqual({ kind: "rejected", detail: "400" });
  });
});

describe("reports", () => {
  const webhookSecret = "a+secret+for+reports";

  function read(query: string, body: string, headers = {}, changes = {}): Webhook {
    const config = parseConfig(gatewayAdapter, { ...basics, webhookSecret, ...changes }) as GatewayConfig;
    const url = `https://belfry.test/hooks/a${query}`;
    const request = { url, headers: new Headers(headers), body: Buffer.from(body) };
    return readGatewayWebhook(config, request, testNow, "a");
  }

  it("need the secret, or the proof for their own delivery", () => {
    const body = JSON.stringify({ deliveryId: "other", status: "bounced" });
    const proof = proofOf(webhookSecret, "mine");
    for (const query of ["", "?secret=wrong", `?delivery=other&proof=${proof}`]) {
      expect(() => read(query, body)).toThrow("signature");
    }
    expect(() => read("?secret=", body, {}, { webhookSecret: null })).toThrow("signature");
    expect(read(`?delivery=mine&proof=${proof}`, body).events).toMatchObject([{ deliveryId: "mine" }]);
    expect(read(`?secret=${webhookSecret}`, body).events).toMatchObject([
      { deliveryId: "other", type: "bounced" },
    ]);
  });

  it("come as a form or as a list, in the gateway's own names, and carry replies", () => {
    const bearer = { authorization: `Bearer ${webhookSecret}` };
    expect(read("", "deliveryId=a&status=DELIVRD", bearer).events).toMatchObject([{ type: "delivered" }]);
    const list = JSON.stringify([
      { ref: "a", state: { name: "Undeliverable" }, from: "Shop", text: "Stop" },
      { ref: "b", state: { name: "pondering" } },
      { from: "447700900123", text: "STOP" },
    ]);
    expect(read("", list, bearer, { reportIdPath: "ref", reportStatusPath: "state.name" })).toMatchObject({
      events: [{ deliveryId: "a", type: "failed" }],
      replies: [{ from: "+447700900123", body: "STOP" }],
    });
  });

  it("settle a push to a gateway's own device through its callback address", async () => {
    const shop = await openShop();
    const gateway = await shop.provider("other", (options) => startGateway({ ...options, channel: "push" }));
    await shop.api("PUT", "/recipients/u_1", { email: person(1).email });
    await shop.api("POST", "/recipients/u_1/devices", { platform: "http", token: "topic-1" });
    const id = await shop.sendNow("u_1", { channels: ["push"] });
    expect((await gateway.report(gateway.received[0]!, "delivered")).status).toBe(200);
    expect(await shop.delivery(id, "push")).toMatchObject({ state: "delivered", address: "topic-1" });
  });
});
