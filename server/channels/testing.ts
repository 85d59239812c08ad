import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import type { Emulator, EmulatorOptions, ProviderBody } from "#e2e/emulators/emulator.ts";
import { endpointSecret } from "#e2e/emulators/webpush.ts";
import type { Clock } from "#server/platform/time/clock.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { type Channel, channelDefinitions, type Content } from "./registry.ts";
import type { Connection, Host, Message, Outcome, Webhook } from "./adapter/adapter.ts";
import { parseConfig, withoutSecrets } from "./adapter/config.ts";
import { adapterFor } from "./adapters.ts";

export const testNow = new Date("2027-03-01T12:00:00Z");
export const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";

const notice = { title: "Grüße", body: "It shipped 🔔", url: "https://shop.example/orders/1" };
const contents: Partial<Content> = {
  email: { subject: "Grüße, Zoë 🔔", html: "<p>Hello &amp; welcome</p>", text: "Hello & welcome" },
  sms: { body: "Grüße & 100% + more 🔔" },
};

/** The nth person's message. */
export function sampleMessage<C extends Channel>(
  channel: C,
  n = 1,
  changes?: Partial<Message<Content[C]>>,
): Message<Content[C]> {
  const addresses = {
    email: `person${n}@example.com`,
    phone: `+4477009${String(n).padStart(5, "0")}`,
    device: `device-token-${n}`,
    recipient: `u_${n}`,
  };
  return {
    deliveryId: `dlv_a_${n.toString(36)}`,
    recipientId: n,
    traceId,
    to: addresses[channelDefinitions[channel].address],
    content: (contents[channel] ?? notice) as Content[C],
    urgent: false,
    expiresAt: new Date(testNow.getTime() + 600_000),
    ...changes,
  };
}

/** Closes it when the test ends. */
export async function started<E extends Pick<Emulator, "close">>(starting: Promise<E>): Promise<E> {
  const emulator = await starting;
  onTestFinished(() => emulator.close());
  return emulator;
}

/** Stops the clock by which the SMTP pool measures waits, which a busy machine would lengthen. */
export function freezeElapsedTime(): void {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Runs the deadline out only once the emulator is hanging, so that a slow machine changes nothing. */
export async function pastDeadline<Result>(
  emulator: Pick<Emulator, "hung">,
  send: () => Promise<Result>,
  ...stepsMs: number[]
): Promise<Result> {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const result = send();
  while (emulator.hung() === 0) await sleep(2);
  for (const ms of stepsMs.length > 0 ? stepsMs : [31_000]) {
    vi.advanceTimersByTime(ms);
    // A deadline that has passed acts on the next turn.
    await nextTurn();
  }
  vi.useRealTimers();
  return result;
}

function hostOn(clock: Clock): Host {
  const config = { url: "https://belfry.test", allowedNetworks: ["127.0.0.1"] };
  // To a connection, an empty database means that no other process uses its provider.
  const db = { query: () => Promise.resolve([]) } as unknown as Ctx["db"];
  return {
    ctx: { clock, config, db, pool: {}, secrets: createSecrets("a secret for the tests") } as Ctx,
    providerKey: "main",
  };
}

export interface TestConnection extends Connection {
  sendOne(message: Message): Promise<Outcome | undefined>;
}

/** An outside provider's connection, which needs no database. It ends with the test. */
export async function connectTo(
  { type, config }: ProviderBody,
  clock: Clock = { now: () => testNow },
): Promise<TestConnection> {
  const adapter = adapterFor(type);
  const connection = await adapter.connect(parseConfig(adapter, config), hostOn(clock));
  connection.resize?.(100);
  onTestFinished(() => connection.close());
  return { ...connection, sendOne: async (message) => (await connection.send([message])).outcomes[0] };
}

/** An emulator, and a connection to it that has these changes to its settings. */
export async function connected<E extends Emulator>(
  starting: Promise<E>,
  changes?: ProviderBody["config"],
): Promise<[E, TestConnection]> {
  const emulator = await started(starting);
  return [emulator, await connectTo(emulator.providerBody(changes))];
}

/** Whom an emulator has taken messages for, sorted. */
export function recipientsAt({ received }: Pick<Emulator, "received">): string[] {
  return received.map(({ to }) => to).toSorted();
}

/** Neither as given, nor escaped, nor inside base64, nor as a token or signature made from them. */
export function expectNoCredential(shown: unknown, { type, config }: ProviderBody): void {
  const text = typeof shown === "string" ? shown : JSON.stringify(shown);
  const decoded = (text.match(/[\w+/=-]{16,}/g) ?? []).map((word) => Buffer.from(word, "base64").toString());
  const given = withoutSecrets(adapterFor(type), config).secrets.map((name) => config[name]);
  const secrets = given.filter((secret) => typeof secret === "string");
  const made = ["PRIVATE KEY", "ya29.", '"alg":', "gateway+password", endpointSecret];
  const everything = [text, ...decoded].join();
  const found = [...secrets, ...secrets.map(encodeURIComponent), ...made].filter((one) =>
    everything.includes(one),
  );
  expect([...found, ...(everything.match(/Signature=\w/) ?? [])]).toEqual([]);
}

/** An emulator whose webhooks go straight to its adapter. One that the adapter refuses rejects with its error. */
export async function readingWebhooks<E extends Emulator>(
  start: (options: EmulatorOptions) => Promise<E>,
): Promise<{ emulator: E; events: Webhook["events"] }> {
  const events: Webhook["events"] = [];
  const emulator: E = await started(
    start({
      webhookUrl: "https://belfry.test/hooks/main",
      async fetch(url, init) {
        const { type, config } = emulator.providerBody();
        const adapter = adapterFor(type);
        const request = { url, headers: new Headers(init.headers), body: Buffer.from(init.body as string) };
        const webhook = await adapter.readWebhook?.(
          parseConfig(adapter, config),
          request,
          testNow,
          hostOn({ now: () => testNow }),
        );
        events.push(...(webhook?.events ?? []));
        return new Response();
      },
    }),
  );
  return { emulator, events };
}
