import type { Background, Chore } from "./platform/runtime/queue.ts";
import { sendingBackground } from "./sending/background.ts";
import { audienceBackground } from "./audience/background.ts";
import { inboxBackground } from "./ledger/inbox/background.ts";
import { outboxBackground } from "./sending/outbox/background.ts";
import { privacyBackground } from "./insight/privacy/background.ts";
import { providerBackground } from "./providers/background.ts";
import { notificationBackground } from "./sending/notifications/background.ts";
import { insightBackground } from "./insight/background.ts";

/** Every concept's tasks and chores. */
export const backgrounds: Background[] = [
  sendingBackground,
  audienceBackground,
  inboxBackground,
  outboxBackground,
  privacyBackground,
  providerBackground,
  notificationBackground,
  insightBackground,
];

/** The chores of an ordinary worker, or the few of them that a critical-only worker or a web process shares. */
export function choresFor(role: "worker" | "critical" | "web"): [name: string, chore: Chore][] {
  return backgrounds
    .flatMap((background) => Object.entries(background.chores ?? {}))
    .filter(([, chore]) => (role === "worker" ? !chore.notInWorkers : chore.also === role));
}
