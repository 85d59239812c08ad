import { createHash } from "node:crypto";
import { expect, it, onTestFinished } from "vitest";
import { until } from "#e2e/belfry.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { alertsOf, openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { apiRoutes } from "./api/routes.ts";
import { startReceiver } from "./insight/webhooks/testing.ts";
import { only, sql } from "./platform/db/sql.ts";
import { fingerprintOf } from "./platform/http/idempotency.ts";
import { permissions } from "./workspace/access/permissions.ts";
import { addMember } from "./workspace/team/testing.ts";
import type { TestResponse } from "./testing.ts";

const posts = apiRoutes.filter(({ method }) => method === "POST");
const order = { template: "order", channels: ["email"], to: "u_1" };
const file = "email\nada@example.com\n";

function post(
  { request }: Shop,
  key: string,
  path: string,
  body?: unknown,
  headers = {},
): Promise<TestResponse> {
  return request("POST", `/api/v1${path}`, body, { "idempotency-key": key, ...headers });
}

/** While it is on, a connection dies as it commits a key's answer: the last moment at which a crash can come. */
async function crashAtCommit({ ctx }: Shop): Promise<(isOn: boolean) => Promise<unknown>> {
  await ctx.pool.query(`
    create table crashing as select true as is_on;
    create function crash() returns trigger language plpgsql as $$
      begin perform pg_terminate_backend(pg_backend_pid()), pg_sleep(5) from crashing where is_on; return null; end $$;
    create constraint trigger crash after insert or update on belfry.idempotency_keys initially deferred for each row
      when (new.answer is not null or new.sealed_answer is not null) execute function crash()`);
  return (isOn) => ctx.db.query(sql`update crashing set is_on = ${isOn}`);
}

/** A hash of each table's rows, but for the counts of a key's requests. */
async function everything({ ctx }: Shop): Promise<object> {
  const rows = await ctx.db.query<{ tables: object }>(sql`
    select json_object_agg(relname, md5(query_to_xml(format('select t::text from %s t order by 1', oid::regclass), false, true, '')::text)) as tables
    from pg_class where relnamespace::regnamespace::text like 'belfry%' and relkind = 'r' and relname <> 'api_allowances'`);
  return only(rows).tables;
}

it("commits each POST's work with its key, on one connection, so that a crash leaves all of it or none", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const crash = await crashAtCommit(shop);
  const walked = new Set<string>();

  /** Values for the path's parameters follow it, after spaces. */
  async function walk(address: string, body?: unknown, headers?: object): Promise<TestResponse["body"]> {
    const [pattern = "", ...values] = address.split(" ");
    const path = pattern.replaceAll(/:\w+/g, () => values.shift() ?? "");
    const send = (): Promise<TestResponse> => post(shop, address, path, body, headers);
    walked.add(pattern);
    const before = await everything(shop);
    await crash(true);
    const crashed = await send();
    expect(crashed.status, `${address} ${JSON.stringify(crashed.body)}`).toBe(503);
    expect(await everything(shop), address).toEqual(before);

    await crash(false);
    const others = await Promise.all(range(ctx.pool.options.max - 1).map(() => ctx.pool.connect()));
    const first = await send();
    for (const other of others) other.release();
    expect([first.status < 300, first.headers.get("idempotent-replayed")], address).toEqual([true, null]);
    const after = await everything(shop);
    const repeat = await send();
    expect([repeat.status, repeat.body, repeat.headers.get("idempotent-replayed")], address).toEqual([
      first.status,
      first.body,
      "true",
    ]);
    expect(await everything(shop), address).toEqual(after);
    return first.body;
  }

  await shop.provider("mail", startSmtp);
  await api("PUT", "/lists/all", { name: "All" });
  await walk("/recipients", { email: "new@example.com" });
  await walk("/recipients/batch", { recipients: range(4, 1).map(person) });
  await walk("/recipient-actions", { action: { type: "addToList", list: "all" }, filter: {} });
  await walk("/recipients/:id/devices u_1", { platform: "fcm", token: "a-token" });
  await walk("/recipients/:id/preferences/links u_1");
  await walk("/recipients/:id/inbox/read u_1");
  await walk("/recipients/:id/inbox/token u_1");
  await walk("/suppressions", { address: "gone@example.com" });
  await walk("/segments/preview", { filter: { field: "email", op: "exists" } });
  await walk("/audiences/count", { audience: { list: "all" } });

  await walk("/imports", file);
  const draft = async (): Promise<string> => (await api("POST", "/imports?draft=true", file)).id;
  await walk(`/imports/:id/preview ${await draft()}`);
  await walk(`/imports/:id/start ${await draft()}`);
  await walk(`/imports/:id/cancel ${await draft()}`);

  await walk("/notifications", order);
  await walk("/notifications/batch", { notifications: [order, order, { ...order, cancelKey: "cart" }] });
  await walk("/notifications/cancel", { cancelKey: "cart" });
  await ctx.db.query(sql`select belfry.notify('missing', 'u_1')`);
  await runUntilIdle(ctx);
  await walk("/notifications/dismiss");
  await ctx.db.query(
    sql`update belfry.deliveries set state = 'failed', reason = 'rejected', failed_at = created_at`,
  );
  const [one, two] = (await shop.deliveries()).map(({ id }) => id);
  await walk(`/deliveries/:id/replay ${one}`);
  await walk(`/deliveries/:id/resend ${one}`, { address: "right@example.com", saveAddress: true });
  await walk("/dead-letters/discard", { ids: [two] });
  await walk("/dead-letters/replay", { filter: {} });

  const definition = {
    category: "marketing",
    content: { en: { email: { subject: "Hi", html: "<p>Hi</p>" } } },
  };
  await walk("/definitions/preview", { definition });
  await walk("/definitions/variables", { definition });
  await walk("/templates/:key/push hi", { definition });
  await walk("/templates/:key/unlock hi");
  await walk("/templates/:key/check hi", { definition });
  await walk("/templates/:key/preview hi");
  await walk("/templates/:key/test hi", { to: "u_1" });
  const { revision } = await api("PUT", "/templates/hi/draft", {
    definition: { ...definition, name: "Hello" },
  });
  await walk("/templates/:key/publish hi", { revision });
  await walk("/templates/:key/versions/:number/rollback hi 1");
  await api("DELETE", "/templates/hi");
  await walk("/templates/:key/restore hi");
  await walk("/images", { base64: "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" });

  const plan = { name: "News", template: "news", channels: ["email"], audience: { list: "all" } };
  await walk("/lists/:key/send all", { template: "news" });
  const { id } = await walk("/campaigns", {
    ...plan,
    abTest: { against: ["hi"], testPercent: 50, decideAfterHours: 2 },
  });
  // Another draw could put everyone in the test, and leave nobody for a winner.
  await ctx.db.query(sql`update belfry.campaigns set seed = 1029289022 where id = ${id}`);
  const copy = await walk(`/campaigns/:id/duplicate ${id}`);
  await walk(`/campaigns/:id/rehearse ${id}`);
  await walk(`/campaigns/:id/start ${id}`);
  await runUntilIdle(ctx);
  await walk(`/campaigns/:id/winner ${id}`, { variant: "A" });
  for (const verb of ["pause", "resume", "follow-up", "cancel"]) await walk(`/campaigns/:id/${verb} ${id}`);
  const later = await api("POST", "/campaigns", {
    ...plan,
    schedule: { type: "at", at: "2027-04-01T00:00:00Z" },
  });
  await api("POST", `/campaigns/${later.id}/start`);
  await walk(`/campaigns/:id/unschedule ${later.id}`);
  await api("PATCH", "/settings", { approvalAbove: 1 });
  const as = async (name: string): Promise<object> => ({
    authorization: "",
    origin: ctx.config.url,
    cookie: (await addMember(ctx, "owner", name)).cookie,
  });
  const { request } = await walk(`/campaigns/:id/approval ${copy.id}`, {}, await as("asker"));
  await walk(`/campaigns/:id/approve ${copy.id}`, { requestId: request.id }, await as("approver"));

  await api("PUT", "/webhooks/app", { url: "http://127.0.0.1:9/" });
  await walk("/webhooks/:key/rotate app");
  await walk("/webhooks/:key/replay app");
  await walk("/operations/pause", { lane: "standard" });
  await walk("/operations/resume", { lane: "standard" });
  await walk(`/keys/:id/rotate ${(await walk("/keys", { name: "Shop" })).id}`);
  await walk("/team/members/:email/reset-link asker@example.com");

  const atomic = posts.filter(({ idempotency }) => !idempotency).map(({ path }) => path);
  expect([...walked].toSorted()).toEqual(atomic.toSorted());
}, 120_000);

it("never repeats a call to the outside, though its answer was lost in a crash", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  await shop.api("PUT", "/webhooks/app", { url: receiver.url });
  const alerts = await alertsOf(shop);
  const crash = await crashAtCommit(shop);
  const calls: Record<string, [path: string, body?: object]> = {
    "/analytics/rebuild": ["/analytics/rebuild"],
    "/providers/:key/test": ["/providers/mail/test", { to: "ada@example.com" }],
    "/webhooks/:key/test": ["/webhooks/app/test"],
    "/alerts/test": ["/alerts/test"],
    "/team/invitations": ["/team/invitations", { email: "bob@example.com", role: "viewer" }],
  };
  expect(Object.keys(calls)).toEqual(posts.filter(({ idempotency }) => idempotency).map(({ path }) => path));
  async function outcomes(): Promise<string[]> {
    const answers = await Promise.all(
      Object.values(calls).map(([path, body]) => post(shop, path, path, body)),
    );
    return [...new Set(answers.map(({ body }): string => body.error?.code ?? "answered"))];
  }

  expect((await post(shop, "/providers/mail/test", "/providers/mail/test", { to: "nobody" })).status).toBe(
    422,
  );
  expect(await outcomes()).toEqual(["answered"]);
  expect(await outcomes()).toEqual(["idempotency_in_progress"]);
  shop.ctx.clock.advance({ hours: 1 });
  expect(await outcomes()).toEqual(["conflict"]);
  // The process has lived after all, and stores the answers once it can.
  await crash(false);
  await until("the answers are stored", async () => (await outcomes()).join() === "answered");
  expect([smtp.received.length, receiver.received.length, alerts.length]).toEqual([2, 1, 1]);
});

it("serves more racing requests than it has connections, each once", async () => {
  const shop = await openShop();
  const answers = await Promise.all(
    range(60).map((n) => post(shop, `key ${n % 20}`, "/keys", { name: `Key ${n % 20}` })),
  );
  expect(answers.filter(({ status }) => status !== 201)).toEqual([]);
  expect(new Set(answers.map(({ body }) => body.token)).size).toBe(20);
  expect(await shop.ctx.prisma.apiKey.count()).toBe(20);
});

it("answers the keys that the released version stored", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const uploadHash = createHash("sha256").update(file).digest("base64");
  const draft = await shop.api("POST", "/imports?draft=true", file);
  const sends = { data: [{ id: "ntf_1", traceId: "t", replayed: false }] };
  const stored: [path: string, body: unknown, asked: unknown, answer: unknown, replay: unknown][] = [
    [
      "/operations/pause",
      {},
      ["/api/v1/operations/pause", {}, {}, permissions, null],
      { status: 204, body: "" },
      "",
    ],
    [
      "/imports",
      file,
      ["/api/v1/imports", {}, null, permissions, null],
      { status: 202, body: JSON.stringify(draft), uploadHash },
      draft,
    ],
    ["/notifications/batch", { notifications: [order] }, [{ ...order, data: {} }], sends, sends],
    ["/recipients/batch", { recipients: [person(1)] }, [person(1)], { data: [] }, { data: [] }],
    [
      "/lists/all/send",
      { template: "news" },
      { key: "all", template: "news", data: {}, confirmNotMarketing: false },
      { campaignId: 7 },
      { campaignId: 7 },
    ],
  ];
  for (const [path, body, asked, answer, replay] of stored) {
    await ctx.db.query(sql`
      insert into belfry.idempotency_keys
      values (${path}, ${fingerprintOf(ctx, asked)}, null, ${ctx.secrets.seal(answer)}, ${ctx.clock.now()})`);
    expect((await post(shop, path, path, body)).body, path).toEqual(replay);
  }
});
