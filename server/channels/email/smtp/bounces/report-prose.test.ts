import fc from "fast-check";
import { expect, it } from "vitest";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { testNow } from "../../../testing.ts";
import { proofOf } from "../mime/proof.ts";
import { eventsOfReport } from "./report-events.ts";
import { mayBeReport } from "./report-senders.ts";

const secrets = createSecrets("a secret for the tests");
const proof = proofOf(secrets, "dlv_a_1");
const returnPath = `b+${proof}@shop.example`;
const daemon = "From: MAILER-DAEMON@mx.example.net\nSubject: failure notice";
const ann = "ann@example.com";

/** Our message, whose every word would condemn its recipient if it were the server's. */
const subject = "550 5.1.1 User unknown";
const copy = `From: hello@shop.example\nTo: ${ann}\nSubject: ${subject}\nX-Belfry-Delivery: ${proof}\n\n<${ann}>: ${subject}\n`;

const mailOf = (body: string, head = daemon, to = returnPath): string => `To: ${to}\n${head}\n\n${body}`;

async function read(raw: string | Buffer): Promise<string[] | undefined> {
  const events = await eventsOfReport(secrets, Buffer.from(raw), testNow);
  return events?.map((event) => `${event.soft ? "soft" : event.type} ${event.recipient ?? "anyone"}`);
}

/** How each kind of server lays out a reason. */
const layouts: Record<string, (reason: string) => string> = {
  qmail: (reason) =>
    `I wasn't able to deliver your message to the following addresses.\n\n<${ann}>:\n${reason}\n\n--- Below this line is a copy of the message.\n\n${copy}`,
  Exim: (reason) =>
    `A message that you sent could not be delivered. The following address(es) failed:\n\n  ${ann}\n    ${reason}\n\n------ This is a copy of the message, including all the headers. ------\n\n${copy}`,
  Postfix: (reason) =>
    `Your message could not be delivered. For help, please send mail to <postmaster@example.net>.\n\n<${ann}>: ${reason}\n\n${copy}`,
  Sendmail: (reason) =>
    `   ----- Transcript of session follows -----\n>>> MAIL From:<${returnPath}>\n<<< 250 Sender ok\n>>> RCPT To:<${ann}>\n<<< ${reason}\n\n   ----- Unsent message follows -----\n${subject}`,
  Exchange: (reason) =>
    `Your message\n\n  To:      ${ann}\n  Subject: Hello,\n     ${subject}\n\ndid not reach the following recipient(s):\n\n${ann} on Monday\n    ${reason}\n`,
  "a gateway": (reason) =>
    `Your message "${subject}" could not be delivered.\n\n${reason}: ${ann}\n\n> ${subject}`,
  "a German server": (reason) =>
    `Betreff:\n${subject}\n\nIhre Nachricht konnte nicht zugestellt werden.\n\n${ann}\n${reason}\n\n--- Ursprüngliche Nachricht ---\n${subject}`,
};
const reasons = {
  "550 No such user here": "bounced",
  "The recipient name is not recognized": "bounced",
  "Host unknown": "bounced",
  "The mailbox is full": "soft",
  "550 5.1.1 Mailbox unavailable, your host is blacklisted": "failed",
  "It did not work out": "failed",
};

it.each(Object.entries(layouts))(
  "reads the words of %s, and none of ours that it returns",
  async (_, layout) => {
    for (const [reason, meaning] of Object.entries(reasons)) {
      const mail = mailOf(layout(reason));
      expect(await read(mail), reason).toEqual([`${meaning} ${ann}`]);
      expect(await read(mail.replaceAll("\n", "\r\n")), reason).toEqual([`${meaning} ${ann}`]);
    }
  },
);

it.each([
  "L'adresse de messagerie que vous avez entrée est introuvable.",
  "No se encontró la dirección de correo electrónico que especificó.",
  "Impossibile trovare l'indirizzo di posta elettronica immesso.",
  "Het e-mailadres dat u hebt ingevoerd, is niet gevonden.",
  `收件人邮件地址（${ann}）不存在`,
  "domain has no mail exchangers",
  `--> MAIL From:<${returnPath}>\n<-- 250 sender ok\n--> RCPT To:<${ann}>\n<-- 550 No such user`,
  "Status code: 550 5.1.10\nThe sender wrote to a wrong address.\n\nReported error: 550 5.1.10 RESOLVER.ADR.RecipientNotFound",
])("finds a dead address in %j", async (reason) => {
  expect(await read(mailOf(`Delivery has failed.\n\n${ann}\n${reason}\n`))).toEqual([`bounced ${ann}`]);
});

it("takes no line that names our sender for a reason", async () => {
  const body = `Could not be delivered because of\n\n550 User unknown\n\n${ann}\n\nOriginal Sender: <hello@shop.example>\n`;
  expect(await read(mailOf(body))).toEqual([`bounced ${ann}`]);
});

function statusReport(prose: string, fields: string): string {
  const status = `Content-Type: message/delivery-status\n\nFinal-Recipient: rfc822; ${ann}\nAction: failed\n${fields}`;
  const head = `${daemon}\nContent-Type: multipart/report; report-type=delivery-status; boundary=b`;
  return mailOf(`--b\n\n${prose}\n--b\n${status}\n--b--\n`, head);
}

it("holds no refusal against a recipient who had not been named yet", async () => {
  const reply = "550 5.1.1 No such user";
  const fields = `Status: 5.1.1\nDiagnostic-Code: smtp; ${reply}`;
  for (const prose of [
    `<${ann}>: host mx.example.com said: ${reply} (in reply to MAIL\n    FROM command)`,
    `<${ann}>\n    (reason: ${reply})\n\n>>> MAIL From:<${returnPath}>\n<<< ${reply}`,
  ]) {
    expect(await read(statusReport(prose, fields)), prose).toEqual([`failed ${ann}`]);
    expect(await read(mailOf(prose)), prose).toEqual([`failed ${ann}`]);
  }
});

it("asks the prose why a message could not be routed", async () => {
  const report = (reason: string): string => statusReport(`${ann}\nReason: ${reason}`, "Status: 5.4.4");
  expect(await read(report("Illegal host/domain name found"))).toEqual([`bounced ${ann}`]);
  expect(await read(report("No route"))).toEqual([`soft ${ann}`]);
});

it("reads no later part as the server's words, even if it is plain text", async () => {
  const parts = [
    `\nYour message to ${ann} could not be delivered.`,
    `Content-Type: text/plain\n\n${subject}`,
  ];
  const body = `${parts.map((part) => `--b\n${part}\n`).join("")}--b--\n`;
  expect(await read(mailOf(body, `${daemon}\nContent-Type: multipart/mixed; boundary=b`))).toEqual([
    `failed ${ann}`,
  ]);
});

it("reads HTML, other character sets, and a proof that is only in an encoded copy", async () => {
  const html = `<p>Delivery has failed:</p><p><b>${ann}</b><br>No such user</p><blockquote>Spam</blockquote>`;
  expect(await read(mailOf(html, `${daemon}\nContent-Type: text/html`))).toEqual([`bounced ${ann}`]);
  // "宛先不明" in ISO-2022-JP, declared or not.
  const japanese = `${ann}\n\u001b$B08@hITL@\u001b(B\n`;
  for (const head of [daemon, `${daemon}\nContent-Type: text/plain; charset=iso-2022-jp`])
    expect(await read(mailOf(japanese, head))).toEqual([`bounced ${ann}`]);

  const encoded = Buffer.from(layouts.Exim!("Unrouteable address"))
    .toString("base64")
    .replaceAll(/.{76}/g, "$&\n");
  const head = `${daemon}\nContent-Transfer-Encoding: base64`;
  expect(await read(mailOf(encoded, head, "hello@shop.example"))).toEqual([`bounced ${ann}`]);
});

it("needs the proof in the report's address or the returned headers", async () => {
  const bounce = `<${ann}>: 550 No such user\n\n--- Original message follows.\n\nFrom: someone@example.org\n\n`;
  expect(await read(mailOf(bounce, daemon, "hello@shop.example"))).toBeUndefined();
  expect(await read(mailOf(bounce + copy, daemon, "hello@shop.example"))).toEqual([]);
});

it("gives each address its own reason", async () => {
  const listed = `Delivery failed.\n\n<${ann}>:\nMailbox is full\n\n<cc@example.com>:\n550 No such user\n`;
  expect(await read(mailOf(listed))).toEqual([`soft ${ann}`, "bounced cc@example.com"]);
  const transcript = `These had fatal errors:\n<cc@example.com>\n<${ann}>\n\n<<< 550 <cc@example.com>... User unknown\n`;
  expect(await read(mailOf(transcript))).toEqual(["bounced cc@example.com"]);
  const echoed = `Your message\n  To: ${ann}\ndid not reach:\n\ncc@example.com\n  Unknown recipient\n`;
  expect(await read(mailOf(echoed))).toEqual(["bounced cc@example.com"]);
});

const status = (original: string, final: string, prose = "A report."): string =>
  mailOf(
    `--b\n\n${prose}\n--b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example.com\n\n` +
      `Original-Recipient: rfc822;${original}\nFinal-Recipient: rfc822;${final}\nAction: failed\nStatus: 5.1.1\n--b--\n`,
    "Content-Type: multipart/report; boundary=b",
  );

it("does not condemn an address for one that it forwards to", async () => {
  const forwarded = [
    mailOf(`<old@example.org> (expanded from <${ann}>): 550 5.1.1 User unknown`),
    mailOf(
      `  old@example.org\n    (generated from ${ann})\n    550 User unknown`,
      `${daemon}\nX-Failed-Recipients: ${ann}`,
    ),
    status(ann, "old@example.org"),
    status(ann, "ann@example.org"),
    status(ann, ann, `old@example.org\n  (reason: 550 5.1.1 User unknown)\n  (expanded from: <${ann}>)`),
  ];
  for (const mail of forwarded) expect(await read(mail), mail).toEqual([`soft ${ann}`]);
  for (const own of ["ann@inner.example.com", "u1001@mx.example.com"])
    expect(await read(status(ann, own))).toEqual([`bounced ${ann}`]);
});

it("believes the reply in the prose over a bare status", async () => {
  expect(await read(status(ann, ann, `<${ann}>: 550 Blocked by our filter`))).toEqual([`failed ${ann}`]);
  expect(await read(status(ann, ann, `Your message was blocked.\n\n${ann}`))).toEqual([`failed ${ann}`]);
  expect(await read(status(ann, ann, "Your mail bounced: not enough disk space"))).toEqual([`soft ${ann}`]);
});

it("reads a report that a gateway has attached to its own", async () => {
  const body = `--g\n\nSee below.\n--g\nContent-Type: message/rfc822\n\n${status(ann, ann)}\n--g--\n`;
  expect(await read(mailOf(body, `${daemon}\nContent-Type: multipart/mixed; boundary=g`))).toEqual([
    `bounced ${ann}`,
  ]);
});

it("takes a warning for a delay, and a receipt for nothing", async () => {
  const warning = `THIS IS A WARNING MESSAGE ONLY. It could not be delivered yet.\n\n${ann}\n550 User unknown`;
  expect(await read(mailOf(warning))).toEqual([`delayed ${ann}`]);
  expect(await read(mailOf(`Your message was successfully delivered to ${ann}.`))).toEqual([]);
});

it.each([
  `From: ${ann}\nSubject: Automatic reply: Undeliverable\nAuto-Submitted: auto-replied\nReturn-Path: <>`,
  `From: ${ann}\nSubject: Delivery failure of your parcel`,
  `From: Ann <${ann}>\nSubject: Goodbye\nContent-Type: multipart/mixed; boundary=b`,
  "From: postmaster@example.com\nSubject: Out of office",
  "From: admin@example.com\nSubject: Thank you for writing",
  "From: no-reply@example.com\nSubject: Re: Your order",
  "From: bob@example.com\nSubject: Fwd: Undeliverable: Your order",
])("reads nothing in a reply headed %j", async (head) => {
  const body = `Your message could not be delivered. The mailbox ${ann} does not exist.`;
  expect(await read(mailOf(body, head))).toEqual([]);
});

it("reads what Amazon SNS emails of a bounce", async () => {
  const bounce = {
    bounceType: "Permanent",
    bounceSubType: "General",
    bouncedRecipients: [{ emailAddress: ann }],
  };
  const json = JSON.stringify({ bounce, mail: { source: returnPath } }).replace("General", "Gen!\n eral");
  const mail = mailOf(
    `${json}\n\n--\nTo stop these, unsubscribe.`,
    "From: no-reply@sns.amazonaws.com",
    "b@shop.example",
  );
  expect(await read(mail)).toEqual([`bounced ${ann}`]);
});

it("fetches only mail whose headers could be a report's", () => {
  const heads = [
    daemon,
    `To: ${returnPath}`,
    "Subject: Undeliverable: Hi",
    "From: bob@example.com\nSubject: Lunch?",
  ];
  expect(heads.map(mayBeReport)).toEqual([true, true, true, false]);
});

it("never throws on a damaged report", async () => {
  const damage = fc.record({ at: fc.nat(400), cut: fc.nat(40), text: fc.string({ unit: "binary" }) });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.values(layouts)),
      damage,
      async (layout, { at, cut, text }) => {
        const whole = mailOf(layout("550 No such user"));
        const raw = Buffer.from(whole.slice(0, at) + text + whole.slice(at + cut));
        const events = await eventsOfReport(secrets, raw, testNow);
        for (const event of events ?? []) expect(JSON.stringify(event)).toMatch(/^(?!.*\\u).*"dlv_a_1"/);
      },
    ),
    { seed: 9, numRuns: 150 },
  );
});

it.each(["a", " ", "a.", "a@", "-", "\n", "\r", "550 ", "<div>", "x@y.zz\n"])(
  "gets through a megabyte of %j",
  async (unit) => {
    const bounce = `<${ann}>: 550 No such user\n\n${unit.repeat(1_000_000 / unit.length)}`;
    expect(await read(mailOf(bounce))).toContain(`bounced ${ann}`);
  },
);
