import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../belfry.ts";
import type { Received, Report, ReportingEmulator } from "../emulators/emulator.ts";
import { patience, type World } from "./world.ts";

const sendsPerSecond = 15;

/** Asks again while Belfry is unreachable or says "not now". Any other refusal is a fault. */
async function persistently(what: string, call: () => Promise<Response>): Promise<void> {
  await until(
    `${what} is accepted`,
    async () => {
      const answer = await call()
        .then(async (response) => ({ response, text: await response.text() }))
        .catch(() => undefined);
      if (!answer || [409, 503].includes(answer.response.status)) return false;
      if (!answer.response.ok) throw new Error(`${what} got ${answer.response.status}: ${answer.text}`);
      return true;
    },
    patience,
  );
}

/** Sends as a careful application would, by the API and by SQL. Returns the signatures of what was accepted. */
export function sendSteadily({ belfry, people }: World, seconds: number): Promise<string[]> {
  return Promise.all(
    Array.from({ length: seconds * sendsPerSecond }, async (_, index) => {
      await sleep((index * 1000) / sendsPerSecond);
      const lane = index % 2 === 0 ? "critical" : "standard";
      const mark = `${lane}${index}`;
      const to = people[index % people.length];
      if (index % 5 === 0) {
        const notify =
          "select belfry.notify(template => 'order', recipient => $1, data => $2, idempotency_key => $3, options => $4)";
        await until(
          `${mark} commits`,
          () => belfry.sql(notify, [to, { mark }, mark, { lane }]).catch(() => undefined),
          patience,
        );
      } else {
        const body = { template: "order", to, lane, data: { mark } };
        await persistently(mark, () =>
          belfry.request("POST", "/notifications", body, { "idempotency-key": mark }),
        );
      }
      return `${mark}-${to}`;
    }),
  );
}

/** Reports a message as delivered: perhaps before its send is recorded, perhaps twice, perhaps before an older event. */
export async function reportUnreliably(
  provider: ReportingEmulator,
  message: Received,
  earlier: Report[],
  random: () => number,
): Promise<void> {
  const reports: Report[] = ["delivered", ...[...earlier, "delivered" as const].filter(() => random() < 0.3)];
  await Promise.all(
    reports.map(async (report) => {
      await sleep(random() < 0.3 ? 0 : random() * 2000);
      await persistently(`the "${report}" webhook`, () => provider.report(message, report));
    }),
  );
}
