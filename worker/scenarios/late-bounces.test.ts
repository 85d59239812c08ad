import { expect, it } from "vitest";
import { startSendgrid } from "#e2e/emulators/sendgrid.ts";
import { openShop, person, range } from "./testing.ts";

it("finds the delivery of a SendGrid bounce that lacks our id, and leaves the account's other mail alone", async () => {
  const shop = await openShop();
  const { clock } = shop.ctx;
  const sendgrid = await shop.provider("mail", startSendgrid);
  const send = async (n: number): Promise<string> => {
    const id = await shop.sendNow(person(n));
    clock.advance({ minutes: 10 });
    return id;
  };
  const bounce = (n: number, fields?: object): object => ({
    event: "bounce",
    type: "bounce",
    email: person(n).email.toUpperCase(),
    status: "5.1.1",
    reason: "550 5.1.1 User unknown",
    sg_event_id: `event${n}`,
    timestamp: Math.floor(clock.now().getTime() / 1000),
    ...fields,
  });
  const block = { type: "blocked", status: "5.7.1", reason: "550 5.7.1 Spam" };

  const longAgo = await send(0);
  clock.advance({ days: 8 });
  const first: string[] = [];
  for (const n of range(6)) first.push(await send(n + 1));
  const [, named] = sendgrid.received.slice(1);
  await sendgrid.report(sendgrid.received[1]!, "delivered");
  const second = [await send(1), await send(2), await send(3)];
  await sendgrid.report(sendgrid.received.at(-3)!, "delivered");
  const events = [
    bounce(0),
    bounce(1),
    bounce(2, { "smtp-id": `<${named!.id}@ismtpd-1>` }),
    bounce(3, block),
    bounce(4, block),
    bounce(5, { sg_message_id: "another-application.filter1" }),
    bounce(6, { event: "delivered" }),
    bounce(7),
    bounce(8, { email: "no\u0000address", timestamp: 8.6e12 }),
  ];
  clock.advance({ minutes: 10 });
  const afterwards = await send(1);
  expect((await sendgrid.sendEvents(events)).status).toBe(200);
  expect((await sendgrid.sendEvents(events)).status).toBe(200);

  const statesOf = (ids: string[]): Promise<string[]> =>
    Promise.all(ids.map(async (id) => (await shop.delivery(id)).state as string));
  expect(await statesOf(first)).toEqual(["delivered", "bounced", "sent", "failed", "sent", "sent"]);
  expect(await statesOf(second)).toEqual(["bounced", "sent", "sent"]);
  expect(await statesOf([longAgo, afterwards])).toEqual(["sent", "sent"]);
  const { data } = await shop.api("GET", "/suppressions");
  expect((data as { address: string }[]).map(({ address }) => address).toSorted()).toEqual([
    "p1@example.com",
    "p2@example.com",
  ]);
});
