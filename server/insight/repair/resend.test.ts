import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, person, type Shop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { sql } from "#server/platform/db/sql.ts";
import { resendDelivery } from "./resend.ts";

/** Sends a notification's delivery again, and returns the new delivery once it has gone. */
async function resend(shop: Shop, first: string, body?: object, channel = "email"): ReturnType<Shop["api"]> {
  const delivery = await shop.delivery(first, channel);
  const { id } = await shop.api("POST", `/deliveries/${delivery.id}/resend`, body);
  await runUntilIdle(shop.ctx);
  return shop.delivery(id, channel);
}

async function sent(shop: Shop, to: unknown, fields?: object): Promise<string> {
  const id = await shop.send(to, fields);
  await runUntilIdle(shop.ctx);
  return id;
}

/** Makes a dead letter of a delivery, with these words of its provider. */
async function deadLetter(shop: Shop, to: { email: string }, detail: string): Promise<string> {
  const id = await sent(shop, to);
  await shop.ctx.db.query(sql`
    update belfry.deliveries set state = 'failed', reason = 'rejected', failed_at = created_at, detail = ${detail}
    where address = ${to.email}`);
  return id;
}

it("sends a guest's receipt to the right address, where they have ordered before", async () => {
  const shop = await openShop();
  const earlier = await shop.delivery(await sent(shop, { email: "ada@example.com" }));
  const typo = await sent(shop, { email: "ada@exmaple.com", name: "Ada" }, { data: { n: 7 } });

  expect(await resend(shop, typo, { address: " Ada@Example.com", saveAddress: true })).toMatchObject({
    state: "sent",
    address: "ada@example.com",
    recipientId: earlier.recipientId,
    content: { text: expect.stringContaining("Hi Ada. Order 7") },
  });
  const first = await shop.delivery(typo);
  expect(first).toMatchObject({
    resent: true,
    guest: true,
    nextStep: expect.stringContaining("sent it again"),
  });
  expect(first.timeline.filter(({ type }: { type: string }) => type === "resent")).toHaveLength(1);
});

it("corrects a redirected send or a number, and changes a profile only when asked", async () => {
  const shop = await openShop();
  const profile = (): ReturnType<Shop["api"]> => shop.api("GET", "/recipients/u_1");
  const redirected = await sent(shop, person(1), { address: { email: "new@exmaple.com" } });
  expect(await resend(shop, redirected, { address: "new@example.com" })).toMatchObject({
    address: "new@example.com",
    recipientId: "u_1",
  });
  expect(await profile()).toMatchObject({ email: "p1@example.com" });

  const text = await sent(shop, "u_1", { channels: ["sms"] });
  expect(await resend(shop, text, { address: "+1 415 555 0199", saveAddress: true }, "sms")).toMatchObject({
    address: "+14155550199",
    redirected: false,
  });
  expect(await profile()).toMatchObject({ phone: "+14155550199" });

  const path = `/api/v1/deliveries/${(await shop.delivery(redirected)).id}/resend`;
  const unusable = ["", "+14155550199", "NEW@exmaple.com"].map((address) => ({ address }));
  for (const body of [...unusable, { saveAddress: true }])
    expect((await shop.request("POST", path, body)).body.error.details).toMatchObject([{ field: "address" }]);
});

it("cancels the first message if it still waits, so that only the corrected one goes", async () => {
  const shop = await openShop();
  await shop.api("PUT", "/recipients/u_1", { email: "p1@exmaple.com" });
  await shop.api("PATCH", "/recipients/u_1/preferences", { quietHours: { from: "08:00", to: "20:00" } });
  const first = await sent(shop, "u_1", { template: "news" });
  expect(await resend(shop, first, { address: "p1@example.com", saveAddress: true })).toMatchObject({
    reason: "quiet_hours",
  });
  expect(await shop.delivery(first)).toMatchObject({
    state: "cancelled",
    explanation: "Not sent: the team sent it to a corrected address instead.",
  });
  expect(await shop.totals()).toEqual({ cancelled: 1, queued: 1 });
});

it("sends again what today's template could not", async () => {
  const shop = await openShop();
  const first = await sent(shop, person(1));
  const content = { en: { email: { subject: "{{ data.total }}", html: "<p>Thanks</p>" } } };
  await shop.api("PUT", "/templates/order", { category: "transactional", content, confirm: true });
  expect(await resend(shop, first)).toMatchObject({ state: "sent", content: { subject: "Order 1 shipped" } });
});

it("mails the cc and bcc again only when asked", async () => {
  const shop = await openShop();
  const email = { cc: "boss@example.com", bcc: "files@example.com" };
  const first = await sent(shop, person(1), { email });
  expect(await shop.delivery(first)).toMatchObject({ copies: Object.values(email) });
  expect(await resend(shop, first)).toMatchObject({ state: "sent", copies: [] });
  expect(await resend(shop, first, { copies: true })).toMatchObject({ copies: Object.values(email) });
});

it("never replays a letter that was sent again", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  const [plain, corrected, unnoted] = [
    await deadLetter(shop, person(1), "554 No"),
    await deadLetter(shop, { email: "guest@exmaple.com" }, "554 No"),
    await deadLetter(shop, person(2), "554 No"),
  ];
  await deadLetter(shop, person(3), "554 No");
  // A resend that left no event, and left its letter in the list.
  await resend(shop, unnoted);
  await shop.ctx.db.query(sql`delete from belfry.delivery_events where type = 'resent'`);
  await shop.ctx.db.query(sql`update belfry.deliveries set failed_at = created_at where state = 'failed'`);
  await resend(shop, plain);
  await resend(shop, corrected, { address: "guest@example.com" });

  expect(await shop.api("POST", "/dead-letters/replay", { filter: { reason: "rejected" } })).toEqual({
    replayed: 1,
    refused: [{ count: 1, message: expect.stringContaining("already sent it again") }],
  });
  const { id, replayable } = await shop.delivery(corrected);
  expect(replayable).toBe(false);
  expect(await shop.request("POST", `/api/v1/deliveries/${id}/replay`)).toMatchObject({ status: 409 });
  await runUntilIdle(shop.ctx);
  expect(smtp.received).toHaveLength(8);
});

it("shows each answer of a provider as a cause, whatever addresses and ids it names", async () => {
  const shop = await openShop();
  const answers = [
    "550 5.7.1 <p0@example.com>: blocked, id 4Xk29fQ1zz at 09:00:01",
    "550 5.7.1 <p1@example.com>: blocked, id 9Ab77cD0yy at 10:12:44",
    "550 5.7.26 <p2@example.com>: blocked, id 1Qq11aA1aa at 09:00:01",
    "554 Message contains a virus",
  ];
  for (const [n, answer] of answers.entries()) await deadLetter(shop, person(n), answer);
  const { data, total } = await shop.api("GET", "/dead-letters/causes");
  expect({ data, total }).toMatchObject({ data: [{ count: 2 }, { count: 1 }, { count: 1 }], total: 4 });
  const { answer } = data[0];
  expect((await shop.api("GET", `/dead-letters?answer=${answer}`)).data).toMatchObject([
    { recipientId: "u_1" },
    { recipientId: "u_0" },
  ]);
  expect(await shop.api("POST", "/dead-letters/replay", { filter: { answer } })).toMatchObject({
    replayed: 2,
  });
});

it("discards no letter that failed after its cause was shown", async () => {
  const shop = await openShop();
  await shop.provider("mail", startSmtp);
  await deadLetter(shop, person(1), "554 No");
  const [{ answer, lastAt }] = (await shop.api("GET", "/dead-letters/causes")).data;
  shop.ctx.clock.advance({ minutes: 1 });
  await deadLetter(shop, person(2), "554 No");
  expect(await shop.api("POST", "/dead-letters/discard", { filter: { answer, lastAt } })).toEqual({
    discarded: 1,
  });
  expect((await shop.api("GET", "/dead-letters")).data).toMatchObject([{ recipientId: "u_2" }]);
});

it("lets only one of two people send it again, until the other has seen that", async () => {
  const shop = await openShop();
  const { id } = await shop.delivery(await sent(shop, person(1)));
  const again = (resends: number): Promise<unknown> =>
    resendDelivery({ ...shop.ctx, seen: { resends, currentAddress: "p1@example.com" } }, { id });
  const outcomes = await Promise.allSettled([again(0), again(0)]);
  expect(outcomes.filter(({ status }) => status === "rejected")).toMatchObject([
    { reason: { message: expect.stringContaining("has just sent it again"), current: { resends: 1 } } },
  ]);
  await again(1);
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 3 });
});

it("replaces no address that a colleague has corrected meanwhile", async () => {
  const shop = await openShop();
  const { id, currentAddress } = await shop.delivery(await sent(shop, person(1)));
  await shop.api("PUT", "/recipients/u_1", { email: "theirs@example.com" });
  const correct = (shown: string): Promise<unknown> =>
    resendDelivery(
      { ...shop.ctx, seen: { resends: 0, currentAddress: shown } },
      { id, address: "mine@example.com", saveAddress: true },
    );
  await expect(correct(currentAddress)).rejects.toThrow("changed to theirs@example.com");
  expect(await shop.api("GET", "/recipients/u_1")).toMatchObject({ email: "theirs@example.com" });
  await correct("theirs@example.com");
  expect(await shop.api("GET", "/recipients/u_1")).toMatchObject({ email: "mine@example.com" });
});

it("changes nothing for a corrected address that is suppressed", async () => {
  const shop = await openShop();
  await deadLetter(shop, person(1), "554 No");
  await shop.api("POST", "/suppressions", { address: "dead@example.com" });
  const [{ id }] = (await shop.api("GET", "/dead-letters")).data;
  const correction = { address: "dead@example.com", saveAddress: true };
  const { body } = await shop.request("POST", `/api/v1/deliveries/${id}/resend`, correction);
  expect(body.error.details).toEqual([{ field: "address", message: expect.stringContaining("suppressed") }]);
  expect(await shop.api("GET", "/recipients/u_1")).toMatchObject({ email: "p1@example.com" });
  expect((await shop.api("GET", "/dead-letters")).data).toMatchObject([{ id }]);
});
