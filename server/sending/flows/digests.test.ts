import fc from "fast-check";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person, range, sendOnce, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle, testWorker } from "#worker/testing.ts";
import { addPeople } from "../campaigns/testing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runTimer } from "#server/platform/runtime/timer.ts";
import { digestTimer } from "./close.ts";
import { maxDigestItems } from "#server/content/definition/timing.ts";

const list = "{{ digest.count }}:{% for item in digest.items %} {{ item.n }}{% endfor %}";

function comments(body = list, more: object = {}): object {
  const content = {
    en: { sms: { body }, email: { subject: "Comments", html: `<p>${body}</p>`, text: body } },
  };
  return { category: "transactional", digest: { windowSeconds: 60, key: "post" }, content, ...more };
}

type DigestShop = Omit<Shop, "send"> & { send(to: number, data: object, more?: object): Promise<string> };

async function digestShop(definition = comments()): Promise<DigestShop> {
  const shop = await openShop();
  await shop.api("PUT", "/templates/comments", definition);
  const send: DigestShop["send"] = (to, data, more) =>
    shop.send(person(to), { template: "comments", channels: ["sms"], data, ...more });
  return { ...shop, send };
}

/** What the sandbox got since the last look, in alphabetical order. */
async function texts({ api }: Pick<Shop, "api">): Promise<string[]> {
  const { data } = await api("GET", "/sandbox/messages?limit=1000");
  await api("DELETE", "/sandbox/messages");
  return data
    .map(({ content }: { content: { body?: string; text?: string } }) => content.body ?? content.text)
    .toSorted();
}

it("makes one message of each person's and key's sends, and tells every send what became of it", async () => {
  const shop = await digestShop();
  const first = await shop.send(1, { n: 1, post: 7 });
  await runFor(shop.ctx, { seconds: 30 }, { chores: 1 });
  await shop.send(1, { n: 2, post: "7" });
  await shop.send(1, { n: 3, post: 8 });
  await shop.send(2, { n: 4, post: 7 });
  await runUntilIdle(shop.ctx);
  expect(await shop.api("GET", `/notifications/${first}`)).toMatchObject({
    state: "created",
    digestClosesAt: "2027-03-01T12:01:00.000Z",
    deliveries: [],
  });

  await runFor(shop.ctx, { seconds: 30 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["2: 1 2"]);
  await shop.send(1, { n: 5, post: 7 });
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["1: 3", "1: 4", "1: 5"]);

  const merged = await shop.api("GET", `/notifications/${first}`);
  expect(merged).toMatchObject({
    state: "dispatched",
    digestClosesAt: null,
    deliveries: [{ state: "sent" }],
  });
  expect(await shop.api("GET", `/notifications/${merged.digestId}`)).toMatchObject({ digestCount: 2 });
  expect(await shop.totals()).toEqual({ sent: 4 });
  const [slowest] = await shop.ctx.db.query(sql`select max(latency_ms) as ms from belfry.deliveries`);
  expect(slowest).toEqual({ ms: 0 });

  await shop.api("PUT", "/templates/comments", comments("Only {{ data.n }}", { digest: undefined }));
  const delivery = await shop.delivery(first, "sms");
  expect(delivery.content).toEqual({ body: "2: 1 2" });
  expect(delivery.timeline.slice(0, 2)).toMatchObject([
    { title: "The first send opened a digest", at: "2027-03-01T12:00:00.000Z" },
    { title: "The digest closed with 2 sends" },
  ]);
  await shop.api("POST", `/deliveries/${delivery.id}/resend`);
  await runUntilIdle(shop.ctx);
  expect(await texts(shop)).toEqual(["2: 1 2"]);
});

it("honours what each send asked for", async () => {
  const shop = await digestShop();
  const at = (seconds: number): string =>
    new Date(shop.ctx.clock.now().getTime() + seconds * 1000).toISOString();
  await shop.send(1, { n: 1 }, { cancelKey: "first" });
  await shop.send(1, { n: 2 });
  await shop.send(1, { n: 3 }, { sendAt: at(30), expiresAt: at(3600) });
  await shop.send(1, { n: 4 }, { sendAt: at(90) });
  await shop.send(1, { n: 5 }, { expiresAt: at(30) });
  await shop.send(1, { n: 6 }, { lane: "critical" });
  await shop.send(1, { n: 7 }, { address: { phone: person(9).phone } });
  await shop.send(1, { n: 8 }, { channels: ["email"] });
  const email = { attachments: [{ filename: "a.txt", content: "YQ==" }] };
  await shop.send(1, { n: 0 }, { channels: ["email"], email });
  await shop.send(2, { n: 9 }, { cancelKey: "first" });
  await runUntilIdle(shop.ctx);
  expect(await texts(shop)).toEqual(["1: 0", "1: 5", "1: 6"]);

  expect(await shop.api("POST", "/notifications/cancel", { cancelKey: "first" })).toEqual({ cancelled: 2 });
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect((await shop.api("GET", `/sandbox/messages?to=${person(9).phone}`)).data).toHaveLength(1);
  expect(await texts(shop)).toEqual(["1: 7", "1: 8", "2: 2 3"]);
  await runFor(shop.ctx, { seconds: 90 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["1: 4"]);
  expect(await shop.ctx.db.query(sql`select from belfry.digest_windows`)).toEqual([]);
});

it("leaves out an item that expires while its digest is held", async () => {
  const shop = await digestShop(comments(`${list} to {{ data.n }}`));
  await shop.send(1, { n: 1 });
  const id = await shop.send(1, { n: 2 }, { expiresAt: "2027-03-01T12:10:00Z" });
  await shop.api("PATCH", `/recipients/${person(1).id}/preferences`, {
    quietHours: { from: "12:00", to: "12:30" },
  });
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect(await texts(shop)).toEqual([]);
  await runFor(shop.ctx, { seconds: 3600 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["1: 1 to 1"]);
  const { content, timeline } = await shop.delivery(id, "sms");
  expect(content).toEqual({ body: "1: 1 to 1" });
  expect(timeline).toContainEqual(expect.objectContaining({ title: "Left out 1 send that had expired" }));
});

it("keeps each item's secrets until the digest has gone, and shows them nowhere", async () => {
  const shop = await digestShop(comments(list, { secretVariables: ["n", "post"] }));
  const smtp = await shop.provider("mail", startSmtp);
  const email = { channels: ["email"] };
  const id = await shop.send(1, { n: "hush-one", post: "hush" }, email);
  await shop.send(1, { n: "hush-two", post: "hush" }, email);
  await runUntilIdle(shop.ctx);
  const stored = sql`select n::text from belfry.notifications n union all select w::text from belfry.digest_windows w`;
  expect(JSON.stringify(await shop.ctx.db.query(stored))).not.toContain("hush");

  smtp.behave({ action: "fail", times: 1 });
  await runFor(shop.ctx, { seconds: 70 }, { chores: 7 });
  expect((await smtp.read(smtp.received[0]!)).text?.trim()).toBe("2: hush-one hush-two");
  expect((await shop.delivery(id)).content.text).toBe("2: •••••• ••••••");
  expect(JSON.stringify(await shop.ctx.db.query(stored))).not.toContain("hush");
  expect(await shop.ctx.db.query(sql`select from belfry.notification_secrets`)).toEqual([]);
});

it("loses no send to a full message, an item that cannot be rendered, or a template without its digest", async () => {
  const shop = await digestShop(
    comments(
      "{{ digest.count }}:{% for item in digest.items %}{% if item.bad %}{{ item.absent }}{% endif %}{% endfor %} to {{ data.n }}",
    ),
  );
  const notifications = range(maxDigestItems + 2, 1).map((n) => ({
    template: "comments",
    to: person(1),
    channels: ["sms"],
    data: { n },
  }));
  await shop.api("POST", "/notifications/batch", { notifications });
  await shop.send(2, { n: 1 });
  const bad = await shop.send(2, { n: 2, bad: true });
  await shop.send(2, { n: 3 });
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["2: to 3", "2: to 502", "500: to 500"]);
  expect(await shop.delivery(bad, "sms")).toMatchObject({ state: "failed", reason: "render_error" });

  await Promise.all([shop.send(3, { n: 1 }), shop.send(3, { n: 2 })]);
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/templates/comments", comments("Only {{ data.n }}", { digest: undefined }));
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect(await texts(shop)).toEqual(["Only 1", "Only 2"]);
});

it("leaves a bad item out of an email that prints the person's address", async () => {
  const body =
    "{{ recipient.email }}{% for item in digest.items %}{% if item.bad %}{{ item.absent }}{% endif %}{% endfor %}";
  const shop = await digestShop(comments(body));
  for (const bad of [false, true]) await shop.send(1, { bad }, { channels: ["email"] });
  await runFor(shop.ctx, { seconds: 60 }, { chores: 1 });
  expect(await texts(shop)).toEqual([person(1).email]);
});

it("is checked, previewed, tested and used by a campaign", async () => {
  const shop = await digestShop(comments(list, { sampleData: { n: 0 } }));
  const refusal = async (method: string, path: string, body: object): Promise<string> =>
    (await shop.request(method, `/api/v1${path}`, body)).body.error.details[0].field;
  expect(await refusal("PUT", "/templates/x", comments(list, { category: "security" }))).toBe("digest");
  expect(await refusal("PUT", "/templates/x", comments(list, { digest: undefined }))).toMatch(/^content\.en/);
  expect(
    await refusal("PUT", "/templates/x", comments(list, { digest: { windowSeconds: 5, key: "a b" } })),
  ).toBe("digest.key");
  expect(await refusal("POST", "/notifications", { template: "comments", to: person(1) })).toBe("data.n");

  const preview = async (body: object): Promise<string> =>
    (await shop.api("POST", "/templates/comments/preview", body)).sms.body;
  expect(await preview({})).toBe("3: 0 0 0");
  expect(await preview({ data: { n: 1 } })).toBe("1: 1");
  expect(await preview({ items: [{ n: 1 }, { n: 2 }] })).toBe("2: 1 2");

  await shop.send(1, { n: 9 });
  await shop.api("POST", "/templates/comments/test", { to: person(1), channels: ["sms"] });
  await addPeople(shop.ctx, "all", 1);
  await shop.api("PUT", "/templates/weekly", comments(list, { category: "marketing" }));
  const campaign = {
    name: "C",
    template: "weekly",
    audience: { list: "all" },
    channels: ["email"],
    data: { n: 5 },
  };
  await shop.api("POST", `/campaigns/${(await shop.api("POST", "/campaigns", campaign)).id}/start`);
  await runFor(shop.ctx, { seconds: 5 }, { chores: 2 });
  expect(await texts(shop)).toEqual([expect.stringMatching(/^1: 5/), "3: 0 0 0"]);
});

/** Its transactions do all their work and then never commit, as when a worker is killed. */
function crashing(ctx: Ctx): Ctx {
  const transaction: Ctx["db"]["transaction"] = (work) =>
    ctx.db.transaction(async (tx) => {
      await work(tx);
      throw new Error("Killed");
    });
  return { ...ctx, db: { ...ctx.db, transaction } };
}

const killed = (error: Error): void => expect(error.message).toBe("Killed");

it("puts each send in exactly one digest, whatever races with it or crashes", async () => {
  const shop = await digestShop();
  const { ctx } = shop;
  await shop.api("PATCH", "/settings", { caps: [] });
  const { id: workerId } = await testWorker(ctx);
  const fanOut = { lane: "standard", step: "fan-out" } as const;
  let sent = 0;
  const cancelled = new Set<number>();
  const actions = {
    send: () =>
      Promise.all(range(3).map((to) => shop.send(to % 2, { n: ++sent }, { cancelKey: `k${sent}` }))),
    async cancel(): Promise<void> {
      const n = sent - 4;
      if ((await shop.api("POST", "/notifications/cancel", { cancelKey: `k${n}` })).cancelled > 0)
        cancelled.add(n);
    },
    fanOut: () => sendOnce(ctx, workerId, fanOut),
    close: () => runTimer(ctx, digestTimer),
    killFanOut: () => sendOnce(crashing(ctx), workerId, fanOut).catch(killed),
    killClose: () => runTimer(crashing(ctx), digestTimer).catch(killed),
    wait: () => Promise.resolve(ctx.clock.advance({ seconds: 61 })),
  };
  const action = fc.constantFrom(...(Object.keys(actions) as (keyof typeof actions)[]));
  const rounds = fc.array(fc.array(action, { minLength: 3, maxLength: 6 }), { minLength: 5, maxLength: 8 });

  await fc.assert(
    fc.asyncProperty(rounds, async (script) => {
      const first = sent + 1;
      await actions.send();
      for (const together of script) await Promise.all(together.map((name) => actions[name]()));
      await runFor(ctx, { seconds: 61 }, { chores: 1 });
      const digests = (await texts(shop)).map((text) => text.split(/:? /).map(Number));
      for (const [count, ...items] of digests) expect(items).toHaveLength(count!);
      expect(digests.flatMap((digest) => digest.slice(1)).toSorted((a, b) => a - b)).toEqual(
        range(sent - first + 1, first).filter((n) => !cancelled.has(n)),
      );
    }),
    { seed: 8, numRuns: 6, endOnFailure: true },
  );
  await shop.totals();
});
