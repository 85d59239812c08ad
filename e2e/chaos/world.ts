import type { Lane } from "#server/channels/registry.ts";
import { type Belfry, startBelfry, until } from "../belfry.ts";
import type { Emulator, Received, ReportingEmulator } from "../emulators/emulator.ts";
import { startFcm } from "../emulators/fcm.ts";
import { startResend } from "../emulators/resend.ts";
import { startSmtp } from "../emulators/smtp.ts";
import { startTwilio } from "../emulators/twilio.ts";
import { query } from "../postgres.ts";
import type { BelfryProcess } from "../process.ts";
import { type RestartablePostgres, restartablePostgres } from "../restartable-postgres.ts";
import { type SilentProxy, startSilentProxy } from "../silent-proxy.ts";
import { importPeople } from "../workspace.ts";

export const usedChannels = ["email", "sms", "push"] as const;
export type UsedChannel = (typeof usedChannels)[number];

export interface World {
  belfry: Belfry;
  postgres: RestartablePostgres;
  /** All of Belfry's connections to it pass through this. */
  proxy: SilentProxy;
  workers: { lanes: Lane[]; process: BelfryProcess }[];
  providers: Record<UsedChannel, Emulator | ReportingEmulator>;
  people: string[];
}

export interface WorldOptions {
  email: "resend" | "smtp";
  people: number;
  onReceive: (channel: UsedChannel, message: Received) => void;
  /** Told how to end each part as soon as it has started. */
  defer: (step: () => Promise<void>) => void;
}

/** What a message says is what identifies it, so a copy is noticed whatever ids Belfry gave it. */
const signature = "mark-{{ data.mark }}-{{ recipient.id }}-end";

export function signatureOf({ raw }: Received): string {
  return /mark-(\w+-\w+)-end/.exec(raw)?.[1] ?? `unreadable: ${raw}`;
}

/** Some seeds leave a process no calm moment to start in until all the faults of a long run are over. */
export const patience = { timeoutMs: 300_000, everyMs: 300 };

/** Tries again until it is ready, as a process manager would while the database is down. */
export async function keepStarting<Started>(start: () => Promise<Started>): Promise<Started> {
  const failures: string[] = [];
  const tryOnce = (): Promise<Started[] | undefined> =>
    start().then(
      (started) => [started],
      (error: Error) => void failures.push(`${new Date().toISOString()} ${error.message}`),
    );
  const [started] = await until("a process has started", tryOnce, patience).catch((error: Error) => {
    throw new Error([error.message, ...failures.slice(-10)].join("\n"));
  });
  return started as Started;
}

async function furnish({ belfry, providers, people }: World): Promise<void> {
  for (const channel of usedChannels) {
    await belfry.api("PUT", `/providers/${channel}`, {
      ...providers[channel].providerBody(),
      ratePerSecond: 5000,
    });
  }
  const en = {
    email: { subject: signature, html: "<p>Hello</p>" },
    sms: { body: signature },
    push: { title: "Hello", body: signature },
  };
  await belfry.api("PUT", "/templates/order", { category: "transactional", content: { en } });
  await belfry.api("PUT", "/templates/news", { category: "marketing", content: { en } });

  const phoneOf = (index: number): string => `+1202555${String(index).padStart(4, "0")}`;
  const rows = people.map((id, index) => ({ id, email: `${id}@example.com`, phone: phoneOf(index) }));
  await importPeople(belfry, "everyone", rows);
  const waiting = people.values();
  const registering = Array.from({ length: 8 }, async () => {
    for (const id of waiting)
      await belfry.api("POST", `/recipients/${id}/devices`, { platform: "fcm", token: `token-${id}` });
  });
  await Promise.all(registering);
}

/** One web process, three workers, a Postgres that may be restarted, and a provider on each channel. */
export async function buildWorld({ email, people, onReceive, defer }: WorldOptions): Promise<World> {
  const postgres = await restartablePostgres();
  defer(() => postgres.remove());
  const proxy = await startSilentProxy(postgres.url);
  defer(() => proxy.close());
  const belfry = await startBelfry({ args: ["web"], database: proxy.url });
  // The application has its own way to the database.
  belfry.sql = (text, values) => query(postgres.url, text, values);
  defer(() => belfry.stop());

  const watched = (channel: UsedChannel): Parameters<typeof startFcm>[0] => ({
    webhookUrl: `${belfry.url}/hooks/${channel}`,
    onReceive: (message) => onReceive(channel, message),
  });
  const providers = {
    email: await (email === "resend" ? startResend : startSmtp)(watched("email")),
    sms: await startTwilio(watched("sms")),
    push: await startFcm(watched("push")),
  };
  for (const provider of Object.values(providers)) defer(() => provider.close());

  const groups: Lane[][] = [["critical"], ["standard", "promotional"], ["standard", "promotional"]];
  const workers = await Promise.all(
    groups.map(async (lanes) => ({ lanes, process: await belfry.startWorker(lanes) })),
  );
  const world = {
    belfry,
    postgres,
    proxy,
    workers,
    providers,
    people: Array.from({ length: people }, (_, index) => `p${index}`),
  };
  await belfry.api("PATCH", "/settings", { sms: { dailyBudget: 1_000_000 } });
  await furnish(world);
  return world;
}
