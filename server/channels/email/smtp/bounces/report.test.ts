import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { groupBy } from "#server/platform/base/collections.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { bounceOf } from "../../mail-status.ts";
import { testNow } from "../../../testing.ts";
import { proofOf, provenDelivery, taggedAddress } from "../mime/proof.ts";
import { outcomeOfRefusal } from "../pool/replies.ts";
import { eventsOfReport } from "./report-events.ts";
import { parseReport } from "./report.ts";
import { abuseReport, statusReport } from "../testing.ts";

const samples = "../shared/samples/bounces";
const secrets = createSecrets("a secret for the tests");
const proof = proofOf(secrets, "dlv_a_1");
const read = (raw: string): ReturnType<typeof eventsOfReport> =>
  eventsOfReport(secrets, Buffer.from(raw), testNow);
const unknownUser = { recipient: "ada@example.com", status: "5.1.1" };

it.skipIf(!existsSync(samples))("classifies public samples of bounces and abuse reports", async () => {
  const classes: Record<string, string> = { bounced: "hard", failed: "soft", complained: "complaint" };
  const [, ...rows] = readFileSync(`${samples}/expected.tsv`, "utf8").trim().split("\n");
  const byFile = groupBy(
    rows.map((row) => row.split("\t")),
    ([file]) => file,
  );
  for (const [file, own] of byFile) {
    const { findings = [] } = (await parseReport(readFileSync(`${samples}/${file}`))) ?? {};
    const found = findings.flatMap(({ type, recipient = "-" }) =>
      classes[type] ? [[recipient, classes[type]]] : [],
    );
    const expected = own
      .filter(([, , , label]) => label !== "none")
      .map(([, recipient, , label, note]) => [
        /Original-Recipient (\S+)/.exec(note ?? "")?.[1] ?? recipient,
        label,
      ]);
    expect.soft(found, file).toEqual(expected);
  }
});

it.each([
  ["550 5.1.1 <spam@example.com>: no such user, see https://example.com/policy", "bounced", undefined],
  ["550 User unknown", "bounced", undefined],
  ["552 5.2.2 Mailbox full", "failed", true],
  ["450 4.1.1 User unknown", "failed", true],
  ["554 5.4.7 Delivery time expired", "failed", true],
  ["550 5.7.1 Unknown user or blocked", "failed", undefined],
  ["421 4.7.0 Try again later", "failed", undefined],
  ["550 5.1.1 Sender address rejected: User unknown", "failed", undefined],
  ["550 5.2.1 The user is receiving mail at a rate that prevents more", "failed", undefined],
  ["550 5.4.5 Daily sending quota exceeded", "failed", undefined],
  ["552 5.3.4 Message too big", "failed", undefined],
  ['5.1.1 unknown user: "spam"', "bounced", undefined],
  ["550 5.1.1 Recipient address rejected: User unknown in relay recipient table", "bounced", undefined],
  ["554 30 Sorry. This mailbox is disabled (554.30).", "bounced", undefined],
  ["550 5.2.1 Mailbox size limit exceeded", "failed", true],
  ["550 5.1.1 User has exceeded their quota", "failed", true],
  ["550 5.2.1 Account temporarily disabled", "failed", true],
  ["550 5.1.1 Client host [192.0.2.1] listed at dnsbl.example", "failed", undefined],
  ["550 5.1.1 Relay access denied", "failed", undefined],
  ["550 5.1.1 Message contains a virus", "failed", undefined],
  ["550 Helo command rejected: Host not found", "failed", undefined],
  ["550 From address does not exist", "failed", undefined],
  ["550 5.2.0 Rejected by a content filter", "failed", undefined],
  ["550 5.4.300 Message expired -> 451 4.7.500 Server busy", "failed", undefined],
])("reads %j as %s, in a report or at once", (answer, type, soft) => {
  expect(bounceOf(answer)).toEqual({ type, soft });
  const { kind } = outcomeOfRefusal("recipient", { code: answer.startsWith("4") ? 450 : 550, text: answer });
  expect(kind === "dead_address").toBe(type === "bounced");
});

it("takes the proof from the return path in any case, or from the returned headers", async () => {
  const to = taggedAddress("bounces@shop.example", proof).toUpperCase();
  const returned = `X-Belfry-Delivery: ${proof}`;
  const event = { deliveryId: "dlv_a_1", type: "bounced", recipient: "ada@example.com" };
  expect(await read(statusReport({ to }, unknownUser))).toMatchObject([event]);
  expect(await read(statusReport({ returned }, unknownUser))).toMatchObject([event]);
  expect(await read(abuseReport({ returned }))).toMatchObject([{ type: "complained" }]);
  expect(await read(abuseReport({ returned }, "auth-failure"))).toEqual([]);
});

it("counts no guessed id, no automatic reply, and no bounce of a mail that merely quotes ours", async () => {
  const guessed = `Message-ID: <dlv_a_1@shop.example>\r\nX-Belfry-Delivery: ${proof.replace("a_1", "a_2")}`;
  expect(await read(statusReport({ returned: guessed }, unknownUser))).toBeUndefined();
  const quoting = `Subject: Fwd\r\n\r\nX-Belfry-Delivery: ${proof}`;
  expect(await read(statusReport({ returned: quoting }, unknownUser))).toEqual([]);
  const away = `To: bounces+${proof}@shop.example\r\nAuto-Submitted: auto-replied\r\n\r\nAction: failed\r\nStatus: 5.1.1\r\n`;
  expect(await read(away)).toEqual([]);
});

it("accepts a proof only as it was made", () => {
  const change = fc.record({
    at: fc.nat(proof.length - 1),
    to: fc.constantFrom(..."0123456789abcdefz_.".split("")),
  });
  fc.assert(
    fc.property(change, ({ at, to }) => {
      const changed = proof.slice(0, at) + to + proof.slice(at + 1);
      expect(provenDelivery(secrets, `<b+${changed}@x>`)).toBe(changed === proof ? "dlv_a_1" : undefined);
    }),
    { seed: 3 },
  );
  expect(provenDelivery(createSecrets("another installation"), proof)).toBeUndefined();
  expect(taggedAddress(`${"b".repeat(40)}@shop.example`, proof)).not.toContain("+");
});

it("never throws on a damaged report, and keeps to its limits of nesting and recipients", async () => {
  const whole = statusReport({ to: `b+${proof}@shop.example` }, unknownUser);
  const damage = fc.record({
    at: fc.nat(whole.length),
    cut: fc.nat(40),
    text: fc.string({ unit: "binary" }),
  });
  await fc.assert(
    fc.asyncProperty(damage, async ({ at, cut, text }) => {
      const events = await read(whole.slice(0, at) + text + whole.slice(at + cut));
      for (const event of events ?? []) expect(JSON.stringify(event)).toMatch(/^(?!.*\\u).*"dlv_a_1"/);
    }),
    { seed: 3, numRuns: 150 },
  );

  const nest = (depth: number): string =>
    depth === 0
      ? whole
      : `Content-Type: multipart/mixed; boundary=n${depth}x\r\n\r\n--n${depth}x\r\n${nest(depth - 1)}`;
  expect(await parseReport(Buffer.from(nest(2)))).toBeDefined();
  expect(await parseReport(Buffer.from(nest(50)))).toBeUndefined();
  const crowd = Array.from({ length: 500 }, (_, n) => ({ ...unknownUser, recipient: `p${n}@example.com` }));
  expect(await read(statusReport({ to: `b+${proof}@shop.example` }, ...crowd))).toHaveLength(50);
});
