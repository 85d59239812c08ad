import { expect, it } from "vitest";
import type { Emulator } from "#e2e/emulators/emulator.ts";
import { startResend } from "#e2e/emulators/resend.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { sql } from "#server/platform/db/sql.ts";
import { runFor, runUntilIdle, testWorker } from "../testing.ts";
import { openShop, person, range, type Shop } from "./testing.ts";

// Its time grows with the square of `ids`. With 900 it takes tens of milliseconds, and with 11,000 a minute.
const count = '{{ data.ids | where_exp: "i", "data.seen contains i" | size }}';
const dataOf = (size: number): object => ({ ids: range(size), seen: range(size, size - 3) });

async function slowShop<E extends Emulator>(
  start: Parameters<Shop["provider"]>[1],
  category = "transactional",
): Promise<[Shop, E]> {
  const shop = await openShop();
  const email = { subject: `${count} seen`, html: '<p>At {{ "now" | date: "%s.%L" }}</p>' };
  await shop.api("PUT", "/templates/report", { category, content: { en: { email } } });
  return [shop, (await shop.provider("mail", start)) as E];
}

const sendReport = (shop: Shop, n: number | string, size: number, fields?: object): Promise<string> =>
  shop.send(person(n), { template: "report", data: dataOf(size), ...fields });

it.each(["critical", "standard"])("lets other %s messages pass slow ones, which still go", async (lane) => {
  const [shop, smtp] = await slowShop(startSmtp);
  const endless = await sendReport(shop, "endless", 11_000, { lane });
  for (const n of range(10)) await sendReport(shop, n, 900, { lane });
  await sendReport(shop, "small", 3, { lane });
  await shop.send(person("other"), { lane });

  const worker = await testWorker(shop.ctx);
  await worker.runNextJob();
  // Two jobs at once, as in a real worker. On a busy machine the first claim may not get to the last message.
  await Promise.all([worker.drain(), worker.drain()]);
  await worker.drain();
  expect(smtp.received.findIndex(({ to }) => to === person("other").email)).toBeLessThan(6);
  expect(await shop.totals()).toEqual({ sent: 12, failed: 1 });
  expect((await smtp.read(smtp.received.at(-1)!)).subject).toBe("3 seen");
  expect(await shop.delivery(endless)).toMatchObject({
    reason: "render_error",
    explanation: expect.stringContaining("takes too long"),
  });
  expect(await shop.ctx.db.query(sql`select from belfry.backlog`)).toEqual([]);
});

it("lets a message that is a little slow pass those that are very slow", async () => {
  const [shop, smtp] = await slowShop(startSmtp);
  for (const n of range(3)) await sendReport(shop, n, 11_000);
  shop.ctx.clock.advance({ seconds: 1 });
  await sendReport(shop, "receipt", 900);

  const worker = await testWorker(shop.ctx);
  while ((await shop.totals()).queued !== 3) await worker.runNextJob();
  expect((await shop.totals()).failed).toBeUndefined();
  await smtp.waitFor(1);
  expect(smtp.received.map(({ to }) => to)).toEqual([person("receipt").email]);
});

it("keeps slow messages to the provider's rate, a cancellation and a pause", async () => {
  const [shop, smtp] = await slowShop(startSmtp);
  await shop.api("PUT", "/providers/mail", { ...smtp.providerBody(), ratePerSecond: 1 });
  for (const n of range(12)) await sendReport(shop, n, 1200, { cancelKey: n < 9 ? "kept" : "late" });
  await runFor(shop.ctx, { seconds: 3 }, { chores: 1 });
  const before = smtp.received.length;
  expect(before).toBeLessThanOrEqual(5);

  await shop.api("POST", "/operations/pause", {});
  await shop.api("POST", "/notifications/cancel", { cancelKey: "late" });
  await runFor(shop.ctx, { seconds: 20 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: before, cancelled: 3, queued: 9 - before });
  await shop.api("POST", "/operations/resume", {});
  await runFor(shop.ctx, { seconds: 40 }, { chores: 2 });
  expect(await shop.totals()).toEqual({ sent: 9, cancelled: 3 });
});

it("repeats a slow message's request unchanged, so that it arrives once", async () => {
  const [shop, resend] = await slowShop(startResend);
  await sendReport(shop, "endless", 11_000);
  resend.behave({ action: "acceptThenDrop", times: 1 });
  await sendReport(shop, 1, 900, { lane: "promotional" });
  await runFor(shop.ctx, { seconds: 5 }, { chores: 1 });
  expect(await shop.totals()).toEqual({ sent: 1, failed: 1 });
  expect([resend.requests.length, resend.received.length]).toEqual([2, 1]);
});

it("rehearses and sends a campaign whose message is slow", async () => {
  const [shop, smtp] = await slowShop(startSmtp, "marketing");
  await shop.api("PUT", "/lists/all", { name: "All" });
  for (const n of range(25)) await shop.api("PUT", `/recipients/u_${n}`, person(n));
  for (const n of range(25)) await shop.api("PUT", `/lists/all/members/u_${n}`, {});
  const plan = { name: "Report", template: "report", audience: { list: "all" }, data: dataOf(900) };
  const path = `/campaigns/${(await shop.api("POST", "/campaigns", plan)).id}`;
  await shop.api("POST", `${path}/rehearse`, {});
  await runUntilIdle(shop.ctx);
  expect(await shop.api("GET", `${path}/rehearsal`)).toMatchObject({ willSend: 25, renderErrors: 0 });

  await shop.api("POST", `${path}/start`, {});
  await runFor(shop.ctx, { seconds: 20 }, { chores: 3 });
  expect(smtp.received).toHaveLength(25);
  expect(await shop.api("GET", path)).toMatchObject({ state: "finished" });
});

it("holds only a few very long messages in memory at once", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const email = {
    subject: "Long",
    html: "<p>{% for n in (1..999) %}{{ data.line }}\n{% endfor %}</p>",
    text: "Long",
  };
  await shop.api("PUT", "/templates/long", { category: "transactional", content: { en: { email } } });
  smtp.behave({ action: "hang" });
  await shop.sendAll(range(40), { template: "long", data: { line: "a".repeat(900) } });
  await (await testWorker(shop.ctx)).runNextJob();
  expect((await shop.totals()).sending).toBeLessThan(16);
});
