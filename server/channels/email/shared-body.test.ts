import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { startSendgrid } from "#e2e/emulators/sendgrid.ts";
import { startSes } from "#e2e/emulators/ses.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runFor } from "#worker/testing.ts";
import type { Message } from "../adapter/adapter.ts";
import { adapterFor } from "../adapters.ts";
import { connectTo, sampleMessage, started } from "../testing.ts";
import type { EmailContent } from "./definition.ts";

const awkward = [
  '"',
  "\n",
  "{{",
  "}}",
  "{",
  "[%",
  "%]",
  "[",
  "%",
  "{{v0}}",
  "[%v1%]",
  "$&",
  "\\",
  "Zoë 🔔",
  "<b>",
];
const words = fc
  .array(fc.constantFrom(...awkward, "a", "b", " "), { maxLength: 3 })
  .map((parts) => parts.join(""));

function email(n: number, name: string, changes?: Partial<Message<EmailContent>>): Message<EmailContent> {
  const content = {
    subject: `For ${name.replaceAll("\n", " ")}`,
    html: `<a href="https://shop.example/${n}">${name}</a><p class="${name}">Same for all</p>`,
    text: `Hello\n${name}\nSame for all`,
  };
  const envelope = { headers: { "List-Unsubscribe": `<https://belfry.test/u/${n}>` } };
  return sampleMessage("email", n, { content, envelope, ...changes });
}

describe.each([
  ["sendgrid", startSendgrid],
  ["ses", startSes],
] as const)("%s", (type, start) => {
  const split = (messages: Message[]): Message[][] => adapterFor(type).split!(messages);

  async function setUp(): Promise<(messages: Message<EmailContent>[]) => Promise<number[]>> {
    const emulator = await started<Awaited<ReturnType<typeof start>>>(start());
    const connection = await connectTo(emulator.providerBody());
    return async (messages) => {
      const groups = split(messages);
      for (const group of groups) {
        expect((await connection.send(group)).outcomes).toMatchObject(
          group.map(() => ({ kind: "accepted" })),
        );
      }
      const received = emulator.received.splice(0);
      expect(received).toHaveLength(messages.length);
      for (const { deliveryId, to, content, envelope } of messages) {
        const own = received.find((one) => one.deliveryId === deliveryId)!;
        const { subject, html, text = "", headers } = await emulator.read(own);
        expect({ to: own.to, subject, html, text }).toEqual({ to, ...content });
        expect(headers?.["list-unsubscribe"]).toBe(envelope?.headers?.["List-Unsubscribe"]);
      }
      return groups.map((group) => group.length);
    };
  }

  it("gives everyone exactly their own email, whatever their text holds", async () => {
    const send = await setUp();
    const property = fc.asyncProperty(fc.array(words, { minLength: 2, maxLength: 8 }), async (names) => {
      await send(names.map((name, n) => email(n, name)));
    });
    await fc.assert(property, { seed: 9, numRuns: 40 });
  });

  it("shares a request only where it can", async () => {
    const send = await setUp();
    const odd = (n: number, changes: Partial<Message<EmailContent>>): Message<EmailContent> =>
      email(n, "Odd", changes);
    const sizes = await send([
      ...range(44).map((n) => email(n, `Person ${n}`)),
      odd(44, { to: email(0, "").to }),
      odd(45, { envelope: { from: "other@shop.example" } }),
      odd(46, { envelope: { cc: ["boss@example.com"] } }),
      odd(47, { content: { ...email(47, "Odd").content, text: "" } }),
      email(48, "{{name}} [%name%]"),
    ]);
    expect(sizes).toEqual([44, 1, 1, 1, 1, 1]);
  });

  it("keeps within the provider's limits on tags and size", async () => {
    const send = await setUp();
    const long = await send(range(50).map((n) => email(n, `${n} ${"é".repeat(4000)}`)));
    const many = await send(range(3).map((n) => email(n, `${n}\n`.repeat(120))));
    expect([long.length, many.length]).toEqual(type === "ses" ? [4, 1] : [50, 3]);
  });

  it("batches a campaign, and fails only the member who is refused", async () => {
    const shop = await openShop();
    const emulator = await shop.provider<Awaited<ReturnType<typeof start>>>("mail", start);
    const notifications = range(12).map((n) => ({
      template: "news",
      channels: ["email"],
      to: { ...person(n), name: `Person ${n}` },
    }));
    await shop.api("POST", "/notifications/batch", { notifications });
    emulator.behave({ action: "rejectMessage", to: person(11).email });
    await runFor(shop.ctx, { seconds: 20 }, { chores: 1 });
    expect(emulator.requests[0]).toHaveLength(12);
    expect(await shop.totals()).toEqual({ sent: 11, failed: 1 });
    const read = await Promise.all(emulator.received.map((one) => emulator.read(one)));
    expect(new Set(read.map(({ headers }) => headers?.["list-unsubscribe"])).size).toBe(11);
    for (const [index, { to }] of emulator.received.entries()) {
      expect(read[index]?.html).toContain(`Hi Person ${/\d+/.exec(to)?.[0]}.`);
    }
  });
});
