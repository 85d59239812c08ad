import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { expect, it } from "vitest";
import { startImap } from "#e2e/emulators/imap.ts";
import { type SmtpEmulator, startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { createApi } from "#server/api/http/app.ts";
import { keepsBouncing } from "#server/providers/reports/soft-bounces.ts";
import { startChores } from "#server/platform/runtime/chores.ts";
import { readReportMailboxes } from "#server/providers/reports/mailboxes.ts";
import { abuseReport, statusReport } from "#server/channels/email/smtp/testing.ts";
import { runFor, runUntilIdle } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";
import { listenInTest } from "#server/platform/network/testing.ts";
import { started } from "#server/channels/testing.ts";

type Sent = { id: string; returned: string };

async function sendOne(shop: Shop, smtp: SmtpEmulator, n: number, fields?: object): Promise<Sent> {
  const id = await shop.sendNow(person(n), fields);
  return { id, returned: smtp.received.at(-1)!.raw };
}

async function post(shop: Shop, body: string): Promise<number> {
  return (await createApi(shop.ctx).request("/hooks/mail", { method: "POST", body })).status;
}

async function suppressed(shop: Shop): Promise<string[]> {
  const { data } = await shop.api("GET", "/suppressions");
  return (data as { address: string; reason: string }[])
    .map((one) => `${one.address} ${one.reason}`)
    .toSorted();
}

it("applies posted reports to the address that they concern, and sends no more copies to a dead one", async () => {
  const shop = await openShop();
  const envelopes: string[][] = [];
  const smtp = await shop.provider("mail", (options) =>
    startSmtp({ ...options, onEnvelope: ({ to }) => envelopes.push(to) }),
  );
  const email = { cc: ["gone@example.com", "refused@example.com"], bcc: ["annoyed@example.com"] };
  smtp.behave({ action: "deadAddress", to: "refused@example.com" });
  const first = await sendOne(shop, smtp, 1, { email });
  expect(await post(shop, statusReport({}, { recipient: "p1@example.com", status: "5.1.1" }))).toBe(401);
  expect((await shop.api("GET", "/providers/mail")).lastEventAt).toBeNull();

  const harmless = [
    statusReport(first, { recipient: "Gone@Example.com", status: "5.1.1" }),
    statusReport(first, { recipient: "forwarded@example.org", status: "5.1.1" }),
    statusReport(first, { recipient: "p1@example.com", status: "4.4.1", action: "delayed" }),
    abuseReport(first, "abuse", "annoyed@example.com"),
    abuseReport(first),
  ];
  for (const report of [...harmless, ...harmless]) expect(await post(shop, report)).toBe(200);
  const copies = [
    "annoyed@example.com complaint",
    "gone@example.com hard_bounce",
    "refused@example.com hard_bounce",
  ];
  expect(await suppressed(shop)).toEqual(copies);
  const lostCopies = async (id: string): Promise<string[]> =>
    ((await shop.delivery(id)).timeline as { type: string; detail: string }[])
      .flatMap(({ type, detail }) => (type === "copy_failed" ? [detail] : []))
      .toSorted();
  expect(await lostCopies(first.id)).toEqual([
    "mail: gone@example.com: 5.1.1",
    "mail: refused@example.com: 550 5.1.1 No such user here",
  ]);
  expect((await shop.delivery(first.id)).state).toBe("sent");
  expect((await shop.api("GET", "/providers/mail")).lastEventAt).toBe(shop.ctx.clock.now().toISOString());

  const second = await sendOne(shop, smtp, 1, { email });
  await sendOne(shop, smtp, 1, { email, template: "news" });
  expect(envelopes.slice(1)).toEqual([["p1@example.com", "annoyed@example.com"], ["p1@example.com"]]);
  expect(await lostCopies(second.id)).toHaveLength(2);
  await post(shop, statusReport(second, { recipient: "p1@mail.example.com", status: "5.1.1" }));
  expect((await shop.delivery(second.id)).state).toBe("bounced");
});

it("suppresses after days of soft bounces, but not for policy blocks or with a success between", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const days = [
    ["5.2.2", "5.7.1", "5.2.2"],
    ["4.4.7", "5.7.1", undefined],
    ["5.2.2", "5.7.1", "5.2.2"],
    ["5.2.2", "5.7.1", "5.2.2"],
  ];
  for (const statuses of days) {
    expect(await suppressed(shop)).toEqual([]);
    shop.ctx.clock.advance({ days: 1 });
    await runUntilIdle(shop.ctx);
    for (const [n, status] of statuses.entries()) {
      const sent = await sendOne(shop, smtp, n);
      if (status) await post(shop, statusReport(sent, { recipient: person(n).email, status }));
    }
  }
  expect(await suppressed(shop)).toEqual(["p0@example.com hard_bounce"]);

  await shop.api("DELETE", "/suppressions?address=p0@example.com&channel=email");
  shop.ctx.clock.advance({ hours: 1 });
  const again = await sendOne(shop, smtp, 0);
  await post(shop, statusReport(again, { recipient: "p0@example.com", status: "5.2.2" }));
  expect(await suppressed(shop)).toEqual([]);
});

it("finds a run of soft bounces only if three span three days with nothing but soft bounces between", () => {
  const day = 86_400_000;
  const outcome = fc.constantFrom("soft", "soft", "soft", "silent", "arrived", "bounced");
  const attempt = fc.record({ sentAt: fc.nat(6 * day), outcome });
  fc.assert(
    fc.property(fc.uniqueArray(attempt, { selector: ({ sentAt }) => sentAt }), (attempts) => {
      const inOrder = attempts.toSorted((a, b) => a.sentAt - b.sentAt);
      const [, run = "", after = ""] =
        /(x*)(-*)$/.exec(
          inOrder.map((one) => ({ soft: "x", silent: "-" })[one.outcome as "soft"] ?? "!").join(""),
        ) ?? [];
      const [first, last] = [inOrder.at(-after.length - run.length), inOrder.at(-after.length - 1)];
      expect(keepsBouncing(attempts)).toBe(run.length >= 3 && last!.sentAt - first!.sentAt >= 3 * day);
    }),
    { seed: 5, numRuns: 500 },
  );
});

it("reads a mailbox once among workers, loses nothing to a lost connection, and touches no other mail", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const imap = await started(startImap());
  const returnPaths: string[] = [];
  const smtp = await shop.provider("mail", (options) =>
    startSmtp({ ...options, onEnvelope: ({ from }) => returnPaths.push(from) }),
  );
  const mailbox = { returnPath: "b@shop.example", ...imap.config };
  const configure = (config?: object): Promise<unknown> =>
    shop.api("PUT", "/providers/mail", smtp.providerBody({ ...mailbox, ...config }));
  await configure();
  for (const n of range(4)) await sendOne(shop, smtp, n);
  const bounce = (n: number): string =>
    statusReport({ to: returnPaths[n] }, { recipient: person(n).email, status: "5.1.1" });
  const read = (): Promise<unknown> => {
    ctx.clock.advance({ seconds: 30 });
    return Promise.all(range(3).map(() => readReportMailboxes(ctx)));
  };

  const letter = imap.add("Subject: Lunch?\r\n\r\nAt one.");
  const strangers = imap.add(statusReport({}, { recipient: "p3@example.com", status: "5.1.1" }));
  const ours = [imap.add(bounce(0)), imap.add(`${bounce(1)}${"x".repeat(3_000_000)}`)];
  imap.dropAt(new RegExp(`FETCH ${ours[1]?.uid} `));
  const logins = imap.logins();
  await read();
  expect(await shop.totals()).toEqual({ bounced: 1, sent: 3 });
  await read();
  await read();
  expect(await shop.totals()).toEqual({ bounced: 2, sent: 2 });
  expect(imap.logins()).toBe(logins + 3);
  expect([letter.reads, letter.flags, strangers.flags]).toEqual([0, [], []]);
  expect(ours[1]).toMatchObject({ reads: 1, flags: ["\\Seen"] });

  imap.renumber();
  imap.add(
    `From: MAILER-DAEMON@example.com\r\nTo: ${returnPaths[2]}\r\n\r\n<p2@example.com>: No such user\r\n`,
  );
  // As a worker that died while reading leaves it.
  await ctx.prisma.reportMailbox.updateMany({ data: { leasedUntil: new Date(+ctx.clock.now() + 45_000) } });
  await read();
  expect(await shop.totals()).toEqual({ bounced: 2, sent: 2 });
  await read();
  expect(await shop.totals()).toEqual({ bounced: 3, sent: 1 });

  await configure({ imapPassword: "not-the-password" });
  await runFor(ctx, { minutes: 2 }, { chores: 3 });
  expect(imap.logins()).toBe(logins + 5);
  expect(await shop.openAlerts()).toMatchObject([
    { kind: "mailbox_unreadable", message: expect.stringContaining("Wrong password [hidden]") },
  ]);
  await configure();
  await runFor(ctx, { seconds: 5 }, { chores: 2 });
  expect(await shop.openAlerts()).toEqual([]);

  // Stopping hangs up on a server that is silent, before or after its greeting, and blames no mailbox.
  for (const greeting of ["", "* OK Ready\r\n"]) {
    const silent = createServer((socket) =>
      socket
        .on("error", () => {})
        .resume()
        .write(greeting),
    );
    await configure({ imapPort: await listenInTest(silent) });
    ctx.clock.advance({ seconds: 30 });
    const chores = startChores(ctx, [["read", { everyMs: 1000, run: readReportMailboxes }]]);
    const [socket] = await once(silent, "connection");
    if (greeting) await once(socket, "data");
    await chores.stop();
    expect(await ctx.prisma.reportMailbox.findFirst()).toMatchObject({ leasedUntil: null, error: null });
  }
});

it("asks Twilio, three times at most, about the messages whose callback never came", async () => {
  const shop = await openShop();
  const twilio = await shop.provider("sms", startTwilio);
  for (const n of range(4)) await shop.send(person(n), { channels: ["sms"] });
  await runUntilIdle(shop.ctx);
  const [reported, delivered, landline, silent] = twilio.received;
  await twilio.report(reported!, "delivered");
  twilio.settleSilently(delivered!, "delivered");
  twilio.settleSilently(landline!, "bounced");
  await runFor(shop.ctx, { minutes: 14 }, { chores: 1 });
  expect(twilio.polled).toEqual([]);
  await runFor(shop.ctx, { hours: 48 }, { chores: 6 });
  expect(await shop.totals()).toEqual({ delivered: 2, bounced: 1, sent: 1 });
  expect(twilio.polled.toSorted()).toEqual(
    [delivered, landline, silent, silent, silent].map((one) => one!.id).toSorted(),
  );
  expect(await shop.ctx.prisma.statusPoll.count()).toBe(0);
});
