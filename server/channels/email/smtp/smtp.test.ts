import { execFileSync } from "node:child_process";
import { createSecureContext } from "node:tls";
import fc from "fast-check";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import type { SmtpRules } from "#e2e/emulators/smtp-session.ts";
import {
  connected,
  connectTo,
  freezeElapsedTime,
  recipientsAt,
  sampleMessage,
  started,
  type TestConnection,
  testNow,
} from "../../testing.ts";
import { encryptionOf } from "./connection.ts";
import { composeMail, type Mail } from "./mime/mime.ts";
import { SmtpPool } from "./pool/pool.ts";
import { outcomeOfRefusal, type Stage } from "./pool/replies.ts";
import { openSession } from "./pool/handshake.ts";

const email = (n: number): ReturnType<typeof sampleMessage<"email">> => sampleMessage("email", n);

async function sendMany(connection: TestConnection, count: number): Promise<(string | undefined)[]> {
  const outcomes = await Promise.all(Array.from({ length: count }, (_, n) => connection.sendOne(email(n))));
  return outcomes.map((outcome) => outcome?.kind);
}

describe("connections", () => {
  beforeEach(freezeElapsedTime);

  it("uses one while one is enough, and more under load, up to its limit", async () => {
    const [smtp, connection] = await connected(startSmtp(), { connections: 6 });
    for (let n = 0; n < 5; n++) await connection.sendOne(email(n));
    expect(smtp.connections()).toBe(1);
    smtp.behave({ action: "hang" });
    const outcomes = sendMany(connection, 12);
    await expect.poll(() => smtp.hung()).toBe(6);
    expect(smtp.connections()).toBe(6);
    await smtp.goOffline();
    // Those behind a hung message never left.
    expect((await outcomes).filter((kind) => kind === "in_doubt")).toHaveLength(6);
  });

  it.each([{ maxConnections: 3 }, { messagesPerConnection: 4 }, { pipelining: false }])(
    "fails nothing and repeats nothing on a server with %j",
    async (rules) => {
      const [smtp, connection] = await connected(startSmtp(rules));
      expect(new Set(await sendMany(connection, 150))).toEqual(new Set(["accepted"]));
      expect(new Set(smtp.received.map(({ to }) => to)).size).toBe(150);
      expect(smtp.received).toHaveLength(150);
    },
  );

  it("asks for no more calls at once than a server's own limit on connections has room for", async () => {
    const [smtp, connection] = await connected(startSmtp({ maxConnections: 3 }));
    expect(connection.resize?.(100)).toBe(200);
    smtp.behave({ action: "delay", delayMs: 5 });
    await expect
      .poll(() => sendMany(connection, 20).then(() => connection.resize?.(100)))
      .toBeLessThanOrEqual(6);
  });

  it("is not troubled by an idle connection that the server closed", async () => {
    const [smtp, connection] = await connected(startSmtp());
    await connection.sendOne(email(1));
    const comeBack = await smtp.goOffline();
    await comeBack();
    expect(await connection.sendOne(email(2))).toMatchObject({ kind: "accepted" });
  });

  it("hands back, unsent, a message that waited too long for a connection", async () => {
    const [smtp, connection] = await connected(startSmtp(), { connections: 1 });
    const outcomes = sendMany(connection, 2);
    vi.advanceTimersByTime(6000);
    expect(await outcomes).toEqual(["accepted", "throttled"]);
    expect(smtp.requests).toHaveLength(1);
  });

  it("tries a wrong password once for all who wait", async () => {
    const [smtp, connection] = await connected(startSmtp({ login: { user: "shop", password: "right" } }), {
      password: "wrong",
    });
    expect(new Set(await sendMany(connection, 50))).toEqual(new Set(["misconfigured"]));
    expect(smtp.connections()).toBe(1);
  });

  it("tells each message's true fate, whatever happens to those around it", async () => {
    const fates = {
      delay: "accepted",
      fail: "transient",
      throttle: "throttled",
      deadAddress: "dead_address",
      rejectMessage: "rejected",
      drop: "in_doubt",
      acceptThenDrop: "in_doubt",
    } as const;
    const actions = fc.array(fc.constantFrom(undefined, ...(Object.keys(fates) as (keyof typeof fates)[])), {
      minLength: 5,
      maxLength: 25,
    });
    await fc.assert(
      fc.asyncProperty(
        actions,
        fc.boolean(),
        fc.integer({ min: 1, max: 3 }),
        async (plan, pipelining, connections) => {
          const smtp = await started(startSmtp({ pipelining }));
          for (const [n, action] of plan.entries())
            if (action) smtp.behave({ action, to: email(n).to, delayMs: 1 });
          const kinds = await sendMany(await connectTo(smtp.providerBody({ connections })), plan.length);
          expect(kinds).toEqual(plan.map((action) => fates[action ?? "delay"]));
          const arrivals = plan.flatMap((action, n) =>
            !action || action === "delay" || action === "acceptThenDrop" ? [email(n).to] : [],
          );
          expect(recipientsAt(smtp)).toEqual(arrivals.toSorted());
        },
      ),
      { seed: 4, numRuns: 25 },
    );
  });
});

describe.each([true, false])("copies, with pipelining %s", (pipelining) => {
  it("sends past a refused copy, but no copy past a refused recipient", async () => {
    const envelopes: string[][] = [];
    const [smtp, connection] = await connected(
      startSmtp({ pipelining, onEnvelope: ({ to }) => envelopes.push(to) }),
    );
    smtp.behave({ action: "deadAddress", to: /^(gone|person2)@/ });
    const envelope = { cc: ["gone@example.com"], bcc: ["zoë@example.com"] };
    expect(await connection.sendOne({ ...email(2), envelope })).toMatchObject({ kind: "dead_address" });
    expect(await connection.sendOne({ ...email(1), envelope })).toMatchObject({ kind: "accepted" });
    expect(envelopes).toEqual([["person1@example.com", "zoë@example.com"]]);
  });
});

describe("encryption", () => {
  it.each([
    ["smtp.example.com", 587, "required", "starttls"],
    ["127.0.0.1.example.com", 25, "required", "starttls"],
    ["localhost", 25, "required", "none"],
    ["smtp.example.com", 465, "required", "implicit"],
    ["smtp.example.com", 2465, "implicit", "implicit"],
    ["smtp.example.com", 25, "none", "none"],
  ] as const)("to %s:%i when %s", (host, port, tls, encryption) => {
    expect(encryptionOf({ host, port, tls })).toBe(encryption);
  });

  it("sends over STARTTLS only to a server that it trusts", async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=emulator";
    const pem = execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      stdio: "pipe",
    });
    const secure: boolean[] = [];
    const login = { user: "shop", password: "a password" };

    async function send(rules: Partial<SmtpRules>, ca?: Buffer): Promise<unknown> {
      const { port } = await started(
        startSmtp({ ...rules, login, onEnvelope: (one) => secure.push(one.secure) }),
      );
      const server = {
        host: "127.0.0.1",
        port,
        helloName: "shop.example",
        encryption: "starttls",
        ca,
      } as const;
      const pool = new SmtpPool(1, () => openSession(server, { user: "shop", pass: login.password }, 30_000));
      onTestFinished(() => pool.close());
      return pool.send(composeMail(email(1), { from: "hello@shop.example" }, "proof", testNow) as Mail);
    }

    const tls = createSecureContext({ key: pem, cert: pem });
    expect(await send({ tls }, pem)).toMatchObject({ kind: "accepted" });
    expect(await send({ tls })).toMatchObject({ kind: "misconfigured", scope: "provider" });
    expect(await send({}, pem)).toMatchObject({ kind: "misconfigured", scope: "provider" });
    expect(secure).toEqual([true]);
  });
});

it.each<[Stage, string, string]>([
  ["recipient", "550 5.1.1 <a@example.com>: Recipient address rejected: User unknown", "dead_address"],
  ["recipient", "550 5.1.1 <sender@example.com> does not exist", "dead_address"],
  ["recipient", "556 5.1.10 Recipient address has null MX", "dead_address"],
  ["recipient", "550 No such user here", "dead_address"],
  ["message", "550 No such user here", "rejected"],
  ["recipient", "550 Requested action not taken", "rejected"],
  ["recipient", "550 Your address 10.5.1.1 is blocked", "rejected"],
  ["recipient", "552 5.2.2 Mailbox full", "rejected"],
  ["recipient", "550 5.4.1 Access denied", "rejected"],
  ["message", "552 5.3.4 Message too big", "rejected"],
  [
    "recipient",
    "550 5.1.0 <us@shop.example>: Sender address rejected: User unknown",
    "misconfigured recipient",
  ],
  ["recipient", "450 4.1.8 <us@shop.example>: Sender address rejected: Domain not found", "transient"],
  ["recipient", "550 5.7.1 Relaying denied", "misconfigured recipient"],
  ["message", "554 5.7.1 Rejected as spam", "rejected"],
  ["sender", "553 5.1.1 Mailbox unknown", "misconfigured recipient"],
  ["sender", "530 5.7.0 Authentication required", "misconfigured provider"],
  ["connect", "554 No SMTP service here", "misconfigured provider"],
  ["connect", "454 4.7.0 Temporary authentication failure", "transient"],
  ["recipient", "451 4.7.1 Greylisted, try later", "throttled recipient"],
  ["recipient", "452 4.2.2 Over quota", "throttled recipient"],
  ["message", "454 Throttling failure: Maximum sending rate exceeded.", "throttled provider"],
  ["message", "550 5.4.5 Daily user sending limit exceeded", "throttled provider"],
  ["recipient", "450 4.2.1 This mailbox has reached its daily limit", "throttled recipient"],
  ["recipient", "550 5.2.2 Daily quota of this mailbox exceeded", "throttled recipient"],
  ["recipient", "550 5.1.1 <daily-limit@example.com>: User unknown", "dead_address"],
  ["recipient", "450 4.1.2 <ann@throttle.example>: Domain not found", "transient"],
  ["message", "451 4.7.1 Greylisted, try later", "throttled recipient"],
  ["sender", "421 4.3.2 Shutting down", "transient"],
])("at %s, reads %j as %s", (stage, text, meaning) => {
  const outcome = outcomeOfRefusal(stage, { code: Number(text.slice(0, 3)), text });
  expect("scope" in outcome ? `${outcome.kind} ${outcome.scope}` : outcome.kind).toBe(meaning);
});
