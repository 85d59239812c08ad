import PostalMime from "postal-mime";
import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { parseNotificationId } from "#server/channels/messages/ids.ts";
import { byChannel } from "#server/channels/registry.ts";
import type { Step } from "#server/ledger/backlog/backlog.ts";
import { reserveDue } from "#server/ledger/backlog/reservations.ts";
import { loadHollowIntents } from "#server/ledger/deliveries/intents.ts";
import { loadClaim } from "../pipeline/claim.ts";
import { commitClaim } from "../pipeline/commit.ts";
import { planClaim } from "../pipeline/prepare.ts";
import { createAttachmentRoom, joinLine } from "./attachments.ts";
import { openShop, person, range } from "../scenarios/testing.ts";
import { runUntilIdle, testWorker } from "../testing.ts";
import { sizeOf } from "./batch.ts";
import { createClaimant, Outlet } from "./outlet.ts";
import { shareInFlight } from "./in-flight.ts";

it("claims only the attachments that there is room for, and lets only other mail past the rest", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const { id: workerId } = await testWorker(ctx);
  const email = { attachments: [{ filename: "scan.pdf", content: "A".repeat(40_000) }] };
  for (const n of range(4)) await shop.send(person(n), { email });
  await shop.send(person("plain"));

  const outlets = byChannel(() => new Outlet(ctx, shareInFlight(1, () => 0)("standard")));
  const { attachments } = outlets.email;
  async function claim(bytes: number, step: Step = "email"): Promise<[sends: number, attachedBytes: number]> {
    attachments.bytes = bytes;
    const stream = { lane: "standard", step } as const;
    const claimant = await createClaimant(ctx, "standard", outlets);
    const rows = await reserveDue(ctx.db, stream, ctx.clock.now().getTime(), 100);
    const claimed = await loadClaim(ctx, { stream, rows, undecided: false }, claimant);
    const [batch] = await commitClaim(ctx, claimed, planClaim(ctx, claimed), { workerId, carriesOn: false });
    claimant.release();
    return [sizeOf(batch!.requests), batch!.attachedBytes];
  }
  expect(await claim(0, "fan-out")).toEqual([1, 0]);
  await shop.send(person("later"), {
    email: { attachments: [{ filename: "b.pdf", content: "A".repeat(50_000) }] },
  });
  expect(await claim(100_000, "fan-out")).toEqual([0, 0]);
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
