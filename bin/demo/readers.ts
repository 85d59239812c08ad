import type { Received, Report, ReportingEmulator } from "#e2e/emulators/emulator.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import type { Agenda } from "./agenda.ts";
import { chance, pick } from "./chance.ts";
import { closedDaysAgo } from "./people.ts";
import { voucher } from "./templates.ts";

/** A request to Belfry, as `fetch` makes one. */
export type Visit = (url: string, init?: RequestInit) => Response | Promise<Response>;

/** No mailbox here exists. */
export const mistypedDomain = "mial.example";

/** How long a provider takes to say what became of a message. */
export const reportDelayMs = 900;

const browser = { "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0" };
const privacyProxy = { "user-agent": "Mozilla/5.0" };
const minutesUntilRead = [4, 20, 20, 60, 60, 180, 480, 1440];

function fateOf(agenda: Agenda, to: string, seed: string): Report {
  const days = closedDaysAgo(to);
  const hasClosed = days !== undefined && agenda.ago({ days }) < agenda.clock.now().getTime();
  if (hasClosed || to.endsWith(mistypedDomain)) return "bounced";
  return chance(`full ${seed}`) < 0.0015 ? "failed" : "delivered";
}

/** Plays the mailbox and its owner: the provider's report, and then what they do with the email's own links. */
export function receiveEmail(
  { agenda, visit }: { agenda: Agenda; visit: Visit },
  provider: ReportingEmulator,
  { raw, ...envelope }: Received,
): void {
  const report = (what: Report): Promise<Response> => provider.report({ ...envelope, raw: "" }, what);
  const seed = `${envelope.to} ${Math.round((agenda.ago(0) - agenda.clock.now().getTime()) / dayMs)}`;
  const fate = fateOf(agenda, envelope.to, seed);
  agenda.after(reportDelayMs, () => report(fate));

  const pixel = /\/t\/o\/[\w.~-]+/.exec(raw)?.[0];
  const unsubscribe = /\/u\/[\w.-]+/.exec(raw)?.[0];
  const links = raw.match(/\/t\/c\/[\w./~-]+/g) ?? [];
  // Few follow the first, which is the shop's name.
  const link = links[chance(`link ${seed}`) < 0.15 ? 0 : 1];
  if (fate !== "delivered" || !pixel || !link || !unsubscribe) return;
  const interest = chance(`interest ${seed}`);
  const clickRate = raw.includes(voucher) ? 0.18 : 0.04;
  if (interest > 0.9) agenda.after(reportDelayMs, () => visit(pixel, { headers: privacyProxy }));
  if (interest > 0.33 + clickRate) return;
  agenda.after({ minutes: pick(minutesUntilRead, seed) }, async () => {
    await visit(pixel, { headers: browser });
    if (interest < 0.0006) await report("complained");
    else if (interest < 0.004)
      await visit(unsubscribe, { method: "POST", body: new URLSearchParams("List-Unsubscribe=One-Click") });
    else if (interest < clickRate) await visit(link, { headers: browser });
  });
}
