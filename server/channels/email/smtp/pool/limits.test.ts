import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { startBlackHole } from "#e2e/emulators/black-hole.ts";
import { type SmtpEmulator, startSmtp } from "#e2e/emulators/smtp.ts";
import type { SmtpRules, Step } from "#e2e/emulators/smtp-session.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import type { Message, Outcome } from "../../../adapter/adapter.ts";
import {
  connected,
  connectTo,
  freezeElapsedTime,
  pastDeadline,
  recipientsAt,
  sampleMessage,
  started,
  type TestConnection,
} from "../../../testing.ts";
import { configSchema } from "../account/config.ts";
import { connectSmtp } from "../connection.ts";
import { helloNameOf } from "../account/hello.ts";
import { limitsConnections, sessionIsSpent } from "./limits.ts";
import type { EmailContent } from "../../definition.ts";

const email = (n: number, changes?: Partial<Message<EmailContent>>): Message<EmailContent> =>
  sampleMessage("email", n, changes);
const code = (n: number): Message<EmailContent> => email(n, { urgent: true });
const impatient = (n: number): Message<EmailContent> => email(n, { urgent: true, impatient: true });

const crowded = "432 4.3.2 Concurrent connections limit exceeded. Visit https://aka.ms/concurrent_sending";

async function expectEachOnce(smtp: SmtpEmulator, { sendOne }: TestConnection, count: number): Promise<void> {
  const outcomes = await Promise.all(range(count).map((n) => sendOne(email(n))));
  expect(outcomes.filter((outcome) => outcome?.kind !== "accepted")).toEqual([]);
  const everyone = range(count).map((n) => email(n).to);
  expect(recipientsAt(smtp)).toEqual(everyone.toSorted());
}

/** Refuses that step on a connection past the account's third. */
async function startLimited(step: Step, most = 3): Promise<SmtpEmulator> {
  const objection: SmtpRules["objection"] = (at) => (at === step && smtp.open() > most ? crowded : undefined);
  const smtp: SmtpEmulator = await started(startSmtp({ objection }));
  return smtp;
}

it.each([
  ["450 Too many recipients", "spent"],
  ["452 4.5.3 Your message has too many recipients.", "spent"],
  ["421 4.7.0 Too many messages in this session", "spent"],
  ["451 4.7.0 Maximum message count per session reached.", "spent"],
  ["554 Too many messages for this connection", "spent"],
  ["421 4.4.2 Messages per connection limit exceeded", "spent"],
  [crowded, "crowded"],
  ["432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded", "crowded"],
  ["421 4.7.0 mx.example.com Error: too many connections from 192.0.2.1", "crowded"],
  ["421 Too many concurrent SMTP connections; please try again later.", "crowded"],
  ["432 4.3.2 STOREDRV.Deliver; recipient thread limit exceeded", "neither"],
  ["432 4.7.12 A password transition is needed", "neither"],
  ["421 4.7.0 Too many messages, slow down", "neither"],
  ["450 4.2.1 This mailbox is receiving too many messages", "neither"],
  ["550 5.4.5 Daily recipient limit exceeded", "neither"],
  ["550 5.1.1 <concurrent@example.com>: User unknown", "neither"],
  ["552 5.3.4 Message size limit exceeded", "neither"],
])("reads %j as %s", (reply, meaning) => {
  expect(limitsConnections(reply) ? "crowded" : sessionIsSpent(reply) ? "spent" : "neither").toBe(meaning);
});

describe.each([true, false])("with pipelining %s", (pipelining) => {
  it.each<[Step, string]>([
    ["RCPT", "450 Too many recipients"],
    ["RCPT", "452 4.5.3 Too many recipients"],
    ["RCPT", "421 Closing the connection"],
    ["RCPT", "451 4.7.1 That is enough for now"],
    ["MAIL", "554 5.7.0 Too many messages in this session"],
    ["DATA", "451 4.7.0 Too many messages in this session"],
    ["message", "421 4.7.0 Too many messages in this session"],
    ["message", "554 Too many messages in this session"],
  ])("takes a new connection when a sixth %s gets %j", async (step, reply) => {
    freezeElapsedTime();
    const objection: SmtpRules["objection"] = (at, { messages }) =>
      at === step && messages >= 5 ? reply : undefined;
    const [smtp, connection] = await connected(startSmtp({ pipelining, objection }), { connections: 4 });
    await expectEachOnce(smtp, connection, 60);
    expect(smtp.connections()).toBeLessThan(30);
  });

  it("takes a new connection's refusal as final", async () => {
    const smtp = await started(
      startSmtp({ pipelining, objection: (at) => (at === "RCPT" ? "450 Too many recipients" : undefined) }),
    );
    const { sendOne } = await connectTo(smtp.providerBody());
    expect(await sendOne(email(1))).toMatchObject({ kind: "throttled" });
    expect(await sendOne(email(1))).toMatchObject({ kind: "throttled" });
    expect(smtp.connections()).toBe(2);
  });
});

it("reaches each recipient once, however few of them a connection takes", async () => {
  freezeElapsedTime();
  const plan = fc.record({
    most: fc.integer({ min: 1, max: 5 }),
    reply: fc.constantFrom("450 Too many recipients", "421 Too many recipients", "552 5.5.3 No more"),
    pipelining: fc.boolean(),
    connections: fc.integer({ min: 1, max: 3 }),
    copies: fc.array(fc.nat(8), { minLength: 1, maxLength: 8 }),
  });
  await fc.assert(
    fc.asyncProperty(plan, async ({ most, reply, pipelining, connections, copies }) => {
      const reached: string[] = [];
      const smtp = await started(
        startSmtp({
          pipelining,
          objection: (at, { recipients }) => (at === "RCPT" && recipients >= most ? reply : undefined),
          onEnvelope: ({ to }) => reached.push(...to),
        }),
      );
      smtp.behave({ action: "deadAddress", to: /^copy3\./ });
      const { sendOne } = await connectTo(smtp.providerBody({ connections }));
      const messages = copies.map((count, n) =>
        email(n, { envelope: { cc: range(count).map((copy) => `copy${copy}.${n}@example.com`) } }),
      );
      expect(await Promise.all(messages.map(sendOne))).toMatchObject(
        copies.map((count, n) => ({
          kind: "accepted",
          refusedCopies: count > 3 ? [{ address: `copy3.${n}@example.com`, dead: true }] : undefined,
        })),
      );
      const everyone = messages.flatMap(({ to, envelope }) => [to, ...(envelope?.cc ?? [])]);
      expect(reached.toSorted()).toEqual(everyone.filter((to) => !to.startsWith("copy3.")).toSorted());
    }),
    { seed: 5, numRuns: 25 },
  );
});

describe("a limit on connections", () => {
  it.each<Step>(["greeting", "EHLO", "MAIL", "message"])("is kept to when %s names it", async (step) => {
    freezeElapsedTime();
    const smtp = await startLimited(step);
    smtp.behave({ action: "delay", delayMs: 2 });
    await expectEachOnce(smtp, await connectTo(smtp.providerBody()), 80);
    // One is left for another lane.
    await expect.poll(() => smtp.open()).toBeLessThan(3);
  });

  it("hands messages back as throttled when other programs hold every connection", async () => {
    const [, { sendOne }] = await connected(startSmtp({ maxConnections: 0 }));
    const outcomes = await Promise.all([sendOne(email(1)), sendOne(impatient(2))]);
    const throttled = { kind: "throttled", scope: "provider", detail: "421 4.7.0 Too many connections" };
    expect(outcomes).toEqual([throttled, throttled]);
  });

  it.each(["this", "another"])(
    "gives a code the connections that campaigns in %s process hold",
    async (where) => {
      freezeElapsedTime();
      const ctx = await testContext();
      const smtp = await startLimited("message");
      smtp.behave({ action: "delay", delayMs: 10 });
      const lane = (own: typeof ctx): ((message: Message<EmailContent>) => Promise<Outcome | undefined>) => {
        const config = configSchema.parse(smtp.providerBody().config);
        const connection = connectSmtp(config, { ctx: own, providerKey: "main" });
        onTestFinished(() => connection.close());
        return async (message) => (await connection.send([message])).outcomes[0];
      };
      // What a process keeps in memory hangs on its pool.
      const processCtx = (): typeof ctx =>
        where === "this" ? ctx : { ...ctx, pool: Object.create(ctx.pool) };

      const kinds: (string | undefined)[] = [];
      const stop = new AbortController();
      const campaigns = [lane(processCtx()), lane(processCtx()), lane(processCtx())].map(async (send) => {
        while (!stop.signal.aborted) kinds.push((await send(email(kinds.length + 1)))?.kind);
      });
      await smtp.waitFor(9);
      expect(await lane(ctx)(code(0))).toMatchObject({ kind: "accepted" });
      stop.abort();
      await Promise.all(campaigns);
      expect(kinds.filter((kind) => kind !== "accepted" && kind !== "throttled")).toEqual([]);
      expect(smtp.received).toHaveLength(kinds.filter((kind) => kind === "accepted").length + 1);
    },
  );

  it("costs no attempt", async () => {
    const shop = await openShop();
    const objection: SmtpRules["objection"] = (at, { recipients }) => {
      if (at === "RCPT" && recipients >= 5) return "450 Too many recipients";
      return at === "message" && smtp.open() > 3 ? crowded : undefined;
    };
    const smtp: SmtpEmulator = await shop.provider("main", (options) => startSmtp({ ...options, objection }));
    for (const n of range(40)) await shop.send(person(n));
    freezeElapsedTime();
    await runUntilIdle(shop.ctx);
    expect(await shop.totals()).toEqual({ sent: 40 });
    expect(smtp.received).toHaveLength(40);
  });
});

describe("a connection that says nothing", () => {
  async function setUp(): Promise<
    [SmtpEmulator, Awaited<ReturnType<typeof startBlackHole>>, TestConnection]
  > {
    const [smtp, hole] = await Promise.all([started(startSmtp()), started(startBlackHole())]);
    return [smtp, hole, await connectTo(smtp.providerBody({ port: hole.port }))];
  }

  it.each([
    [impatient(2), "transient", 1],
    [code(2), "accepted", 2],
  ])("is given three seconds once it has been used", async (message, kind, received) => {
    const [smtp, hole, { sendOne }] = await setUp();
    hole.forwardTo(smtp.port);
    await sendOne(code(1));
    hole.silence();
    expect(await pastDeadline(hole, () => sendOne(message), 3000)).toMatchObject({ kind });
    expect(smtp.received).toHaveLength(received);
  });

  it("has another tried beside it when a code has waited three seconds for its greeting", async () => {
    const [smtp, hole, { sendOne }] = await setUp();
    const hung = (): number => {
      if (hole.hung() > 0) hole.forwardTo(smtp.port);
      return hole.hung();
    };
    expect(await pastDeadline({ hung }, () => sendOne(code(1)), 3000)).toMatchObject({ kind: "accepted" });
    expect(smtp.received).toHaveLength(1);
  });
});

describe("the name in EHLO", () => {
  it.each([
    ["mail1.shop.example", "https://notify.shop.example", "mail1.shop.example"],
    ["3f9c1a7be204", "https://notify.shop.example:8443", "notify.shop.example"],
    ["localhost.localdomain", "http://localhost:3000", "shop.example"],
    ["Adas-MacBook.local", "http://192.168.1.20:3000", "shop.example"],
    ["ip-10-0-0-1.ec2.internal", "http://[::1]:3000", "shop.example"],
    ["web", "http://belfry:3000", "shop.example"],
  ])("on %s at %s is %s", (machine, url, name) => {
    expect(helloNameOf({ from: "Shop <hello@shop.example>" }, url, machine)).toBe(name);
  });

  it("passes Google's relay, and can be set", async () => {
    const names: string[] = [];
    const smtp = await started(
      startSmtp({
        objection(at, { helloName }) {
          if (at === "EHLO") names.push(helloName);
          const generic = at === "EHLO" && /^\[|^localhost|^[^.]*$/.test(helloName);
          return generic ? "421 4.7.0 Try again later, closing connection. (EHLO)" : undefined;
        },
      }),
    );
    for (const config of [{}, { helloName: "Out.Shop.example" }]) {
      const { sendOne } = await connectTo(smtp.providerBody(config));
      expect(await sendOne(email(1))).toMatchObject({ kind: "accepted" });
    }
    expect(names[1]).toBe("out.shop.example");
  });
});
