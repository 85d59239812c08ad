import fc from "fast-check";
import { Webhook } from "standardwebhooks";
import { expect, it, onTestFinished, vi } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { verifyWebhook } from "#client/index.ts";
import { sql } from "#server/platform/db/sql.ts";
import { recordConsent } from "#server/audience/consent/history.ts";
import { dispatchEnded, downAfter, startDispatch } from "./dispatch.ts";
import { type Payload, payloadSchema } from "./payload.ts";
import { type Receiver, startReceiver } from "./testing.ts";
import { webhookTroubles } from "../alerts/troubles.ts";
import { deleteExpiredRows } from "../privacy/retention.ts";

/** Verifiers compare a request's time with the real one. */
const open = (config = {}): Promise<Shop> => openShop({ now: new Date().toISOString(), config });

async function subscribe(shop: Shop, key: string, fields = {}): Promise<Receiver & { secret: string }> {
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const { secret } = await shop.api("PUT", `/webhooks/${key}`, { url: receiver.url, ...fields });
  return Object.assign(receiver, { secret });
}

async function dispatch({ ctx }: Shop, afterSeconds = 0): Promise<void> {
  await dispatchEnded(ctx);
  ctx.clock.advance({ seconds: afterSeconds });
  await startDispatch(ctx);
  await dispatchEnded(ctx);
}

function cause({ ctx }: Shop, count: number, first = 0): Promise<void> {
  const changes = range(count, first).map((value) => ({ setting: "maxPerWeek" as const, value }));
  return recordConsent(ctx, ctx.db, changes, "api");
}

const typesAt = ({ received }: Receiver): string[] => received.map(({ payload }) => payload.type).toSorted();

it("tells each endpoint once of what it asked for, signed, and with no secret variable", async () => {
  const shop = await open();
  const resend = await shop.provider("email", startResend);
  const all = await subscribe(shop, "all");
  const bounces = await subscribe(shop, "some", { events: ["delivery.bounced"] });
  const id = await shop.send(person(1), { template: "otp", data: { code: "481516" } });
  await shop.send({ id: "nowhere" });
  await runUntilIdle(shop.ctx);
  const delivery = await shop.delivery(id);
  for (const type of ["delivered", "delivered", "opened", "opened", "bounced"] as const)
    await resend.report(resend.received[0]!, type);
  await shop.api("PATCH", "/recipients/u_1/preferences", { channels: { sms: false } });
  await shop.api("DELETE", "/suppressions?address=p1@example.com");
  await dispatch(shop);

  expect(typesAt(bounces)).toEqual(["delivery.bounced"]);
  expect(typesAt(all)).toEqual([
    "consent.changed",
    "delivery.bounced",
    "delivery.delivered",
    "delivery.opened",
    "delivery.sent",
    "delivery.suppressed",
    "suppression.added",
    "suppression.lifted",
  ]);
  for (const { headers, body, payload } of all.received) {
    expect(new Webhook(all.secret).verify(body, headers as Record<string, string>)).toEqual(
      payloadSchema.parse(payload),
    );
    expect((await verifyWebhook(all.secret, body, headers)) satisfies Payload).toEqual(payload);
    expect(body).not.toContain("481516");
  }
  const dataOf = (type: string): unknown =>
    all.received.find(({ payload }) => payload.type === type)?.payload.data;
  expect(dataOf("delivery.sent")).toMatchObject({
    id: delivery.id,
    notificationId: id,
    recipientId: "u_1",
    template: "otp",
    provider: "email",
    address: "p1@example.com",
    state: "sent",
    traceId: delivery.traceId,
  });
  expect(dataOf("consent.changed")).toMatchObject({
    recipientId: "u_1",
    setting: "channel",
    channel: "sms",
    value: false,
  });
  expect(dataOf("suppression.added")).toMatchObject({ email: "p1@example.com", key: "hard_bounce" });
});

it("retries for three days under one id, alerts, gives up, and replays", async () => {
  const shop = await open();
  const receiver = await subscribe(shop, "shop");
  receiver.answer = () => 302;
  await cause(shop, 1);
  await dispatch(shop);
  await dispatch(shop, 4);
  expect(receiver.received).toHaveLength(1);
  expect(await webhookTroubles(shop.ctx)).toEqual([]);
  for (let round = 0; round < 12; round++) await dispatch(shop, 27 * 3600);

  expect(new Set(receiver.received.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  const [event] = (await shop.api("GET", "/webhooks/shop/events?state=failed")).data;
  expect(event.attempts.map(({ failure }: { failure: string }) => failure)).toEqual(
    range(11).map(() => "It answered 302."),
  );
  expect(await webhookTroubles(shop.ctx)).toMatchObject([{ message: expect.stringContaining("302") }]);

  receiver.answer = () => 200;
  expect(await shop.api("POST", "/webhooks/shop/replay")).toEqual({ count: 1 });
  await dispatch(shop);
  expect(await shop.api("POST", "/webhooks/shop/replay")).toEqual({ count: 0 });
  await shop.api("POST", "/webhooks/shop/replay", { id: event.payload.id });
  await dispatch(shop);
  expect(receiver.received.slice(11).map(({ payload }) => payload)).toEqual([event.payload, event.payload]);
  expect(await webhookTroubles(shop.ctx)).toEqual([]);

  await deleteExpiredRows(shop.ctx);
  expect((await shop.api("GET", "/webhooks/shop/events?state=delivered")).data).toHaveLength(1);
  shop.ctx.clock.advance({ days: 1 });
  await deleteExpiredRows(shop.ctx);
  expect((await shop.api("GET", "/webhooks/shop/events")).data).toEqual([]);
});

it("lets a hung endpoint delay neither another endpoint nor a send, and then only probes it", async () => {
  const shop = await open();
  const [hung, well] = [await subscribe(shop, "hung"), await subscribe(shop, "well")];
  let release = (_status: number): void => {};
  const held = new Promise<number>((resolve) => (release = resolve));
  hung.answer = () => held;
  await cause(shop, 200);
  const id = await shop.send(person(1));
  await runUntilIdle(shop.ctx);
  await vi.waitFor(async () => {
    await startDispatch(shop.ctx);
    expect(well.received).toHaveLength(201);
  }, 9000);
  expect((await shop.delivery(id)).state).toBe("sent");

  release(500);
  await dispatch(shop);
  const asked = hung.received.length;
  expect(asked).toBeGreaterThanOrEqual(downAfter);
  for (let round = 0; round < 3; round++) await dispatch(shop, 31);
  expect(hung.received).toHaveLength(asked + 3);

  hung.answer = () => 200;
  await dispatch(shop, 31);
  expect(new Set(hung.received.slice(asked + 3).map(({ payload }) => payload.id)).size).toBe(201);
});

it("delivers every event through any run of failures, pauses and crashes", async () => {
  const shop = await open();
  const receiver = await subscribe(shop, "shop");
  const taken: unknown[] = [];
  let made = 0;
  const steps = fc.record({
    count: fc.nat(9),
    status: fc.constantFrom(200, 500),
    paused: fc.boolean(),
    crash: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(steps, { maxLength: 4 }), async (plan) => {
      const end = { count: 0, status: 200, paused: false, crash: false };
      for (const { count, status, paused, crash } of [...plan, end, end]) {
        receiver.answer = ({ data }) => {
          if (status === 200 && "value" in data) taken.push(data.value);
          return status;
        };
        await shop.api("PUT", "/webhooks/shop", { url: receiver.url, paused });
        await cause(shop, count, made);
        made += count;
        // What a worker leaves behind when it dies just after its claim.
        const claimedUntil = new Date(shop.ctx.clock.now().getTime() + 3620_000);
        const claim = sql`update belfry.webhook_events set due_at = ${claimedUntil} where due_at is not null`;
        if (crash) await shop.ctx.db.query(claim);
        await dispatch(shop, 3600);
      }
      expect(taken.toSorted((a, b) => Number(a) - Number(b))).toEqual(range(made));
    }),
    { seed: 8, numRuns: 8 },
  );
  expect(made).toBeGreaterThan(20);
});

it("signs with both secrets for a day after a rotation", async () => {
  const shop = await open();
  const receiver = await subscribe(shop, "shop");
  const { secret } = await shop.api("POST", "/webhooks/shop/rotate");
  expect(await shop.api("POST", "/webhooks/shop/test")).toEqual({ failure: null });
  const { body, headers } = receiver.received[0]!;
  for (const known of [secret, receiver.secret])
    expect(await verifyWebhook(known, body, headers)).toMatchObject({ type: "webhook.test" });
  shop.ctx.clock.advance({ hours: 25 });
  await shop.api("POST", "/webhooks/shop/test");
  expect(receiver.received[1]?.headers["webhook-signature"]).not.toContain(" ");
  expect(JSON.stringify(await shop.api("GET", "/audit"))).not.toMatch(/whsec_|hooks\/belfry/);
});

it("gives each secret its whole day, however often and at once it is rotated again", async () => {
  const shop = await open();
  const receiver = await subscribe(shop, "shop");
  const rotate = async (): Promise<string> => (await shop.api("POST", "/webhooks/shop/rotate")).secret;
  const secrets = [receiver.secret, await rotate(), ...(await Promise.all([rotate(), rotate()]))];
  await shop.api("POST", "/webhooks/shop/test");
  const { body, headers } = receiver.received[0]!;
  for (const known of secrets)
    expect(await verifyWebhook(known, body, headers)).toMatchObject({ type: "webhook.test" });
});

it("lists under failed the events that a replay of the failed would send", async () => {
  const shop = await open();
  (await subscribe(shop, "shop")).close();
  await cause(shop, 2);
  await dispatch(shop);
  const { data } = await shop.api("GET", "/webhooks/shop/events?state=failed");
  expect(data).toMatchObject(range(2).map(() => ({ nextAttemptAt: expect.any(String) })));
  expect(await shop.api("POST", "/webhooks/shop/replay")).toEqual({ count: 2 });
});

it("keeps out of private networks unless the operator allows them", async () => {
  const allowedNetworks = ["127.0.0.1"];
  const shop = await open({ allowedNetworks });
  const receiver = await subscribe(shop, "shop");
  allowedNetworks.pop();
  const refused = await shop.request("PUT", "/api/v1/webhooks/other", { url: receiver.url });
  expect(refused).toMatchObject({
    status: 422,
    body: { error: { message: expect.stringContaining("private network") } },
  });
  expect((await shop.api("POST", "/webhooks/shop/test")).failure).toContain("private network");
  expect(receiver.received).toEqual([]);
});
