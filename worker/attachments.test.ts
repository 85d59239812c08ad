import PostalMime from "postal-mime";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { parseNotificationId } from "#server/channels/messages/ids.ts";
import { loadHollowIntents } from "#server/ledger/deliveries/intents.ts";
import { createAttachmentRoom, joinLine } from "./attachments.ts";
import { claimBatch } from "./claim.ts";
import { fanOut } from "./fan-out.ts";
import { openShop, person, range } from "./scenarios/testing.ts";
import { takeRows } from "./take.ts";
import { runUntilIdle, testWorker } from "./testing.ts";

it("claims only the attachments that there is room for, and lets only other mail past the rest", async () => {
  const shop = await openShop();
  const { id: workerId } = await testWorker(shop.ctx);
  const email = { attachments: [{ filename: "scan.pdf", content: "A".repeat(40_000) }] };
  for (const n of range(4)) await shop.send(person(n), { email });
  await shop.send(person("plain"));
  await fanOut(shop.ctx, "standard");

  const roomForAttachments = createAttachmentRoom();
  async function claim(bytes: number): Promise<[sends: number, attachedBytes: number]> {
    roomForAttachments.bytes = bytes;
    let claimed: [number, number] = [0, 0];
    await claimBatch(
      shop.ctx,
      { lane: "standard", step: "email" },
      {
        workerId,
        roomForAttachments,
        room: () => 100,
        onClaim: ({ requests, attachedBytes }) =>
          void (claimed = [requests.flatMap(({ members }) => members).length, attachedBytes]),
      },
      { isSlow: false, take: (...given) => takeRows(...given, 0), leaveSlow: () => Promise.resolve() },
    );
    return claimed;
  }
  expect(await claim(0)).toEqual([1, 0]);
  await shop.send(person("later"), {
    email: { attachments: [{ filename: "b.pdf", content: "A".repeat(50_000) }] },
  });
  await fanOut(shop.ctx, "standard");
  expect(await claim(100_000)).toEqual([0, 0]);
  shop.ctx.clock.advance({ seconds: 1 });
  expect(await claim(100_000)).toEqual([3, 120_000]);
  shop.ctx.clock.advance({ seconds: 1 });
  expect(await claim(1)).toEqual([1, 40_000]);
  shop.ctx.clock.advance({ seconds: 1 });
  expect(await claim(1)).toEqual([1, 50_000]);
  expect(await claim(100_000)).toEqual([0, 0]);
});

it("has a long line return a few at a time, with no empty turn and within half a minute", () => {
  const room = { ...createAttachmentRoom(), closedUntil: 1000 };
  expect([1, 99, 100, 100, 100, 1].map((count) => joinLine(room, count))).toEqual([
    1000, 1000, 1000, 1250, 1250, 1500,
  ]);
  expect(
    range(500)
      .map(() => joinLine(room, 200))
      .at(-1),
  ).toBe(31_000);
  room.closedUntil = 60_000;
  expect(joinLine(room, 1)).toBe(60_000);
});

it("leaves attachments out of memory while an escalation starts, and still sends them", async () => {
  const shop = await openShop();
  const smtp = await shop.provider("mail", startSmtp);
  await shop.api("PUT", "/templates/scan", {
    category: "transactional",
    escalation: [
      { channel: "email", afterSeconds: 0 },
      { channel: "sms", afterSeconds: 600 },
    ],
    content: { en: { email: { subject: "Scan", markdown: "Attached." }, sms: { body: "See your email." } } },
  });
  const email = { attachments: [{ filename: "scan.pdf", content: "A".repeat(40_000) }] };
  const id = parseNotificationId(await shop.send(person(1), { template: "scan", email }))!;

  const intent = (await loadHollowIntents(shop.ctx, shop.ctx.db, [id])).get(id);
  expect(intent?.options?.email?.attachments).toMatchObject([{ filename: "scan.pdf", content: "" }]);
  await runUntilIdle(shop.ctx);
  const { attachments } = await PostalMime.parse(smtp.received[0]!.raw);
  expect(attachments[0]?.content).toHaveProperty("byteLength", 30_000);
});
