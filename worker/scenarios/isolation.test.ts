import { createServer } from "node:http";
import { expect, it } from "vitest";
import { startImap } from "#e2e/emulators/imap.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSendgrid } from "#e2e/emulators/sendgrid.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { raw, sql } from "#server/platform/db/sql.ts";
import { statusReport } from "#server/channels/email/smtp/testing.ts";
import { recoverWorker } from "../recover.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";
import { listenInTest } from "#server/platform/network/testing.ts";
import { recipientsAt, started } from "#server/channels/testing.ts";

/** Has Postgres refuse some writes, as it would for a value that it cannot store. Returns the cure. */
async function poison(
  { ctx }: Shop,
  table: string,
  event: string,
  when: string,
): Promise<() => Promise<unknown>> {
  await ctx.db.query(sql`
    create or replace function belfry.poisoned() returns trigger language plpgsql
    as 'begin raise exception ''unstorable value'' using errcode = ''22021''; end'`);
  await ctx.db.query(
    raw(
      `create trigger poisoned before ${event} on belfry.${table} for each row when (${when}) execute function belfry.poisoned()`,
    ),
  );
  return () => ctx.db.query(raw(`drop trigger poisoned on belfry.${table}`));
}

it.each(["critical", "standard", "promotional"])(
  "sets aside the %s messages that cannot be claimed, and sends the rest at once",
  async (lane) => {
    const shop = await openShop();
    const smtp = await shop.provider("mail", startSmtp);
    const when = "new.state = 'sending' and new.address ~ '^p(3|17)@'";
    const cure = await poison(shop, "deliveries", "insert or update", when);
    const ids = await shop.sendAll(range(30), { lane });
    await runUntilIdle(shop.ctx);
    expect(await shop.totals()).toEqual({ sent: 28, queued: 2 });

    await runFor(shop.ctx, { seconds: 10 }, { chores: 2 });
    expect(await shop.totals()).toEqual({ sent: 28, failed: 2 });
    expect(await shop.delivery(ids[3]!)).toMatchObject({
      reason: "internal_error",
      explanation: expect.stringContaining("unstorable value"),
    });
    expect(await shop.openAlerts()).toMatchObject([{ kind: "dead_letters" }]);

    await cure();
    await shop.api("POST", "/dead-letters/replay", { filter: { reason: "internal_error" } });
    await runUntilIdle(shop.ctx);
    const everyone = range(30).map((n) => person(n).email);
    expect(recipientsAt(smtp)).toEqual(everyone.toSorted());
  },
);

it("sends a message whose fault passes within a few seconds, and counts it once against budget and quota", async () => {
  const shop = await openShop();
  await shop.provider("sms", startTwilio, { dailyQuota: 100 });
  const cure = await poison(shop, "deliveries", "insert or update", `new.address = '${person(5).phone}'`);
  await shop.sendAll(range(12), { channels: ["sms"] });
  await runFor(shop.ctx, { seconds: 2 }, { chores: 1 });
  await cure();
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 12 });
  expect(await shop.ctx.db.query(sql`select segments from belfry.sms_spending`)).toEqual([{ segments: 12 }]);
  expect((await shop.api("GET", "/operations")).providers).toContainEqual(
    expect.objectContaining({ key: "sms", usedToday: 12 }),
  );
});

it("fails a send that cannot be given deliveries, with the reason, and no other", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await poison(shop, "notifications", "update", "new.state = 'dispatched' and new.data::text like '%666%'");
  const [id] = await Promise.all([shop.send(person("bad"), { data: { n: 666 } }), shop.sendAll(range(9))]);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 9 });
  await runFor(shop.ctx, { seconds: 10 }, { chores: 1 });
  expect(await shop.api("GET", `/notifications/${id}`)).toMatchObject({
    state: "failed",
    error: expect.stringContaining("unstorable value"),
  });
  expect(await shop.ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);
});

it("fails the sends of a digest that cannot be made, and closes the others", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PUT", "/templates/comments", {
    category: "transactional",
    digest: { windowSeconds: 60 },
    content: { en: { email: { subject: "{{ digest.count }} comments", html: "<p>Hello</p>" } } },
  });
  const ids = await Promise.all(
    range(5).map((n) => shop.send(person(n), { template: "comments", data: { n: 664 + n } })),
  );
  await runUntilIdle(shop.ctx);
  await poison(shop, "notifications", "insert", "new.data::text like '%666%'");
  await runFor(shop.ctx, { seconds: 61 }, { chores: 1 });
  expect(smtp.received).toHaveLength(4);
  expect(await shop.api("GET", `/notifications/${ids[2]}`)).toMatchObject({ state: "failed" });
});

it.each([
  { start: startSmtp, when: "new.provider_message_id is not null", totals: { sent: 20 } },
  { start: startResend, when: "new.provider_message_id is not null", totals: { sent: 20 } },
  { start: startResend, when: "new.state = 'sent'", totals: { sent: 19, unknown: 1 } },
])(
  "records the other answers of a batch when one cannot be stored ($when)",
  async ({ start, when, totals }) => {
    const shop = await openShop();
    const provider = await shop.provider("mail", start as typeof startResend);
    await poison(shop, "deliveries", "update", `new.address = '${person(7).email}' and ${when}`);
    await shop.sendAll(range(20));
    await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
    expect(await shop.totals()).toEqual(totals);
    expect(provider.received).toHaveLength(20);
    expect(await shop.ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);
  },
);

it("sets aside a message during whose call the worker dies again and again", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  smtp.behave({ action: "hang" });
  const id = await shop.send(person(1));
  for (const deaths of range(5, 1)) {
    const worker = await testWorker(shop.ctx);
    while (await worker.runNextJob());
    await expect.poll(() => smtp.hung()).toBe(deaths);
    worker.kill();
    await recoverWorker(shop.ctx, worker.id);
    shop.ctx.clock.advance({ seconds: 31 });
  }
  expect(await shop.delivery(id)).toMatchObject({
    state: "failed",
    reason: "internal_error",
    explanation: expect.stringContaining("may have arrived"),
  });
});

it("records a message once whose provider's id for it has a NUL in it", async () => {
  const shop = await openShop();
  const server = createServer((_, response) => void response.end(JSON.stringify({ id: "a\0b" })));
  const baseUrl = `http://127.0.0.1:${await listenInTest(server)}`;
  const config = { apiKey: "re_fake", from: "hello@shop.example", baseUrl };
  await shop.api("PUT", "/providers/mail", { type: "resend", config });
  const id = await shop.sendNow(person(1));
  expect(await shop.delivery(id)).toMatchObject({ state: "sent", attempts: 1, providerMessageId: "a b" });
});

it("recovers the rest of a dead worker's batch when one message cannot be queued again", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const mend = smtp.behave({ action: "hang" });
  await shop.sendAll(range(4));
  const worker = await testWorker(shop.ctx);
  while (await worker.runNextJob());
  await expect.poll(() => smtp.hung()).toBeGreaterThan(0);
  worker.kill();
  mend();
  await poison(shop, "deliveries", "update", `new.state = 'queued' and new.address = '${person(2).email}'`);
  await recoverWorker(shop.ctx, worker.id);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 3, unknown: 1 });
});

it("moves on the other escalations when one cannot be", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const twilio = await shop.provider("sms", startTwilio, { ratePerSecond: 100 });
  await shop.api("PUT", "/templates/mention", {
    category: "transactional",
    escalation: [
      { channel: "email", afterSeconds: 0 },
      { channel: "sms", afterSeconds: 600 },
    ],
    content: { en: { email: { subject: "Mention", html: "<p>Ada</p>" }, sms: { body: "Ada" } } },
  });
  smtp.behave({ action: "deadAddress" });
  await poison(shop, "delivery_events", "insert", "new.type = 'escalated' and new.notification_id % 4 = 0");
  await shop.sendAll(range(4), { template: "mention", channels: undefined });
  await runFor(shop.ctx, { seconds: 2 }, { chores: 2 });
  expect(twilio.received).toHaveLength(3);
  await runFor(shop.ctx, { minutes: 10 }, { chores: 1 });
  expect(twilio.received).toHaveLength(4);
});

it("reads on in a mailbox after a report that cannot be stored", async () => {
  const shop = await openShop();
  const imap = await started(startImap());
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PUT", "/providers/mail", smtp.providerBody(imap.config));
  await shop.sendAll(range(3));
  await runUntilIdle(shop.ctx);
  const address = smtp.received[0]!.to;
  await poison(shop, "deliveries", "update", `new.state = 'bounced' and new.address = '${address}'`);
  for (const { raw: returned, to } of smtp.received)
    imap.add(statusReport({ returned }, { recipient: to, status: "5.1.1" }));
  await runFor(shop.ctx, { seconds: 31 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 1, bounced: 2 });
  expect(imap.mail.map(({ flags }) => flags.length)).toEqual([0, 1, 1]);
});

it.each([
  { what: "a NUL in its id", odd: { sg_event_id: "a\0b" } },
  { what: "half a character in its id", odd: { sg_event_id: "a\uD800b" } },
  { what: "a huge id", odd: { sg_event_id: range(9000).join("") } },
  { what: "a time in the year 14645", odd: { timestamp: 4e11 } },
  { what: "a time before the year 1", odd: { timestamp: -1e12 } },
])("stores a provider's event that has $what", async ({ odd }) => {
  const shop = await openShop();
  const sendgrid = await shop.provider("mail", startSendgrid);
  await shop.sendNow(person(1));
  const event = { event: "bounce", status: "5.1.1", reason: "550 5.1.1 No such mailbox", sg_event_id: "1" };
  const answer = await sendgrid.sendEvents([
    { ...event, delivery_id: sendgrid.received[0]!.deliveryId, ...odd },
  ]);
  expect([answer.status, await shop.totals()]).toEqual([200, { bounced: 1 }]);
});
