import { expect, it } from "vitest";
import { startResend } from "#e2e/emulators/resend.ts";
import { startTwilio } from "#e2e/emulators/twilio.ts";
import { openShop, person, range, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { sortMessageIds } from "#server/ledger/deliveries/message-ids.ts";

const find = (shop: Shop, q: string): ReturnType<Shop["api"]> =>
  shop.api("GET", `/search?${new URLSearchParams({ q })}`);
const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);

it("finds a message by whatever support was given", async () => {
  const shop = await openShop();
  await shop.provider("mail", startResend);
  await shop.provider("texts", startTwilio);
  const ada = { id: "u_ada", name: "Ada Lovelace", email: "ada@example.com", phone: "+442079460958" };
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  const traceparent = `00-${traceId}-00f067aa0ba902b7-01`;
  const { body: sent } = await shop.request(
    "POST",
    "/api/v1/notifications",
    { template: "order", to: ada, channels: ["email", "sms"] },
    { "idempotency-key": "Shipped-8814", traceparent },
  );
  const batchTrace = "7".repeat(32);
  const others = range(30).map((n) => ({
    template: "order",
    to: person(n),
    channels: ["email"],
    idempotencyKey: `item-${n}`,
  }));
  await shop.request(
    "POST",
    "/api/v1/notifications/batch",
    { notifications: others },
    { "idempotency-key": "run-7", traceparent: traceparent.replace(traceId, batchTrace) },
  );
  await runUntilIdle(shop.ctx);
  const [email, sms] = [await shop.delivery(sent.id), await shop.delivery(sent.id, "sms")];
  const deliveriesFor = async (q: string): Promise<string[]> =>
    idsOf((await find(shop, q)).deliveries).toSorted();

  const people = ["u_ada", " ADA@Example.com ", "Ada <ada@example.com>", "ada@example.com,", "lovelace"];
  const numbers = [
    "+44 20 7946 0958",
    "0044 (0)20 7946-0958",
    "020 7946 0958",
    "tel:+442079460958",
    "020–7946‑0958",
    "Mobile no.: 020 7946 0958",
    "011 44 20 7946 0958",
  ];
  for (const q of [...people, ...numbers])
    expect(idsOf((await find(shop, q)).recipients), q).toEqual(["u_ada"]);
  const ofSend = [sent.id, sent.id.toUpperCase(), traceId, traceparent, '"Shipped-8814"'];
  for (const q of [...people, ...numbers, ...ofSend])
    expect(await deliveriesFor(q), q).toEqual(idsOf([email, sms]).toSorted());
  for (const q of [email.id, `<${email.id}@shop.example>`, `https://belfry.test/deliveries/${email.id}`])
    expect(await deliveriesFor(q), q).toEqual([email.id]);
  expect((await find(shop, email.id)).deliveries[0].explanation).toBe(email.explanation);
  expect(await find(shop, batchTrace)).toMatchObject({
    deliveries: { length: 8 },
    more: { deliveries: true },
  });
  expect(await shop.deliveries(`q=${batchTrace}`)).toHaveLength(30);
  expect(await shop.deliveries("q=run-7")).toHaveLength(30);
  expect(await shop.deliveries("q=item-7")).toMatchObject([{ recipientId: "u_7" }]);
  for (const q of ["nobody", "%", "dlv_zzz_1", "ntf_zzzzzzzzzzzzzzzz", "'"])
    expect(await deliveriesFor(q), q).toEqual([]);

  // By the provider's id, before and after the chore has sorted them.
  const all = await shop.deliveries();
  for (const round of ["unsorted", "sorted"]) {
    for (const { id, providerMessageId } of all.slice(-6))
      expect(await deliveriesFor(providerMessageId!.toUpperCase()), round).toEqual([id]);
    expect(idsOf(await shop.deliveries(`q=${sms.providerMessageId}`))).toEqual([sms.id]);
    await sortMessageIds(shop.ctx, 1);
  }
  expect(await shop.ctx.db.query(sql`select from belfry.unsorted_message_ids`)).toEqual([]);
  await shop.ctx.db.query(sql`update belfry.deliveries set provider_message_id = null`);
  expect(await deliveriesFor(sms.providerMessageId)).toEqual([]);
});

it("finds people by addresses that are no longer, or never were, theirs, until they are deleted", async () => {
  const shop = await openShop();
  const first = await shop.send({ id: "u_1", email: "old@example.com", phone: "+442079460958" });
  await shop.send("u_1", { address: { email: "verify@example.com" } });
  await shop.send({ email: "guest@example.com" });
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/recipients/u_1", { email: "new@example.com", phone: null });
  const later = await shop.send("u_1", { sendAt: "2027-03-02T09:00:00Z" });

  const former = { id: "u_1", match: "former_address" };
  expect(await find(shop, "Old@example.com")).toMatchObject({
    recipients: [former],
    deliveries: [{ address: "verify@example.com" }, { notificationId: first }],
    notifications: [
      { id: later, explanation: "Not sent yet: it is scheduled to go on 2 March at 09:00:00 UTC." },
    ],
  });
  expect((await find(shop, "020 7946 0958")).recipients).toMatchObject([former]);
  expect((await find(shop, "verify@example.com")).recipients).toMatchObject([
    { match: "redirected_address" },
  ]);
  expect(await find(shop, "guest@example.com")).toMatchObject({
    recipients: [{ guest: true }],
    deliveries: [{}],
  });
  expect((await shop.api("GET", "/recipients/u_1/export")).otherAddresses).toHaveLength(3);

  await shop.api("DELETE", "/recipients/u_1");
  expect(await shop.ctx.db.query(sql`select from belfry.other_addresses`)).toEqual([]);
  expect(await shop.request("GET", `/api/v1/notifications/${first}`)).toMatchObject({ status: 404 });
});

it("reads an address, a number or a name out of what was pasted", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", {
    email: "a.b@example.test",
    phone: "+14155550123",
    name: "Łukasz Jan Østergaß",
  });
  await shop.api("PUT", "/recipients/u_2", { email: "jan@other.test", name: "Łukasz Nowak" });
  const pasted = [
    "Email: a.b@example.test",
    "E-Mail:A.B@example.test.",
    "(a.b@example.test)",
    "a.b@example,test",
    "a,b @ example.test",
    "a.b [at] example [dot] test",
    "Łukasz <mailto:a.b@example.test> wrote:",
    "a.b@example.test,c@example.test",
    "Tel. 415 555 0123",
    "Phone (415) 555-0123 (mobile)",
    "Tel.+1 415 555 0123 ext. 12",
    "(415 555 0123)",
    "Østergaß, Łukasz",
    "ostergass lukasz",
    "lukasz jan",
    "c@example.test,a.b@example.test",
    "From: help@shop.example To: Łukasz <a.b@example.test>",
    `${"My order never came. ".repeat(60)}Regards, a.b@example.test`,
    "Hello, on 2027-03-01 no code came. My number is 415-555-0123, thanks",
    "Name: Mr Łukasz Østergaß",
    "User ID: u_1",
  ];
  for (const round of ["stale", "indexed"]) {
    for (const q of pasted) expect(idsOf((await find(shop, q)).recipients), `${round} ${q}`).toEqual(["u_1"]);
    expect(idsOf((await find(shop, "lukasz")).recipients)).toEqual(["u_2", "u_1"]);
    await runUntilIdle(shop.ctx);
  }
});

it("finds emails by their cc and bcc, and an address that is only suppressed", async () => {
  const shop = await openShop();
  const earlier = await shop.send(person(1), {
    channels: ["email", "sms"],
    email: { cc: "Boss@example.com" },
  });
  // The first was stored before there were hashes.
  await shop.ctx.db.query(sql`delete from belfry.copy_hashes`);
  await runUntilIdle(shop.ctx);
  const later = await shop.send(person(2), { email: { bcc: ["boss@example.com", "files@example.com"] } });
  await shop.send(person(3));
  await runUntilIdle(shop.ctx);
  expect(await find(shop, "boss@example.com")).toMatchObject({
    recipients: [],
    copiedIn: [later, earlier],
    deliveries: [{ notificationId: later }, { notificationId: earlier, channel: "email" }],
  });
  expect(await shop.deliveries("q=files@example.com")).toMatchObject([{ notificationId: later }]);

  for (const address of ["gone@example.com", "+442079460958"])
    await shop.api("POST", "/suppressions", { address });
  for (const q of ["Email: gone@example.com", "020 7946 0958"])
    expect((await find(shop, q)).suppressions, q).toMatchObject([{ reason: "manual" }]);
});

it("offers people whose stored address has a typo, apart from the matches", async () => {
  const shop = await openShop();
  await shop.send({ id: "u_1", email: "grace.hoper@example.com", phone: "+14155550132" });
  await shop.send({ id: "u_2", email: "alan@gmial.con" });
  await shop.send({ id: "u_3", email: "alan@outlook.com" });
  await shop.send({ email: "alan@outlok.com" });
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/recipients/u_4", { email: "joan+shop@example.com" });
  const near = {
    "grace.hopper@example.com": "u_1",
    "+1 415 555 0123": "u_1",
    "alan@gmail.com": "u_2",
    "alan+shop@outlook.com": "u_3",
    "joan@example.com": "u_4",
  };
  for (const [q, id] of Object.entries(near))
    expect(await find(shop, q), q).toMatchObject({ recipients: [], deliveries: [], nearMatches: [{ id }] });
  expect(await find(shop, "alan@outlook.com")).toMatchObject({
    recipients: [{ id: "u_3" }],
    nearMatches: [{ email: "alan@outlok.com" }],
  });
  expect(await shop.deliveries("q=alan@gmail.com")).toEqual([]);
});

it("knows what was sent to an address before it was corrected", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", { email: "ada@exmaple.com" });
  await shop.send({ email: "ada@exmaple.com" });
  await runUntilIdle(shop.ctx);
  await shop.api("PUT", "/recipients/u_1", { email: "ada@example.com" });
  expect(await shop.api("GET", "/recipients/u_1/why-not?template=order")).toMatchObject({
    verdict: "has_delivery",
    explanation: expect.stringContaining("addressed to ada@exmaple.com, which is not their address now"),
  });
});
