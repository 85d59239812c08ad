import fc from "fast-check";
import PostalMime, { type Email } from "postal-mime";
import { expect, it } from "vitest";
import type { Message } from "../../../adapter/adapter.ts";
import { sampleMessage, testNow } from "../../../testing.ts";
import { Spliced } from "../../../messages/spliced.ts";
import { anySpliced } from "../../../messages/testing.ts";
import { textBody } from "./encoding.ts";
import { composeMail, type Mail } from "./mime.ts";
import type { EmailContent } from "../../definition.ts";

const compose = (changes: Partial<Message<EmailContent>>): Mail =>
  composeMail(
    sampleMessage("email", 1, changes),
    { from: "Shop <hello@shop.example>" },
    "proof",
    testNow,
  ) as Mail;

/** Reads it as a server would: up to the first lone dot, undoing the doubled ones. */
function receive(mail: Mail): Promise<Email> {
  const data = mail.data();
  expect(data.indexOf("\r\n.\r\n")).toBe(data.length - 5);
  expect(data.replaceAll("\r\n", "")).not.toMatch(/[\r\n]|[^\p{ASCII}]/u);
  expect(data).not.toContain("\0");
  expect(Math.max(...data.split("\r\n").map((line) => line.length))).toBeLessThanOrEqual(998);
  return PostalMime.parse(data.slice(0, -3).replaceAll("\r\n.", "\r\n"));
}

const lineTricks = ["\n", "\r\n", "\r", "\n.\n", "\r\n.\r\n", ".", "..", "\r\nBcc: spy@example.com"];
const mimeTricks = ["=", '"', "\\", ",", "<", ">", "=?utf-8?B?SGk=?=", "--=_belfry_alternative--"];
const awkwardText = [" ", "\t", "\0", "x".repeat(1200), "word ".repeat(250), "é", "日本語", "🔔"];
const nasty = fc.constantFrom(...lineTricks, ...mimeTricks, ...awkwardText);
const anyText = fc
  .array(fc.oneof(nasty, fc.string(), fc.string({ unit: "grapheme", maxLength: 5 })), { maxLength: 6 })
  .map((pieces) => `a${pieces.join("")}z`);

const lines = (text = ""): string => text.replaceAll(/\r\n?/g, "\n").trimEnd();
const words = (text = ""): string => text.replaceAll(/[ \t\r\n]+/g, " ");

it("encodes a spliced body as it would the whole text", () => {
  const ascii = [...lineTricks, "--=_belfry", "=", "_", "=_bel", "fry", "x".repeat(40), "y".repeat(495)];
  fc.assert(
    fc.property(fc.oneof(anySpliced(ascii), anySpliced([...ascii, ...awkwardText])), (text) => {
      expect(textBody(text)).toBe(textBody(new Spliced(text.text)));
    }),
    { seed: 19, numRuns: 5000 },
  );
});

it("is read back exactly by another parser, whatever the text", async () => {
  const message = fc.record({ subject: anyText, text: anyText, html: anyText, note: anyText });
  await fc.assert(
    fc.asyncProperty(message, async ({ note, ...content }) => {
      const email = await receive(compose({ content, envelope: { headers: { "X-Note": note } } }));
      expect(words(email.subject)).toBe(words(content.subject));
      expect(lines(email.text)).toBe(lines(content.text));
      expect(lines(email.html)).toBe(lines(content.html));
      expect(email.headers.map(({ key }) => key).join(" ")).toBe(
        "from to message-id date subject x-trace-id x-belfry-delivery x-note mime-version content-type",
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

it("keeps attachments and their names", async () => {
  // The parser decodes what looks like an encoded word a second time, hence no "?".
  const filename = anyText.map((name) =>
    name
      .replaceAll(/[\p{Cc}?]/gu, "_")
      .slice(0, 250)
      .replace(/\p{Surrogate}/u, ""),
  );
  await fc.assert(
    fc.asyncProperty(
      filename,
      fc.uint8Array({ maxLength: 400, size: "max" }),
      anyText,
      async (name, bytes, type) => {
        const content = Buffer.from(bytes).toString("base64");
        const attachments = [{ filename: `${name}.pdf`, content, contentType: type }];
        const mail = compose({ envelope: { attachments } });
        const email = await receive(mail);
        expect(email.attachments).toMatchObject([{ filename: `${name}.pdf`, mimeType: "application/pdf" }]);
        // Outlook reads the name in Content-Type.
        const withoutDisposition = (): string =>
          mail.data().replace(/Content-Disposition: .*(?:\r\n .*)*\r\n/, "");
        const { attachments: named } = await receive({ ...mail, data: withoutDisposition });
        expect(named).toMatchObject([{ filename: `${name}.pdf` }]);
        expect(new Uint8Array(email.attachments[0]?.content as ArrayBuffer)).toEqual(bytes);
        expect(lines(email.text)).toBe("Hello & welcome");
      },
    ),
    { seed: 2, numRuns: 100 },
  );
});

it.each([
  ["发票.pdf", 'name="=?UTF-8?B?5Y+R56WoLnBkZg==?="'],
  ["March; final.pdf", 'name="March; final.pdf"'],
])("names the attachment %s in its Content-Type", (filename, parameter) => {
  const mail = compose({ envelope: { attachments: [{ filename, content: "" }] } });
  expect(mail.data()).toContain(`Content-Type: application/pdf;\r\n ${parameter}\r\n`);
});

it("handles bodies larger than its reused buffer", async () => {
  const content = { subject: "Big", text: ".\n".repeat(70_000), html: "日本語".repeat(100_000) };
  const data = compose({ content }).data();
  const email = await PostalMime.parse(data.slice(0, -3).replaceAll("\r\n.", "\r\n"));
  expect(lines(email.text) === lines(content.text) && lines(email.html) === content.html).toBe(true);
});

it("names copies, hides blind ones, and prefers the send's sender to the template's", async () => {
  const mail = compose({
    content: {
      subject: "Hi",
      text: "Hi",
      html: "Hi",
      from: "template@shop.example",
      replyTo: "help@shop.example",
    },
    envelope: {
      from: 'Müller, "Söhne" & Co <Orders@bücher.example>',
      cc: ["cc@example.com", "person1@example.com"],
      bcc: ["secret@example.com"],
    },
  });
  expect(mail.to).toEqual(["person1@example.com", "cc@example.com", "secret@example.com"]);
  expect(mail.data()).not.toContain("secret@");
  expect(await receive(mail)).toMatchObject({
    from: { name: 'Müller, "Söhne" & Co', address: "orders@xn--bcher-kva.example" },
    replyTo: [{ address: "help@shop.example" }],
    cc: [{ address: "cc@example.com" }, { address: "person1@example.com" }],
    messageId: "<dlv_a_1@xn--bcher-kva.example>",
    date: testNow.toISOString(),
  });
});

it("lets no sender's name add a header", async () => {
  await fc.assert(
    fc.asyncProperty(
      anyText.filter((name) => name.length <= 400),
      async (name) => {
        const email = await receive(compose({ envelope: { from: `${name} <hello@shop.example>` } }));
        expect(email.from?.address).toBe("hello@shop.example");
        expect(email.headers).toHaveLength(9);
      },
    ),
    { seed: 3, numRuns: 150 },
  );
});

it.each<Partial<Message<EmailContent>>>([
  { to: "a@example.com>\r\nRCPT TO:<spy@example.com" },
  { envelope: { from: "no address" } },
  { envelope: { from: `${"x".repeat(401)} <a@example.com>` } },
  { envelope: { bcc: ["a@example.com\r\nDATA"] } },
  { envelope: { headers: { "X-A: b\r\nBcc": "spy@example.com" } } },
])("refuses %j", (changes) => {
  expect(compose(changes)).toMatchObject({ kind: "rejected" });
});
