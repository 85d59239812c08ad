import fc from "fast-check";
import { expect, it } from "vitest";
import { type Bounce, bounceOf, labelledBounce } from "./mail-status.ts";
import { outcomeOfRefusal } from "./smtp/pool/replies.ts";

const parties = { from: "us@shop.example", to: ["ann@example.com"] };
const atOnce = (text: string, stage: "recipient" | "message" = "recipient"): string =>
  outcomeOfRefusal(stage, { code: Number(text.slice(0, 3)), text }, parties).kind;
const meaningOf = (bounce: Bounce | undefined): string | undefined =>
  bounce?.type === "failed" && bounce.soft ? "soft" : bounce?.type;

const oddlyCoded = [
  "550 5.5.0 Requested action not taken: mailbox unavailable (S2017062302). [mx1.prod.example.com]",
  "550 5.1.351 Remote server returned unknown recipient or mailbox unavailable -> 550 User unknown",
  "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)",
  "550 5.4.1 [ann@example.com]: Recipient address rejected: Access denied. For more information see https://aka.ms/EXOSmtpErrors",
  "552 1 Requested mail action aborted, mailbox not found",
  "553 5.3.0 <ann@example.com>... No such user here",
  "554 delivery error: dd This user doesn't have a yahoo.com account (ann@example.com) [0]",
];
const dead = [
  ...oddlyCoded,
  "550 Requested action not taken: mailbox unavailable",
  "550-5.1.1 The email account that you tried to reach does 550-5.1.1 not exist.",
  "550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found by SMTP address lookup",
  "550 Invalid Recipient - https://mail.example/docs/policy#550",
  "550 Unrouteable address",
  "550 <ann@example.com> was not found in LDAP",
  "550 5.7.1 No such user!",
  "550 mx.spam-filter.example says: no mailbox here by that name",
  "550 <ann@example.com>: Empfänger unbekannt",
  "550 Destinataire inconnu",
  "550 Adressat unbekannt",
  "550 User ann does not exist",
  "550 The mailbox 'ann' does not exist",
  "550 Unrecognized recipient",
  "550 Bad recipient address",
  "550 Неизвестный пользователь",
  "550 sorry, no mailbox here by that name. (#5.7.17)",
  "553 sorry, this recipient is not in my validrcptto list (#5.7.1)",
  "550 This address no longer accepts mail.",
  "550 Mailbox has been removed",
  "550 Mailaddress is administratively disabled",
  "550 Address not present in directory",
  "550 User does not have an account here",
  "550 5.2.1 The email account that you tried to reach is inactive.",
  "550 Пользователь не найден",
  "550 ユーザーが存在しません",
  "521 5.3.2 <ann@example.com>: Host does not accept mail",
];

it.each(dead)("reads %j as a dead address, at once or later", (text) => {
  expect([atOnce(text), meaningOf(bounceOf(text))]).toEqual(["dead_address", "bounced"]);
});

it.each(oddlyCoded)("believes %j over a service that sorts by code", (text) => {
  expect(labelledBounce({ type: "failed" }, text)).toEqual({ type: "bounced" });
});

it("takes a gateway's word for an unknown user only in a report, since it refuses to relay in the same words", () => {
  const text = "550 #5.1.0 Address rejected ann@example.com";
  expect([atOnce(text), meaningOf(bounceOf(text))]).toEqual(["rejected", "bounced"]);
});

it.each([
  "550 Email cancelled by administrator",
  "550 Invalid email: line too long",
  "550 Wrong address family",
  "550 Account closed for outbound mail",
  "550 5.2.1 Mailbox has reached its limit",
])("finds no dead address in %j", (text) => {
  expect(meaningOf(bounceOf(text))).not.toBe("bounced");
});

it("doubts a dead address's code beside words that name no mailbox, if it may be a block's", () => {
  expect(bounceOf("550 Rejected, see our website", "5.1.1")).toBeUndefined();
  expect(bounceOf("550 5.2.1 Rejected, see our website")).toBeUndefined();
  expect(bounceOf("550 5.1.1 Rejected")).toEqual({ type: "bounced" });
  expect(bounceOf("550 Aborted", "5.1.1 (bad destination mailbox address)")).toEqual({ type: "bounced" });
});

it("takes Yahoo's word after the message, and doubts a carrier's", () => {
  expect(atOnce("552 1 Requested mail action aborted, mailbox not found", "message")).toBe("dead_address");
  expect(atOnce("550 Unknown user", "message")).toBe("rejected");
  expect(meaningOf(bounceOf("550 Unknown user (in reply to end of DATA command)"))).toBe("soft");
});

it.each([
  "550 5.7.1 Requested action not taken: mailbox unavailable",
  "550 Requested action not taken: mailbox unavailable. Reject due to policy restrictions",
  "550 Requested action not taken: mailbox unavailable. invalid DNS MX or A/AAAA resource record",
  "554 5.7.1 <ann@example.com>: Recipient address rejected: Access denied",
  "550 5.4.1 Relay Access Denied",
  "550 5.4.1 Recipient address rejected: Access denied, your IP is on a blocklist",
  "550 5.1.351 Remote server returned unknown recipient or mailbox unavailable -> 550 Blocked as spam",
  "550 5.1.1 Message rejected",
  "550 5.1.1 Access denied",
  "550 5.1.1 Administrative prohibition",
  "550 5.1.1 TLS required",
  "550 5.2.1 This mailbox does not accept external mail",
  "550 5.5.0 Mailbox unavailable: connections from your country are refused",
  "550 Unknown user name or bad password",
  "550 Invalid return address",
  "550 5.1.1 Refused due to recipient preferences",
  "550 5.1.0 - Unknown address error 550-'Go away'",
  "550 5.1.1 See zen.spamhaus.org",
  "550 5.2.1 Mail from 192.0.2.1 is not welcome",
  "553 5.1.2 Domain of sender address does not exist",
  "521 This host does not accept mail from you",
  "550 5.1.1 迷惑メールとして拒否されました",
  "550 5.2.1 : (CON:B1) https://postmaster.aol.example/error-codes",
  "550 5.2.1 Rejected by the recipient's rules",
  "550 5.1.1 Votre adresse IP est sur liste noire",
  "550 Recipient address is not valid for unencrypted mail",
  "550 URL in message: domain does not exist",
  "550 Invalid address in Reply-To header",
  "550 This address no longer accepts mail from your network",
  "550 5.7.1 No such user! Your IP is blacklisted",
  "550 5.1.1 Mailbox unavailable: IP 192.0.2.1 listed",
  "550 Mailbox unavailable: this server is not trusted",
  "550 5.1.1 Rejected: poor MTA score",
  "550 User not found in the list of approved correspondents",
  "550 Domain not found in SURBL check",
  "550 Unknown host [192.0.2.1], connection not accepted",
  "421 Service refused, please try later",
])("never holds the block %j against the address", (text) => {
  expect(atOnce(text)).not.toBe("dead_address");
  expect(labelledBounce({ type: "bounced" }, text)).toEqual({ type: "failed" });
});

it.each([
  "450 Requested mail action not taken: mailbox unavailable",
  "550 Mailbox unavailable, try again later",
  "550 Mailbox unavailable: over quota",
  "552 5.2.2 The recipient's inbox is out of storage space and inactive",
  "550 Mailbox is frozen",
  "550 Mailbox unavailable during maintenance",
  "550 5.1.1 User is over the allowed disk usage",
])("gives the mailbox of %j more chances", (text) => {
  expect(atOnce(text)).not.toBe("dead_address");
  expect(meaningOf(bounceOf(text))).toBe("soft");
});

it("lets no words for a dead address outweigh a word of a block, wherever it stands", () => {
  const block = fc.constantFrom(
    "blocked",
    "spam",
    "policy",
    "poor reputation",
    "blacklisted",
    "SPF",
    "sender",
  );
  const answer = fc.constantFrom(...dead.filter((text) => !text.includes("5.7.1")));
  fc.assert(
    fc.property(answer, block, fc.nat(), (text, word, at) => {
      const words = text.split(" ");
      const blocked = words.toSpliced(1 + (at % words.length), 0, word).join(" ");
      expect(meaningOf(bounceOf(blocked))).toBe("failed");
    }),
    { seed: 7, numRuns: 300 },
  );
});
