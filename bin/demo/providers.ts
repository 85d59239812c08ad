import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Emulator, EmulatorOptions, Received } from "#e2e/emulators/emulator.ts";
import { startFcm } from "#e2e/emulators/fcm.ts";
import { type ResendEmulator, startResend } from "#e2e/emulators/resend.ts";
import { type SmtpEmulator, startSmtp } from "#e2e/emulators/smtp.ts";
import { startTwilio, type TwilioEmulator } from "#e2e/emulators/twilio.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import type { Lifetime } from "../runtime/lifetime.ts";
import type { Agenda } from "./agenda.ts";
import { receiveEmail, reportDelayMs, type Visit } from "./readers.ts";

export interface Providers {
  resend: ResendEmulator;
  relay: SmtpEmulator;
  twilio: TwilioEmulator;
  /** Where the shop's own application takes webhooks. */
  webhookUrl: string;
}

const from = "Larkspur <hello@larkspur.example>";

/** Starts all that Belfry calls, on loopback, and adds the providers. */
export async function startProviders(
  ctx: ActorCtx,
  { agenda, visit }: { agenda: Agenda; visit: Visit },
  allowPort: (port: number) => void,
  { defer }: Lifetime,
): Promise<Providers> {
  async function add<E extends Emulator>(
    key: string,
    start: (options: EmulatorOptions) => Promise<E>,
    { config, ...fields }: { config?: Record<string, unknown>; ratePerSecond?: number; priority?: number },
    onReceive?: (emulator: E, message: Received) => void,
  ): Promise<E> {
    const emulator: E = await start({
      keep: "nothing",
      now: () => ctx.clock.now(),
      webhookUrl: `${ctx.config.url}/hooks/${key}`,
      fetch: visit,
      onReceive: (message) => onReceive?.(emulator, message),
    });
    defer(() => emulator.close());
    allowPort(emulator.port);
    await putProvider(ctx, { key, ...emulator.providerBody(config), ...fields });
    return emulator;
  }

  const resend = await add(
    "resend",
    startResend,
    { config: { from }, ratePerSecond: 5000 },
    (emulator, message) => receiveEmail({ agenda, visit }, emulator, message),
  );
  const relay = await add("relay", startSmtp, { config: { from }, priority: 1 });
  const twilio = await add(
    "twilio",
    startTwilio,
    { config: { from: "+12025550199" }, ratePerSecond: 100 },
    (emulator, message) => agenda.after(reportDelayMs, () => emulator.report(message, "delivered")),
  );
  await add("fcm", startFcm, {});

  const application = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(application.listen(0, "127.0.0.1"), "listening");
  defer(async () => application.close().closeAllConnections());
  const { port } = application.address() as AddressInfo;
  allowPort(port);
  return { resend, relay, twilio, webhookUrl: `http://127.0.0.1:${port}/belfry-events` };
}
