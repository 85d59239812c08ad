import { expect, it } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle, testWorker } from "#worker/testing.ts";
import { importFile, upload } from "#server/audience/imports/testing.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { linksFor } from "#server/audience/consent/links.ts";
import { undoUnsubscribe } from "#server/audience/consent/leave.ts";
import { putRecipient } from "#server/audience/recipients/recipients.ts";
import { requireRecipientId } from "#server/audience/people/identity.ts";
import { storeAllowList } from "#server/providers/staging/store.ts";
import { deleteExpiredRows } from "./retention.ts";
import { exportPerson } from "./export-person.ts";
import { emailAndInbox } from "#server/ledger/inbox/testing.ts";

const ada = { id: "zq_ada", email: "zq-ada@zq.example", phone: "+14155550142", name: "Zq Lovelace" };
const traces = /zq[_\-. ]|4155550142/i;

function opened(ctx: Ctx, bytes: Buffer): string {
  try {
    return JSON.stringify(ctx.secrets.open(bytes));
  } catch {
    return bytes.toString();
  }
}

/** The columns, of any table, that hold one of the traces (sealed or not) or name the row. */
async function columnsHolding(ctx: Ctx, rowId: number): Promise<string[]> {
  const tables = await ctx.db.query<{ name: string }>(sql`
    select oid::regclass::text as name from pg_class
    where relkind in ('r', 'p') and not relispartition and relnamespace::regnamespace::text in ('belfry', 'belfry_queue')`);
  const found = new Set<string>();
  for (const { name } of tables) {
    for (const row of await ctx.db.query<object>(sql`select * from ${raw(name)}`)) {
      for (const [column, value] of Object.entries(row)) {
        const text = Buffer.isBuffer(value) ? opened(ctx, value) : JSON.stringify(value);
        if (traces.test(text) || (/^recipientIds?$/.test(column) && [value].flat().includes(rowId)))
          found.add(`${name.replace("belfry.", "")}.${column}`);
      }
    }
  }
  return [...found].toSorted();
}

it("exports all of a rich history, then leaves no trace of it in any table, and no total changed", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const resend = await shop.provider("mail", startResend);
  await shop.provider("sms", startTwilio);
  await api("PUT", "/webhooks/all", {
    url: "http://127.0.0.1:9/",
    paused: true,
    events: [
      "delivery.sent",
      "delivery.opened",
      "delivery.cancelled",
      "consent.changed",
      "suppression.added",
    ],
  });
  const content = emailAndInbox;
  await api("PUT", "/templates/note", { category: "transactional", content });
  await api("PUT", "/templates/gather", {
    category: "transactional",
    content,
    digest: { windowSeconds: 600 },
  });
  await api("PUT", "/lists/all", { name: "All" });
  await importFile(ctx, `id,email\n${ada.id},zq-old@zq.example\nbob,bob@example.com`, { list: "all" });
  await putRecipient(
    { ...ctx, actor: { ...operator, via: "console" } },
    { ...ada, attributes: { pet: "zq-cat" } },
  );
  await importFile(ctx, `email,timeZone\n${ada.email},Nowhere/Land`);
  const files = ["name,email\nAda, ZQ-Ada@zq.example", "phone\n+1 415 555 0142", "email\nbob@example.com"];
  const drafts = await Promise.all(files.map((file) => upload(ctx, file, { draft: true })));
  await api("POST", `/recipients/${ada.id}/devices`, { platform: "fcm", token: "zq-token" });
  const rowId = await requireRecipientId(ctx.db, ada.id);

  const data = { n: "zq-content" };
  const keyed = { template: "order", channels: ["email", "sms"], to: ada, data };
  const sendKeyed = (): ReturnType<typeof shop.request> =>
    shop.request("POST", "/api/v1/notifications", keyed, { "idempotency-key": "zq-key" });
  const { body: accepted } = await sendKeyed();
  await shop.send(ada.id, { template: "note", channels: undefined, data });
  await shop.send(ada.id, { template: "otp", data: { code: "zq-secret" } });
  await shop.send(ada.id, { template: "gather", data });
  await shop.send(ada.id, { data, address: { email: "zq-work@zq.example" } });
  await shop.send({ email: ada.email }, { data });
  await shop.send({ email: "zq-old@zq.example" }, { data });
  await shop.request("POST", "/api/v1/notifications", { template: "missing", to: ada.id });
  await ctx.db.query(sql`select belfry.notify('missing', ${ada.id})`);
  const campaign = await shop.campaign();
  const draft = await api("POST", `/campaigns/${campaign}/duplicate`);
  for (const id of [campaign, draft.id]) await api("POST", `/campaigns/${id}/rehearse`);
  await runUntilIdle(ctx);
  await api("POST", `/campaigns/${campaign}/start`);
  await runFor(ctx, { minutes: 11 }, { chores: 2 });
  const mail = resend.received.find(({ to }) => to === ada.email)!;
  for (const report of ["delayed", "delivered", "clicked", "complained"] as const)
    await resend.report(mail, report);
  await api("POST", "/suppressions", { address: ada.phone, detail: "Asked by zq-ada" });
  await api("PATCH", `/recipients/${ada.id}/preferences`, { allMarketing: false });
  await shop.send(ada.id, { template: "gather", data });
  await shop.send(ada.id, { data, sendAt: "2027-03-09T00:00:00Z" });
  await runUntilIdle(ctx);
  await shop.send(ada.id, { template: "otp", data: { code: "zq-secret" } });
  const options = JSON.stringify({ to: { email: ada.email } });
  await ctx.db.query(sql`insert into belfry.outbox (template, options) values ('order', ${options})`);

  const exported = await api("GET", `/recipients/${ada.id}/export`);
  expect(exported.refusedCalls).toMatchObject([{ template: "missing" }]);
  expect(JSON.stringify(exported.rejectedImportRows)).toContain("Nowhere/Land");
  expect(JSON.stringify(exported.auditEntries)).toContain("zq-old@zq.example");
  const reader = { ...ctx, actor: { ...operator, permissions: ["read" as const] } };
  expect(await exportPerson(reader, { id: ada.id })).not.toHaveProperty("auditEntries");
  expect(exported).toMatchObject({ inbox: [{ title: "zq-content" }], lastClickedAt: expect.any(String) });
  expect(exported.notifications).toHaveLength(11);
  expect(JSON.stringify(exported.deliveries)).toContain("Hi Zq Lovelace. Order zq-content shipped");
  expect(JSON.stringify(exported)).not.toContain("zq-secret");
  expect((await columnsHolding(ctx, rowId)).length).toBeGreaterThan(40);
  const summary = (): Promise<unknown> =>
    api("GET", "/analytics/summary?from=2027-03-01T00:00:00Z&to=2027-03-02T00:00:00Z");
  const before = await summary();

  await api("DELETE", `/recipients/${ada.id}`);
  expect((await sendKeyed()).body).toEqual(accepted);
  expect(await columnsHolding(ctx, rowId)).toEqual([
    "campaign_chunks.recipientIds",
    "campaign_reviews.recipientIds",
    "idempotency_keys.key",
    "import_chunks.bytes",
    "rehearsal_outcomes.recipientIds",
  ]);
  const sent = resend.received.length;
  await runFor(ctx, { minutes: 61 }, { chores: 1 });
  expect(await Promise.all(drafts.map(({ id }) => api("GET", `/imports/${id}`)))).toMatchObject([
    { state: "failed", error: expect.stringContaining("erased") },
    { state: "failed" },
    { state: "draft" },
  ]);
  ctx.clock.advance({ hours: 25 });
  await deleteExpiredRows(ctx);
  expect(await columnsHolding(ctx, rowId)).toEqual([]);
  expect(resend.received).toHaveLength(sent);
  await api("POST", "/analytics/rebuild");
  expect(await summary()).toEqual(before);
  expect(await shop.deliveries()).toMatchObject([{ recipientId: "bob" }]);
});

it("keeps what they refused for their address, and spares someone who shares it", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const smtp = await shop.provider("mail", startSmtp);
  await api("PUT", "/lists/all", { name: "All" });
  const [left, bounced, unlisted, silent, shared] = [person(1), person(2), person(3), person(4), person(5)];
  const everyone = [left, bounced, unlisted, silent, shared];
  for (const { id, ...fields } of everyone) await api("PUT", `/recipients/${id}`, fields);
  await api("PUT", "/recipients/partner", { email: shared.email });
  await api("PATCH", `/recipients/${left.id}/preferences`, { allMarketing: false });
  for (const { email } of [bounced, shared]) await api("POST", "/suppressions", { address: email });
  await api("PUT", `/lists/all/members/${unlisted.id}`, {});
  await api("DELETE", `/lists/all/members/${unlisted.id}`);
  const oldHolder = { recipientId: await requireRecipientId(ctx.db, silent.id) };
  const oldLink = linksFor(ctx, oldHolder).oneClick;
  const partners = await shop.send("partner");
  await api("PUT", "/recipients/office", { phone: "+14155550177" });
  const colleagues = await shop.send({ email: "colleague@example.com", phone: "+14155550177" });
  await api("PUT", `/recipients/${shared.email}`, { email: "named@example.com" });
  await runUntilIdle(ctx);
  await ctx.db.query(sql`select belfry.notify('order', ${shared.email})`);

  const ids = [...everyone.map(({ id }) => id), "office"];
  await api("POST", "/recipient-actions", { action: { type: "delete" }, ids });
  await api("GET", `/notifications/${colleagues}`);
  expect(await ctx.db.query(sql`delete from belfry.outbox returning 1`)).toHaveLength(1);
  expect((await api("GET", "/suppressions")).data).toMatchObject([{ address: shared.email }]);
  expect(await shop.delivery(partners)).toMatchObject({ recipientId: "partner" });
  await shop.request("POST", new URL(oldLink).pathname, "List-Unsubscribe=One-Click", {
    "content-type": "application/x-www-form-urlencoded",
  });

  await shop.send("partner", { address: { email: bounced.email } });
  await shop.send("partner", { template: "news", address: { email: left.email } });
  await runUntilIdle(ctx);
  const rows = ["email", left.email, bounced.email, unlisted.email, silent.email, "new@example.com"];
  await importFile(ctx, rows.join("\n"), { list: "all" });
  await undoUnsubscribe(ctx, oldHolder, "unsubscribe_link");
  const id = await shop.campaign();
  await api("POST", `/campaigns/${id}/start`);
  await runFor(ctx, { seconds: 2 });
  expect(smtp.received.map(({ to }) => to)).toEqual(["colleague@example.com", "new@example.com"]);
  await api("DELETE", `/suppressions?address=${bounced.email}`);
  await shop.send({ email: bounced.email });
  await runUntilIdle(ctx);
  expect(smtp.received.at(-1)?.to).toBe(bounced.email);
});

it("lets a campaign finish and add up when its people are erased in flight, queued and not yet reached", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  // Those who wait for tomorrow's quota are queued. Those who only wait for a rate are not.
  const smtp = await shop.provider("mail", startSmtp, { dailyQuota: 3 });
  await api("PUT", "/lists/all", { name: "All" });
  const emails = Array.from({ length: 12 }, (_, n) => `${n < 11 ? "zq-" : "stays"}${n}@example.com`);
  await importFile(ctx, ["email", ...emails].join("\n"), { list: "all" });
  const id = await shop.campaign({ ratePerSecond: 50 });
  await api("POST", `/campaigns/${id}/start`);
  const recover = smtp.behave({ action: "hang" });
  const worker = await testWorker(ctx);
  while (await worker.runNextJob());
  await expect.poll(() => smtp.hung()).toBeGreaterThan(0);

  await api("POST", "/recipient-actions", { action: { type: "delete" }, filter: { q: "zq-" } });
  recover();
  const comeBack = await smtp.goOffline();
  await comeBack();
  await worker.drain();
  ctx.clock.advance({ days: 1 });
  await runFor(ctx, { minutes: 5 }, { chores: 3 });
  const { state, counts, progress } = await api("GET", `/campaigns/${id}`);
  expect(smtp.received.map(({ to }) => to)).toEqual([emails[11]]);
  expect({ state, ...counts }).toMatchObject({ state: "finished", sent: 1, queued: 0, sending: 0 });
  expect([counts.unknown, counts.cancelled, progress.erased]).not.toContain(0);
  expect(counts.sent + counts.unknown + counts.cancelled + progress.erased).toBe(12);
  expect(await ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);
});

it.each(["sent", "sandboxed", "not yet indexed"])(
  "takes them out of other people's mail, when that is %s",
  async (kind) => {
    const shop = await openShop();
    const { ctx, api } = shop;
    const smtp = await shop.provider("mail", startSmtp);
    if (kind === "sandboxed") await storeAllowList(ctx, ["bob@example.com", "boss@example.com"]);
    await api("PUT", `/recipients/${ada.id}`, { email: "zq-old@zq.example" });
    await api("PUT", `/recipients/${ada.id}`, { email: "bob@example.com" });
    await api("PUT", `/recipients/${ada.id}`, { email: ada.email });
    await api("PUT", "/recipients/bob", { email: "bob@example.com" });
    await api("POST", "/suppressions", { address: "zq-old@zq.example" });
    const rowId = await requireRecipientId(ctx.db, ada.id);
    const email = { cc: [ada.email, "boss@example.com"], bcc: ["zq-old@zq.example"] };
    const earlier = await shop.send("bob", { email });
    await shop.send("bob", { address: { email: ada.email } });
    const bare = await shop.send({ email: "bob@example.com" });
    await runUntilIdle(ctx);
    await shop.send("bob", { email, sendAt: "2027-03-01T12:05:00Z" });
    if (kind === "not yet indexed") {
      await ctx.db.query(sql`
        with forgotten as (delete from belfry.copy_hashes)
        insert into belfry.copy_hash_backfill values (${Number.MAX_SAFE_INTEGER}) on conflict do nothing`);
    }

    await api("DELETE", `/recipients/${ada.id}`);
    expect(await columnsHolding(ctx, rowId)).toEqual([]);
    for (const id of [earlier, bare]) expect(await shop.delivery(id)).toMatchObject({ state: "sent" });
    const before = smtp.requests.length;
    await runFor(ctx, { minutes: 6 });
    expect(smtp.requests.slice(before).flat()).toEqual(["bob@example.com", "boss@example.com"]);
  },
);
