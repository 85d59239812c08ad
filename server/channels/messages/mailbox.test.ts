import fc from "fast-check";
import PostalMime, { addressParser, decodeWords } from "postal-mime";
import { describe, expect, it } from "vitest";
import { emulators } from "#e2e/emulators/all.ts";
import type { Emulator } from "#e2e/emulators/emulator.ts";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { formatMailbox, parseMailbox, parseMailboxes } from "./mailbox.ts";

const [al, bo] = ["al@example.com", "bo@example.com"];

it.each<[string, string[] | undefined]>([
  [`Al <${al}>, Bo <${bo}>`, [`Al|${al}`, `Bo|${bo}`]],
  [`Al <${al}>; Bo <${bo}>;`, [`Al|${al}`, `Bo|${bo}`]],
  [`Al <${al}> Bo <${bo}>`, [`Al|${al}`, `Bo|${bo}`]],
  [`${al},${bo}`, [`|${al}`, `|${bo}`]],
  [`${al}, Bo <${bo}>`, [`|${al}`, `Bo|${bo}`]],
  [`Doe, Al <${al}>, "Roe, Bo" <${bo}>`, [`Doe, Al|${al}`, `Roe, Bo|${bo}`]],
  [`"Al <${al}>, \\"Bo\\"" <${bo}>`, [`Al <${al}>, "Bo"|${bo}`]],
  [`张三 <${al}>，Zoë <${bo}>`, [`张三|${al}`, `Zoë|${bo}`]],
  [`Sales @ Acme, Inc. <${al}>`, [`Sales @ Acme, Inc.|${al}`]],
  [`We <3 you <${al}>`, [`We <3 you|${al}`]],
  [`${al} <${al}>`, [`${al}|${al}`]],
  [`${al}, AL@example.com`, [`|${al}`]],
  [`Al <al@gmail>, Bo <${bo}>`, undefined],
  [`al@, Bo <${bo}>`, undefined],
  [`${al} ${bo}`, undefined],
  [`${al}, Bo`, undefined],
  [" , ", undefined],
])("reads %j as %j", (text, expected) => {
  expect(parseMailboxes(text)?.map(({ name, address }) => `${name}|${address}`)).toEqual(expected);
});

it("reads back any list that it wrote", () => {
  const piece = fc.oneof(fc.constantFrom(...'",;<>@\\é张'.split(""), `<${al}>`), fc.string());
  const name = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(fc.array(name, { minLength: 1, maxLength: 4 }), (names) => {
      const list = names.map((one, n) => ({ name: one, address: `p${n}@example.com` }));
      expect(parseMailboxes(list.map(formatMailbox).join(", "))).toEqual(list);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("sends from the last address of a stored sender that names several", () => {
  expect(parseMailbox(`Al <${al}>, Bo <${bo}>`)).toEqual({ name: "Bo", address: bo });
  expect(parseMailbox(`Team@Acme, Inc <${bo}>`)).toEqual({ name: "Team@Acme, Inc", address: bo });
});

const parsed = (texts: string[]): unknown[] =>
  texts.flatMap((text) => addressParser(text).map((one) => ({ ...one, name: decodeWords(one.name) })));

const repliesIn = {
  smtp: async (raw: string) => (await PostalMime.parse(raw)).replyTo,
  resend: (raw: string) => parsed(JSON.parse(raw).reply_to),
  ses: (raw: string) => parsed(JSON.parse(raw).request.ReplyToAddresses),
  sendgrid: (raw: string) =>
    JSON.parse(raw).reply_to_list.map(({ name, email }: Record<string, string>) => ({
      name,
      address: email,
    })),
};

describe("through the API", () => {
  const several = `Doe, Al <${al}>; Zoë <${bo}>`;
  const template = (email: object): object => ({
    category: "transactional",
    content: { en: { email: { subject: "Hi", html: "<p>Hi</p>", ...email } } },
  });

  it("gives every provider each reply address, from a send, a template or the brand", async () => {
    const shop = await openShop();
    await shop.api("PATCH", "/brand", { replyTo: several });
    await shop.api("PUT", "/templates/own", template({ replyTo: several }));
    for (const [type, read] of Object.entries(repliesIn)) {
      const emulator = await shop.provider<Emulator>("main", emulators[type as keyof typeof repliesIn]);
      const sends = [
        {},
        { template: "own" },
        { email: { replyTo: several } },
        { email: { replyTo: [`Doe, Al <${al}>`, `Zoë <${bo}>`] } },
      ];
      for (const fields of sends) await shop.sendNow(person(1), fields);
      expect(emulator.received).toHaveLength(sends.length);
      for (const { raw } of emulator.received) {
        expect(await read(raw), type).toEqual([
          { name: "Doe, Al", address: al },
          { name: "Zoë", address: bo },
        ]);
      }
    }
  });

  it("copies every address of a list, and refuses a list where one address belongs", async () => {
    const shop = await openShop();
    const envelopes: string[][] = [];
    const smtp = await shop.provider("main", () =>
      emulators.smtp({ onEnvelope: ({ to }) => envelopes.push(to) }),
    );
    const two = `${al}, Bo <${bo}>`;
    await shop.sendNow(person(1), { email: { cc: two, bcc: ["Cy@example.com; Di <di@example.com>"] } });
    expect(envelopes).toEqual([[person(1).email, al, bo, "cy@example.com", "di@example.com"]]);

    const send = (fields: object): object => ({ template: "order", to: person(1), ...fields });
    const refusals: [string, string, object, RegExp][] = [
      ["POST", "/notifications", send({ email: { from: two } }), /email.from: An email has one sender/],
      ["POST", "/notifications", send({ email: { cc: `${al}, Bo` } }), /email.cc: Use an address/],
      ["POST", "/notifications", send({ email: { replyTo: [al, "Bo"] } }), /email.replyTo.1: Use an/],
      ["POST", "/notifications", send({ address: { email: two } }), /address.email: Use an email/],
      ["PUT", "/templates/own", template({ from: two }), /one sender/],
      ["PATCH", "/brand", { from: two }, /one sender/],
      ["PATCH", "/brand", { replyTo: `Al <al@gmail>, Bo <${bo}>` }, /Use an address/],
      ["PUT", "/providers/main", smtp.providerBody({ from: two }), /config.from: An email has one sender/],
    ];
    for (const [method, path, body, message] of refusals) {
      const answer = await shop.request(method, `/api/v1${path}`, body);
      expect(answer.body.error.message).toMatch(message);
    }
  });
});
