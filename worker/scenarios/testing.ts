import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import type { Emulator, EmulatorOptions } from "#e2e/emulators/emulator.ts";
import { createApi } from "#server/api/http/app.ts";
import { sentenceFor } from "#server/insight/deliveries/sentences.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import type { DeliveryView } from "#server/ledger/deliveries/views.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import { started } from "#server/channels/testing.ts";
import { type TestApi, testApi, type TestResponse } from "#server/testing.ts";
import { listenInTest } from "#server/platform/network/testing.ts";
import { shareInFlight } from "../batches/in-flight.ts";
import { createSender } from "../pipeline/sender.ts";
import { runUntilIdle } from "../testing.ts";

type Body = TestResponse["body"];

/** A small workspace, driven through the REST API on the test's clock. */
export interface Shop {
  ctx: TestCtx;
  request: TestApi;
  /** Calls `/api/v1` + `path`, and fails unless the answer is 2xx. */
  api(method: string, path: string, body?: unknown): Promise<Body>;
  /** Starts an emulator and adds it as a provider, with no rate limit to speak of unless `fields` gives one. */
  provider<E extends Emulator>(
    key: string,
    start: (options: EmulatorOptions) => Promise<E>,
    fields?: object,
  ): Promise<E>;
  /** Sends "order" by email unless `fields` says otherwise, and returns the notification's id. */
  send(to: unknown, fields?: object): Promise<string>;
  /** As `send`, and then runs the worker until it has nothing left to do. */
  sendNow(to: unknown, fields?: object): Promise<string>;
  /** As `send`, to each of these `person`s at once. */
  sendAll(people: number[], fields?: object): Promise<string[]>;
  openAlerts(): Promise<Body[]>;
  /** Drafts a campaign of "news" by email to the list "all" unless `fields` says otherwise, and returns its id. */
  campaign(fields?: object): Promise<number>;
  /** The notification's delivery on a channel, in full. */
  delivery(notificationId: string, channel?: string): Promise<Body>;
  deliveries(query?: string): Promise<DeliveryView[]>;
  /** Checks the projection against the ledger and that each outcome has a sentence, and returns the count of each state that has any. */
  totals(): Promise<Record<string, number>>;
}

export function person(n: number | string): { id: string; email: string; phone: string } {
  const digits = typeof n === "number" ? n : 9999;
  return { id: `u_${n}`, email: `p${n}@example.com`, phone: `+1415555${String(digits).padStart(4, "0")}` };
}

function templateOf(category: string, text: string): object {
  const content = {
    email: { subject: text, html: `<p>Hi {{ recipient.name | default: 'there' }}. ${text}</p>` },
    sms: { body: text },
    push: { title: "Shop", body: text },
  };
  return { category, content: { en: content } };
}

export async function openShop(options?: Parameters<typeof testContext>[0]): Promise<Shop> {
  const ctx = await testContext(options);
  const request = testApi(ctx);
  const hooks = createApi(ctx);
  const api: Shop["api"] = async (method, path, body) => {
    const response = await request(method, `/api/v1${path}`, body);
    expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
    return response.body;
  };
  const send: Shop["send"] = async (to, fields) =>
    (await api("POST", "/notifications", { template: "order", channels: ["email"], to, ...fields })).id;
  await api(
    "PUT",
    "/templates/order",
    templateOf("transactional", "Order {{ data.n | default: 1 }} shipped"),
  );
  await api("PUT", "/templates/news", templateOf("marketing", "News"));
  await api("PUT", "/templates/otp", {
    ...templateOf("security", "Code {{ data.code }}"),
    expiresAfterSeconds: 600,
  });

  return {
    ctx,
    request,
    api,
    async provider(key, start, fields) {
      const webhookUrl = `${ctx.config.url}/hooks/${key}`;
      const emulator = await started(start({ webhookUrl, fetch: hooks.request, now: () => ctx.clock.now() }));
      await api("PUT", `/providers/${key}`, {
        ...emulator.providerBody(),
        ratePerSecond: 100_000,
        ...fields,
      });
      return emulator;
    },
    send,
    async sendNow(to, fields) {
      const id = await send(to, fields);
      await runUntilIdle(ctx);
      return id;
    },
    sendAll: (people, fields) => Promise.all(people.map((n) => send(person(n), fields))),
    openAlerts: async () => (await api("GET", "/alerts?state=open")).data,
    async campaign(fields) {
      const usual = { name: "News", template: "news", channels: ["email"], audience: { list: "all" } };
      return (await api("POST", "/campaigns", { ...usual, ...fields })).id;
    },
    async delivery(notificationId, channel = "email") {
      const { deliveries } = await api("GET", `/notifications/${notificationId}`);
      return api(
        "GET",
        `/deliveries/${(deliveries as DeliveryView[]).find((one) => one.channel === channel)?.id}`,
      );
    },
    deliveries: async (query = "") => (await api("GET", `/deliveries?limit=1000&${query}`)).data,
    async totals() {
      const read = async (statement: ReturnType<typeof sql>): Promise<Record<string, number>> =>
        Object.fromEntries(
          (await ctx.db.query<{ state: string; n: number }>(statement)).map((r) => [r.state, r.n]),
        );
      const ledger = await read(sql`select state, count(*) as n from belfry.deliveries group by 1`);
      const projection = sql`select state, sum(count) as n from belfry.delivery_counts group by 1 having sum(count) <> 0`;
      expect(await read(projection)).toEqual(ledger);
      const met = await ctx.db.query<Pick<DeliveryView, "state" | "reason">>(
        sql`select distinct state, reason from belfry.deliveries`,
      );
      expect(
        met.filter((one) => !sentenceFor(one)),
        "outcomes that have no sentence",
      ).toEqual([]);
      return ledger;
    },
  };
}

/** Points the shop's alerts at a loopback webhook, and returns what arrives there. */
export async function alertsOf(shop: Shop): Promise<Body[]> {
  const received: Body[] = [];
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      received.push(body);
      response.end();
    });
  });
  const webhookUrl = `http://127.0.0.1:${await listenInTest(server)}/`;
  await shop.api("PATCH", "/settings", { alerts: { webhookUrl } });
  return received;
}

export function range(count: number, first = 0): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** Makes one claim as this worker, and waits for its calls. */
export async function sendOnce(ctx: Ctx, workerId: string, { lane, step }: Stream): Promise<void> {
  const { signal } = new AbortController();
  const host = { leaseId: () => workerId, stopping: signal, abandon: signal, onRoom: () => {} };
  const sender = createSender(
    ctx,
    lane,
    shareInFlight(1, () => 0),
    host,
  );
  await sender
    .send(step)
    .finally(() => sender.idle())
    .finally(() => sender.close());
}
