import { describe, expect, it } from "vitest";
import { startBlackHole } from "#e2e/emulators/black-hole.ts";
import { emulators, type ProviderType } from "#e2e/emulators/all.ts";
import { type Emulator, type EmulatorOptions, refusals, silences } from "#e2e/emulators/emulator.ts";
import type { Message } from "./adapter/adapter.ts";
import { parseConfig, withoutSecrets } from "./adapter/config.ts";
import { adapterFor, providerTypes } from "./adapters.ts";
import {
  connectTo,
  expectNoCredential,
  freezeElapsedTime,
  pastDeadline,
  sampleMessage,
  started,
  type TestConnection,
  testNow,
  traceId,
} from "./testing.ts";
import { generateKeys } from "./push/webpush/vapid.ts";

interface Subject {
  /** Well-formed, but not the account's. */
  wrongCredentials: (config: Record<string, unknown>) => Record<string, unknown>;
  /** What its protocol cannot say in the answer to a send. */
  cannotSay?: ("deadAddress" | "retryAfter")[];
  /** Whom its limits and its refusal of a key concern, if not the whole provider. */
  throttles?: "recipient";
  refuses?: "recipient";
}

const subjects: Record<ProviderType, Subject> = {
  smtp: { wrongCredentials: () => ({ password: "not the password" }), cannotSay: ["retryAfter"] },
  resend: { wrongCredentials: () => ({ apiKey: "re_not_the_key" }), cannotSay: ["deadAddress"] },
  sendgrid: { wrongCredentials: () => ({ apiKey: "SG.not.the_key" }), cannotSay: ["deadAddress"] },
  ses: {
    wrongCredentials: () => ({ secretAccessKey: "not/the+key" }),
    cannotSay: ["deadAddress", "retryAfter"],
  },
  twilio: { wrongCredentials: () => ({ authToken: "not-the-token" }) },
  fcm: {
    wrongCredentials: ({ serviceAccount }) => ({
      serviceAccount: { ...(serviceAccount as object), client_email: "someone@else.example" },
    }),
  },
  apns: {
    wrongCredentials: () => ({ keyId: "ANOTHERKEY" }),
    cannotSay: ["retryAfter"],
    throttles: "recipient",
  },
  webpush: { wrongCredentials: () => ({ ...generateKeys() }), throttles: "recipient", refuses: "recipient" },
  http: { wrongCredentials: () => ({ secret: "not-the-secret" }) },
};

it("covers every outside provider", () => {
  expect([...Object.keys(subjects), "sandbox"]).toEqual(providerTypes);
});

describe.each(Object.entries(subjects))("%s", (type, subject) => {
  const adapter = adapterFor(type);
  const channel = adapter.channel ?? "push";
  const receiptUrl = channel === "push" ? "https://belfry.test/r/receipt" : undefined;
  const message = (n = 1): Message => sampleMessage(channel, n, { receiptUrl });
  const { cannotSay = [], throttles = "provider", refuses = "provider" } = subject;

  async function setUp(
    changesTo?: Subject["wrongCredentials"],
  ): Promise<{ emulator: Emulator; connection: Pick<TestConnection, "sendOne"> }> {
    const login = { user: "shop", password: "emulated smtp password" };
    const options = { now: () => testNow, login, channel } as EmulatorOptions;
    const emulator: Emulator = await started<Emulator>(emulators[type as ProviderType](options));
    const { sendOne } = await connectTo(emulator.providerBody(changesTo?.(emulator.providerBody().config)));
    const addressed = (one: Message): Message => ({ ...one, to: emulator.tokenFor?.(one.to) ?? one.to });
    return { emulator, connection: { sendOne: (one) => sendOne(addressed(one)) } };
  }

  it("delivers the exact content, with the delivery id, the trace id and any receipt address", async () => {
    const { emulator, connection } = await setUp();
    const outcome = await connection.sendOne(message());
    const [received] = emulator.received;
    expect(emulator.received).toMatchObject([{ to: message().to, deliveryId: message().deliveryId }]);
    expect(outcome).toEqual({ kind: "accepted", providerMessageId: received?.id || undefined });
    const read = await emulator.read(received!);
    const trimmed = { ...read, html: read.html?.trimEnd(), text: read.text?.trimEnd() };
    expect(trimmed).toMatchObject({ ...message().content, traceId });
    expect(read.receiptUrl).toBe(receiptUrl);
  });

  it("gives each of many calls at once its own answer", async () => {
    freezeElapsedTime();
    const { emulator, connection } = await setUp();
    emulator.behave({ action: "rejectMessage", to: /7(@|$)/ });
    emulator.behave({ action: "delay", to: /3(@|$)/, delayMs: 10 });
    const messages = Array.from({ length: 60 }, (_, n) => message(n));
    const outcomes = await Promise.all(messages.map((one) => connection.sendOne(one)));
    const ids = new Map(
      emulator.received.map(({ deliveryId, id }) => [deliveryId, id ? { providerMessageId: id } : {}]),
    );
    expect(outcomes).toMatchObject(
      messages.map(({ deliveryId }, n) =>
        n % 10 === 7 ? { kind: "rejected" } : { kind: "accepted", ...ids.get(deliveryId) },
      ),
    );
    expect(emulator.requests).toHaveLength(messages.length);
  });

  const expected = {
    fail: { kind: "transient" },
    throttle: {
      kind: "throttled",
      scope: throttles,
      ...(!cannotSay.includes("retryAfter") && { afterMs: 7000 }),
    },
    deadAddress: { kind: cannotSay.includes("deadAddress") ? "accepted" : "dead_address" },
    rejectMessage: { kind: "rejected" },
    refuseCredentials: { kind: "misconfigured", scope: refuses },
    refuseRecipient: { kind: "misconfigured", scope: "recipient" },
    hang: { kind: "in_doubt" },
    drop: { kind: "in_doubt" },
    acceptThenHang: { kind: "in_doubt" },
    acceptThenDrop: { kind: "in_doubt" },
  };

  it.each([...refusals, ...silences])("classifies %s, asks once, and leaks no credential", async (action) => {
    const { emulator, connection } = await setUp();
    emulator.behave({ action, to: message().to, retryAfterSeconds: 7 });
    const send = (): Promise<unknown> => connection.sendOne(message());
    const outcome = await (/hang/i.test(action) ? pastDeadline(emulator, send) : send());
    expect(outcome).toMatchObject(expected[action]);

    // A resend by the SDK would arrive before this one's answer.
    expect(await connection.sendOne(message(2))).toMatchObject({ kind: "accepted" });
    expect(emulator.requests.flat().filter((to) => to === message().to)).toHaveLength(1);
    const arrived = action.startsWith("accept") || expected[action].kind === "accepted";
    expect(emulator.received.some(({ to }) => to === message().to)).toBe(arrived);
    expectNoCredential(outcome, emulator.providerBody());
  });

  describe("with an impatient message", () => {
    const impatient = (): Message => ({ ...message(), urgent: true, impatient: true });

    it("waits five seconds for a verdict, and is then ready for the next", async () => {
      const { emulator, connection } = await setUp();
      emulator.behave({ action: "hang", times: 1 });
      const outcome = await pastDeadline(emulator, () => connection.sendOne(impatient()), 5000);
      expect(outcome).toMatchObject({ kind: "in_doubt" });
      expect(await connection.sendOne(impatient())).toMatchObject({ kind: "accepted" });
    });

    it("waits three seconds for a server that never greets, and knows that nothing left", async () => {
      const { emulator } = await setUp();
      const hole = await started(startBlackHole());
      // Over TLS, a request cannot leave before the server has spoken.
      const moved = <Value>(value: Value): Value =>
        JSON.parse(
          JSON.stringify(value).replaceAll(
            `http://127.0.0.1:${emulator.port}`,
            `https://127.0.0.1:${hole.port}`,
          ),
        );
      const { sendOne } = await connectTo(
        moved(emulator.providerBody(type === "smtp" ? { port: hole.port } : {})),
      );
      const to = moved(emulator.tokenFor?.(message().to) ?? message().to);
      const outcome = await pastDeadline(hole, () => sendOne({ ...impatient(), to }), 3000);
      expect(outcome).toMatchObject({ kind: "transient" });
    });
  });

  it("lets an urgent message that has nowhere else to go wait for a slow verdict", async () => {
    const { emulator, connection } = await setUp();
    emulator.behave({ action: "delay", delayMs: 10_000 });
    const send = (): Promise<unknown> => connection.sendOne({ ...message(), urgent: true });
    const outcome = await pastDeadline({ hung: () => emulator.received.length }, send, 9000, 1000);
    expect(outcome).toMatchObject({ kind: "accepted" });
  });

  it("calls wrong credentials a configuration error, without repeating them", async () => {
    const wrong = subject.wrongCredentials;
    const { emulator, connection } = await setUp(wrong);
    const outcome = await connection.sendOne(message());
    expect(outcome).toMatchObject({ kind: "misconfigured", scope: refuses });
    expect(emulator.received).toEqual([]);
    expectNoCredential(outcome, emulator.providerBody(wrong(emulator.providerBody().config)));
  });

  it("knows that nothing left while the provider is offline, and recovers", async () => {
    const { emulator, connection } = await setUp();
    await connection.sendOne(message(1));
    const comeBack = await emulator.goOffline();
    const outcome = await connection.sendOne(message(2));
    expect(outcome).toMatchObject({ kind: "transient" });
    expectNoCredential(outcome, emulator.providerBody());
    await comeBack();
    expect(await connection.sendOne(message(2))).toMatchObject({ kind: "accepted" });
    expect(emulator.received).toHaveLength(2);
  });

  it("shows no secret in its config", async () => {
    const body = (await setUp()).emulator.providerBody();
    const shown = withoutSecrets(adapter, parseConfig(adapter, body.config));
    expect(shown.secrets).not.toEqual([]);
    expectNoCredential(shown, body);
  });
});
