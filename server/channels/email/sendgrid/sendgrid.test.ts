import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { startSendgrid } from "#e2e/emulators/sendgrid.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import type { ProviderEvent } from "../../adapter/adapter.ts";
import { connected, readingWebhooks, sampleMessage } from "../../testing.ts";
import { outcomeOf } from "./connection.ts";

it("passes on senders, copies and attachments, and asks SendGrid to rewrite nothing", async () => {
  const [sendgrid, { sendOne }] = await connected(startSendgrid());
  const message = sampleMessage("email");
  message.envelope = {
    from: '"Shop, Zoë" <zoe@shop.example>',
    replyTo: "help@shop.example",
    cc: ["boss@example.com", message.to],
    bcc: ["boss@example.com"],
    headers: { "X-Order": "1\r\nBcc: someone@example.com" },
    attachments: [{ filename: "a.csv", content: "YSxi", contentType: "text/csv; charset=utf-8" }],
  };
  expect(await sendOne(message)).toMatchObject({ kind: "accepted" });
  const read = await sendgrid.read(sendgrid.received[0]!);
  expect(read).not.toHaveProperty("bcc");
  expect(read).toMatchObject({
    from: "Shop, Zoë <zoe@shop.example>",
    reply_to: { email: "help@shop.example" },
    cc: [{ email: "boss@example.com" }],
    headers: { "x-order": "1 Bcc: someone@example.com" },
    attachments: [{ filename: "a.csv", content: "YSxi", type: "text/csv" }],
    tracking_settings: { click_tracking: { enable: false }, subscription_tracking: { enable: false } },
  });
});

it.each([
  [401, "Maximum credits exceeded", { kind: "throttled", quota: true }],
  [403, "access forbidden", { kind: "misconfigured", scope: "provider" }],
  [413, "too large", { kind: "rejected" }],
  [502, undefined, { kind: "in_doubt" }],
])("reads %i %s", (status, message, outcome) => {
  const json = message && { errors: [{ message }] };
  expect(outcomeOf({ status, headers: {}, text: "", json })).toMatchObject(outcome);
});

describe("events", () => {
  async function meaningsOf(given: object[]): Promise<Partial<ProviderEvent>[]> {
    const { emulator, events } = await readingWebhooks(startSendgrid);
    await emulator.sendEvents(given.map((event) => ({ sg_event_id: "e", delivery_id: "dlv_a_1", ...event })));
    return events.map(({ type, soft, refusal }) => ({
      type,
      soft,
      blocks: refusal?.certain && refusal.scope,
    }));
  }

  it("condemn an address only if it is dead", async () => {
    const cases = [
      [{ event: "processed" }, { type: "accepted" }],
      [{ event: "deferred", response: "450 4.2.2 over quota" }, { type: "delayed" }],
      [{ event: "bounce", type: "bounce", status: "5.1.1", reason: "550 user unknown" }, { type: "bounced" }],
      [{ event: "bounce", type: "bounce", status: 550, reason: "550 no" }, { type: "bounced" }],
      [
        { event: "bounce", type: "bounce", status: "5.2.2", reason: "552 full" },
        { type: "failed", soft: true },
      ],
      [{ event: "bounce", type: "bounce", status: "5.7.1", reason: "550 DMARC" }, { type: "failed" }],
      [{ event: "bounce", type: "blocked", status: "5.1.1", reason: "550 no" }, { type: "failed" }],
      [{ event: "dropped", reason: "Bounced Address" }, { type: "bounced" }],
      [{ event: "dropped", reason: "Invalid" }, { type: "bounced" }],
      [
        {
          event: "bounce",
          type: "blocked",
          reason: "552 1 Requested mail action aborted, mailbox not found",
        },
        { type: "bounced" },
      ],
      [{ event: "dropped", reason: "Spam Content" }, { type: "failed" }],
      [
        { event: "dropped", reason: "Recipient List over Package Quota" },
        { type: "failed", blocks: "provider" },
      ],
    ] as const;
    const others = [{ event: "unsubscribe" }, { event: "delivered", delivery_id: undefined }];
    expect(await meaningsOf([...others, ...cases.map(([event]) => event)])).toEqual(
      cases.map(([, meaning]) => meaning),
    );
  });

  const samples = join(packageRoot, "../shared/samples/webhooks-sendgrid");

  it.skipIf(!existsSync(samples))("are read rightly as SendGrid really sent them", async () => {
    const files = readdirSync(samples)
      .filter((name) => name.endsWith(".json"))
      .toSorted();
    const events = files.flatMap((name) => JSON.parse(readFileSync(join(samples, name), "utf8")) as object[]);
    const complained = { type: "complained" };
    expect(await meaningsOf(events)).toEqual([
      { type: "failed", soft: true },
      { type: "delivered" },
      { type: "failed" },
      complained,
      complained,
      complained,
    ]);
  });
});
